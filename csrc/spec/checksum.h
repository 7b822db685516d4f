#pragma once

#include "base/context.h"

/* XXH64 with the seed 0: as fast as memory, and other languages have it ready-made. */
uint64_t pb_checksum(const uint8_t *bytes, size_t size);
