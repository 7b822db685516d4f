/* The checks on a spec, in the order in which they are safe to run. */
#pragma once

#include "spec/spec.h"

/* Fails, naming the limit, if there are more than `limit` of `things`. */
bool pb_check_limit(Context *context, size_t count, size_t limit, const char *things);

/* Follows no pointer. */
bool pb_spec_check_counts(Context *context, const pybpe_spec *spec);
/* For a caller's spec: whatever has a size has an address. */
bool pb_spec_check_pointers(Context *context, const pybpe_spec *spec);
/* For an owned spec: all that later stages index by. */
bool pb_spec_check_contents(Context *context, const pybpe_spec *spec);
