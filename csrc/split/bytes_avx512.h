/* Reading 64 bytes of text with AVX-512. See scan_loop.h. */
#pragma once

#include <immintrin.h>

#include "split/scan.h"

#define TARGET TARGET_AVX512

typedef __m512i LaneBytes;

TARGET ALWAYS_INLINE LaneBytes load_bytes(const uint8_t *text) { return _mm512_loadu_si512(text); }

#define LOADS_PARTS
TARGET ALWAYS_INLINE LaneBytes load_part(const uint8_t *text, size_t size, uint8_t *room) {
    (void)room;
    return _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)size), text);
}

TARGET ALWAYS_INLINE uint64_t bits_in_range(LaneBytes bytes, uint8_t bits, uint8_t low,
                                            uint8_t high) {
    bytes = _mm512_and_si512(bytes, _mm512_set1_epi8((char)bits));
    __m512i moved = _mm512_sub_epi8(bytes, _mm512_set1_epi8((char)low));
    return _mm512_cmple_epu8_mask(moved, _mm512_set1_epi8((char)(high - low)));
}

enum {
    HANGUL_TRAITS = CLASS_CASELESS | TRAIT_WORD,
    HAN_TRAITS = HANGUL_TRAITS | TRAIT_HAN_OR_KANA | TRAIT_HAN
};

typedef uint8_t WideVector __attribute__((vector_size(64)));

/* Finds the traits of the commonest characters all at once, and takes them out of `leads`. Those of
 * two bytes are looked up in sets that fit four vectors. The Han from U+4E00 to U+9EFF all have the
 * same traits, as do the Hangul from U+AC00 to U+D6FF. */
#define LOOKS_UP_COMMON
TARGET ALWAYS_INLINE void look_up_common(const ScanTables *tables, const uint8_t *text,
                                         Leads *leads, TraitSearch *search) {
    WideVector first = (WideVector)load_bytes(text), second = (WideVector)load_bytes(text + 1);
    /* For a character of three bytes, its code divided by 256. */
    __m512i page = (__m512i)(first << 4 | (second >> 2 & 0xF));
    uint64_t han = leads->three & bits_in_range(page, 0xFF, 0x4E, 0x9E);
    uint64_t hangul = leads->three & bits_in_range(page, 0xFF, 0xAC, 0xD6);
    __m512i byte_in_set = (__m512i)(first << 3 | (second >> 3 & 7));
    __m512i bit_in_byte =
        _mm512_permutexvar_epi8((__m512i)second, _mm512_set1_epi64((int64_t)0x8040201008040201));
#pragma GCC unroll 4
    for (size_t i = 0; i < SOUGHT_TRAITS; i++) {
        uint8_t bit = search->bits[i];
        if (!bit) continue;
        const uint8_t *set = tables->trait_sets[__builtin_ctz(bit)];
        __m512i low = _mm512_permutex2var_epi8(load_bytes(set), byte_in_set, load_bytes(set + 64));
        __m512i high =
            _mm512_permutex2var_epi8(load_bytes(set + 128), byte_in_set, load_bytes(set + 192));
        __m512i bytes = _mm512_mask_mov_epi8(low, _mm512_movepi8_mask(byte_in_set), high);
        search->found[i] = leads->two & _mm512_test_epi8_mask(bytes, bit_in_byte);
        search->found[i] |= (HAN_TRAITS & bit ? han : 0) | (HANGUL_TRAITS & bit ? hangul : 0);
    }
    leads->two = 0;
    leads->three &= ~(han | hangul);
}

/* Few lanes have more than 32 words. */
#define LISTS_BITS
TARGET ALWAYS_INLINE void list_bits(const ScanTables *tables, uint64_t bits, uint32_t first,
                                    uint32_t *out) {
    (void)tables;
    typedef uint32_t SixteenPlaces __attribute__((vector_size(64)));
    const SixteenPlaces NUMBERS = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    __m512i places = _mm512_maskz_compress_epi8(bits, (__m512i)(NUMBERS * 0x04040404 + 0x03020100));
#pragma GCC unroll 4
    for (uint32_t done = 0; done < LANE_BYTES; done += 16) {
        if (done == 32 && LIKELY(__builtin_popcountll(bits) <= 32)) break;
        __m512i some = _mm512_permutexvar_epi8((__m512i)(NUMBERS + done), places);
        _mm512_storeu_si512(out + done, (__m512i)(((SixteenPlaces)some & 0xFF) + first));
    }
}
