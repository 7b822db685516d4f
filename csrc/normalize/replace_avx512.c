/* Each byte is widened to four, or to its replacement, and the unused ones are squeezed out. */
#include "normalize/step.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef uint32_t WideBytes __attribute__((vector_size(64)));

TARGET_AVX512 size_t pb_replace_byte_avx512(TextView text, uint8_t byte, pybpe_bytes replacement,
                                            uint8_t *start) {
    uint32_t word = 0;
    ASSERT(replacement.size > 0 && replacement.size <= sizeof word);
    memcpy(&word, replacement.data, replacement.size);
    const __m512i words = _mm512_set1_epi32((int)word), sought = _mm512_set1_epi32(byte);
    const __m512i word_used = _mm512_set1_epi32((int)(UINT32_MAX >> (32 - 8 * replacement.size)));
    const WideBytes PLACES = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8_t *out = start;
    for (size_t at = 0; at < text.size; at += sizeof(Vector)) {
        size_t count = MIN(sizeof(Vector), text.size - at);
        __m512i loaded = _mm512_maskz_loadu_epi8(block_within(count), text.bytes + at);
        /* GCC would widen a vector of bytes one by one. */
        __m512i bytes =
            (__m512i)((WideBytes)_mm512_permutexvar_epi8((__m512i)PLACES, loaded) & 0xFF);
        uint16_t matches = _mm512_cmpeq_epi32_mask(bytes, sought);
        uint64_t used =
            _mm512_movepi8_mask(_mm512_mask_mov_epi32(_mm512_set1_epi32(0xFF), matches, word_used));
        used &= block_within(count * sizeof word);
        bytes = _mm512_mask_mov_epi32(bytes, matches, words);
        _mm512_storeu_si512(out, _mm512_maskz_compress_epi8(used, bytes));
        out += __builtin_popcountll(used);
    }
    return (size_t)(out - start);
}
#endif
