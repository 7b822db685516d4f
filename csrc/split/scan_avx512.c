#include "split/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SCANNER pb_scan_avx512
#define TARGET TARGET_AVX512

typedef __m512i Bytes;

TARGET ALWAYS_INLINE Bytes load_bytes(const uint8_t *text) { return _mm512_loadu_si512(text); }

TARGET ALWAYS_INLINE uint64_t in_range(Bytes bytes, uint8_t low, uint8_t high) {
    __m512i moved = _mm512_sub_epi8(bytes, _mm512_set1_epi8((char)low));
    return _mm512_cmple_epu8_mask(moved, _mm512_set1_epi8((char)(high - low)));
}

TARGET ALWAYS_INLINE uint32_t lowest_bit(uint64_t mask) { return (uint32_t)_tzcnt_u64(mask); }

#include "split/scan_loop.h"
#endif
