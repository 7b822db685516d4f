/* Reading 64 bytes of text with AVX2. See scan_loop.h. */
#pragma once

#include <immintrin.h>

#include "split/scan.h"

#define TARGET TARGET_AVX2

typedef struct {
    __m256i low, high;
} LaneBytes;

TARGET ALWAYS_INLINE LaneBytes load_bytes(const uint8_t *text) {
    return (LaneBytes){_mm256_loadu_si256((const void *)text),
                       _mm256_loadu_si256((const void *)(text + 32))};
}

/* Bytes compare only as signed, so the range is first moved down to start at -128. */
TARGET ALWAYS_INLINE uint64_t half_in_range(__m256i half, uint8_t bits, uint8_t low, uint8_t high) {
    half = _mm256_and_si256(half, _mm256_set1_epi8((char)bits));
    __m256i moved = _mm256_add_epi8(half, _mm256_set1_epi8((char)(0x80 - low)));
    __m256i inside = _mm256_cmpgt_epi8(_mm256_set1_epi8((char)(0x81 + high - low)), moved);
    if (low == high) inside = _mm256_cmpeq_epi8(half, _mm256_set1_epi8((char)low));
    if (low == 0x80 && high == 0xFF) inside = half;
    return (uint32_t)_mm256_movemask_epi8(inside);
}

TARGET ALWAYS_INLINE uint64_t bits_in_range(LaneBytes bytes, uint8_t bits, uint8_t low,
                                            uint8_t high) {
    return half_in_range(bytes.low, bits, low, high) | half_in_range(bytes.high, bits, low, high)
                                                           << 32;
}
