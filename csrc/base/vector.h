/* Sixteen bytes at a time, with the instructions that every 64-bit CPU has. */
#pragma once

#include "base/context.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef uint8_t Vector __attribute__((vector_size(16)));
typedef uint64_t VectorHalves __attribute__((vector_size(16)));
typedef int8_t SignedVector __attribute__((vector_size(16)));
typedef uint32_t FourNumbers __attribute__((vector_size(16), aligned(4), may_alias));

ALWAYS_INLINE Vector vector_load(const uint8_t *bytes) {
    Vector lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

/* One bit a lane, from a comparison's result. */
ALWAYS_INLINE uint64_t vector_mask(Vector lanes) {
#ifdef __SSE2__
    return (uint64_t)_mm_movemask_epi8((__m128i)lanes);
#else
    /* Each lane keeps a bit of its own, and a multiplication adds up eight lanes. */
    uint64_t halves[2], ones = 0x0101010101010101;
    lanes &= (Vector){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    memcpy(halves, &lanes, sizeof halves);
    return halves[0] * ones >> 56 | halves[1] * ones >> 56 << 8;
#endif
}

ALWAYS_INLINE bool vectors_equal(Vector a, Vector b) {
#ifdef __SSE2__
    return vector_mask((Vector)(a == b)) == 0xFFFF;
#else
    VectorHalves difference = (VectorHalves)(a ^ b);
    return (difference[0] | difference[1]) == 0;
#endif
}
