/* Code units to UTF-8, 32 at a time: each is written out in full, and the unused bytes are then
 * squeezed out. */
#include "text/transcode.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef uint16_t Codes __attribute__((vector_size(64)));
typedef uint8_t NarrowCodes __attribute__((vector_size(32), aligned(1), may_alias));

TARGET_AVX512 ALWAYS_INLINE uint32_t at_least(Codes codes, uint16_t limit) {
    return _mm512_cmpge_epu16_mask((__m512i)codes, _mm512_set1_epi16((short)limit));
}

/* Reads `count` units, and zeros after them. One from U+10000 on reads as a surrogate. */
TARGET_AVX512 ALWAYS_INLINE Codes read_codes(const uint8_t *units, size_t width, size_t count) {
    size_t size = count * width;
    __m512i first = _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)size), units);
    if (width == 1)
        return __builtin_convertvector((NarrowCodes)_mm512_castsi512_si256(first), Codes);
    if (width == 2) return (Codes)first;
    __m512i second =
        size <= 64
            ? _mm512_setzero_si512()
            : _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)size - 64), units + 64);
    Codes even = {0,  2,  4,  6,  8,  10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30,
                  32, 34, 36, 38, 40, 42, 44, 46, 48, 50, 52, 54, 56, 58, 60, 62};
    Codes high = (Codes)_mm512_permutex2var_epi16(first, (__m512i)(even + 1), second);
    return (Codes)_mm512_mask_mov_epi16(_mm512_permutex2var_epi16(first, (__m512i)even, second),
                                        at_least(high, 1), _mm512_set1_epi16((short)0xD800));
}

/* Returns the size. A character has four bytes to start with; those after its end are zero. */
TARGET_AVX512 ALWAYS_INLINE size_t write_codes(Codes codes, uint8_t *out) {
    Codes last = 0x80 | (codes & 0x3F);
    Codes of_two = 0xC0 | codes >> 6 | last << 8,
          of_three = 0x80E0 | codes >> 12 | (codes << 2 & 0x3F00);
    __m512i heads = _mm512_mask_mov_epi16((__m512i)codes, at_least(codes, 0x80), (__m512i)of_two);
    heads = _mm512_mask_mov_epi16(heads, at_least(codes, 0x800), (__m512i)of_three);
    __m512i tails = _mm512_maskz_mov_epi16(at_least(codes, 0x800), (__m512i)last);
    Codes by_turns = {0, 32, 1, 33, 2,  34, 3,  35, 4,  36, 5,  37, 6,  38, 7,  39,
                      8, 40, 9, 41, 10, 42, 11, 43, 12, 44, 13, 45, 14, 46, 15, 47};
    size_t size = 0;
    for (size_t half = 0; half < 2; half++, by_turns += 16) {
        __m512i bytes = _mm512_permutex2var_epi16(heads, (__m512i)by_turns, tails);
        uint64_t used = _mm512_test_epi8_mask(bytes, bytes) | UINT64_C(0x1111111111111111);
        _mm512_storeu_si512(out + size, _mm512_maskz_compress_epi8(used, bytes));
        size += (size_t)__builtin_popcountll(used);
    }
    return size;
}

TARGET_AVX512 ALWAYS_INLINE size_t write_plain(const pybpe_text *text, size_t width, size_t *done,
                                               uint8_t *start) {
    const uint8_t *units = text->data;
    uint8_t *out = start;
    size_t at = *done;
    for (size_t length = text->length, count; at < length; at += count) {
        count = MIN(WIDE_BLOCK, length - at);
        Codes codes = read_codes(units + at * width, width, count);
        if (!at_least(codes, 0x80)) {
            *(NarrowCodes *)out = __builtin_convertvector(codes, NarrowCodes);
            out += count;
            continue;
        }
        bool has_surrogate = at_least(codes - 0xD800, 0x800) != UINT32_MAX;
        if (has_surrogate) break;
        out += write_codes(codes, out) - (WIDE_BLOCK - count);
    }
    *done = at;
    return (size_t)(out - start);
}

TARGET_AVX512 size_t pb_write_plain_avx512(const pybpe_text *text, size_t *at, uint8_t *out) {
    return text->encoding == PYBPE_UTF32   ? write_plain(text, 4, at, out)
           : text->encoding == PYBPE_UTF16 ? write_plain(text, 2, at, out)
                                           : write_plain(text, 1, at, out);
}
#endif
