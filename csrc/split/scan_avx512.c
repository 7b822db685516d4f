#include "split/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SCANNER pb_scan_avx512
#define TARGET TARGET_AVX512

typedef __m512i BlockBytes;

TARGET ALWAYS_INLINE BlockBytes load_bytes(const uint8_t *text) { return _mm512_loadu_si512(text); }

TARGET ALWAYS_INLINE uint64_t bits_in_range(BlockBytes bytes, uint8_t bits, uint8_t low,
                                            uint8_t high) {
    bytes = _mm512_and_si512(bytes, _mm512_set1_epi8((char)bits));
    __m512i moved = _mm512_sub_epi8(bytes, _mm512_set1_epi8((char)low));
    return _mm512_cmple_epu8_mask(moved, _mm512_set1_epi8((char)(high - low)));
}

#include "split/scan_loop.h"
#endif
