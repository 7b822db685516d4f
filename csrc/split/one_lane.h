/* Masks that are plain numbers. For a short text, these are quicker than vectors. */
#pragma once

#include "base/context.h"

typedef uint64_t Mask;
#define LANE_NUMBERS 0

#define lanes_before(earlier, mask) ((void)(mask), earlier)
#define lanes_after(mask, later) ((void)(mask), later)
#define lanes_with_bits(mask) ((uint64_t)((mask) != 0))
