/* Sets of small numbers, as arrays of 64-bit words. */
#pragma once

#include "base/context.h"

static inline bool bits_have(const uint64_t *bits, size_t index) {
    return bits[index / 64] >> index % 64 & 1;
}

static inline void bits_add(uint64_t *bits, size_t index) {
    bits[index / 64] |= UINT64_C(1) << index % 64;
}
