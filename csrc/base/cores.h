/* How many threads are worth running. */
#pragma once

#include "base/context.h"

/* The cores that affinity and the cgroup's quota allow: at least 1. */
size_t pb_usable_cores(void);

/* The tightest CPU quota of this process's cgroup and those above it, in cores and rounded up; or
 * SIZE_MAX. `root` is put before each path, and is "" except in tests. */
size_t pb_cgroup_cores(const char *root);
