/* A vector holds four keys, or one number for each word of a group. Gather instructions are slower
 * than four loads on most CPUs, so there are none. */
#include "engine/keys.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_CODE TARGET_AVX512 ALWAYS_INLINE

VECTOR_CODE __m512i load_four(const uint8_t *bytes, const uint32_t *offsets) {
    __m512i four = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(bytes + offsets[0])));
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(bytes + offsets[1])), 1);
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(bytes + offsets[2])), 2);
    return _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(bytes + offsets[3])), 3);
}

/* The same for words, of which it reads only the bytes that have a bit in `wanted`. */
VECTOR_CODE __m512i load_four_exactly(const uint8_t *bytes, const uint32_t *offsets,
                                      uint64_t wanted) {
    __m512i four = _mm512_setzero_si512();
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        __m512i one = _mm512_maskz_loadu_epi8((uint16_t)(wanted >> 16 * i), bytes + offsets[i]);
        four = _mm512_mask_broadcast_i32x4(four, (__mmask16)(0xF << 4 * i),
                                           _mm512_castsi512_si128(one));
    }
    return four;
}

/* A bit for each word of the group at `first` that there is. */
VECTOR_CODE __mmask16 words_in_group(size_t first, size_t count) {
    return (__mmask16)_bzhi_u32(UINT32_MAX, (uint32_t)MIN(count - first, WORDS_PER_GROUP));
}

/* Writes the numbers of the chosen words of a group, and returns how many those are. */
VECTOR_CODE size_t list_words(uint32_t *list, size_t first, __mmask16 chosen) {
    __m512i numbers = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    numbers = _mm512_add_epi32(numbers, _mm512_set1_epi32((int)first));
    _mm512_storeu_si512(list, _mm512_maskz_compress_epi32(chosen, numbers));
    return (size_t)__builtin_popcount(chosen);
}

/* The hash is NH, that of UMAC: the sum of two products of a key's seeded 32-bit parts. */
VECTOR_CODE __m512i products_of(__m512i keys, __m512i seed) {
    __m512i seeded = _mm512_add_epi32(keys, seed);
    return _mm512_mul_epu32(seeded, _mm512_srli_epi64(seeded, 32));
}

/* Those of `first` and `second` come in turns. */
VECTOR_CODE __m512i sums_of(__m512i first, __m512i second) {
    return _mm512_add_epi64(_mm512_unpacklo_epi64(first, second),
                            _mm512_unpackhi_epi64(first, second));
}

/* Folds each sum's two halves into one, and puts the words back in order. */
VECTOR_CODE __m512i hashes_of(const __m512i products[4]) {
    __m512i first = sums_of(products[0], products[1]), second = sums_of(products[2], products[3]);
    __m512i lows = _mm512_setr_epi32(0, 4, 8, 12, 2, 6, 10, 14, 16, 20, 24, 28, 18, 22, 26, 30);
    __m512i highs = _mm512_add_epi32(lows, _mm512_set1_epi32(1));
    return _mm512_xor_si512(_mm512_permutex2var_epi32(first, lows, second),
                            _mm512_permutex2var_epi32(first, highs, second));
}

/* The text of a group's words, if it is no longer than two vectors. That is usual, and one
 * permutation then fetches four words. */
typedef struct {
    __m512i first, second;
    __m512i starts; /* within these */
} Stretch;

VECTOR_CODE Stretch load_stretch(const uint8_t *text, uint32_t start, uint32_t size,
                                 __m512i starts) {
    uint32_t first_size = MIN(size, sizeof(__m512i));
    const uint8_t *bytes = text + start;
    return (Stretch){
        _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, first_size), bytes),
        _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, size - first_size), bytes + first_size),
        _mm512_sub_epi32(starts, _mm512_set1_epi32((int)start))};
}

/* Repeats the low bytes of four of a group's numbers, each over the place of one key. */
VECTOR_CODE __m512i spread_four(__m512i numbers, int first) {
    const int64_t NEXT = 0x0404040404040404;
    __m512i sources = _mm512_setr_epi64(0, 0, NEXT, NEXT, 2 * NEXT, 2 * NEXT, 3 * NEXT, 3 * NEXT);
    sources = _mm512_add_epi8(sources, _mm512_set1_epi8((char)(4 * first)));
    return _mm512_permutexvar_epi8(sources, numbers);
}

/* Takes the words from `stretch` or, if that is NULL, from the text. `sizes` are at most KEY_BYTES,
 * and pad the keys. Returns the group's hashes. */
VECTOR_CODE __m512i make_group(const Stretch *stretch, const uint8_t *text, const uint32_t *starts,
                               __m512i sizes, __m512i seed, WordKey *keys) {
    /* No size is beyond the place of the last byte, so that one always holds the size. */
    __m512i places = _mm512_broadcast_i32x4(
        _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, KEY_BYTES));
    __m512i products[4];
#pragma GCC unroll 4
    for (int i = 0; i < WORDS_PER_GROUP; i += 4) {
        __m512i size = spread_four(sizes, i), bytes;
        uint64_t kept = _mm512_cmplt_epu8_mask(places, size);
        if (stretch) {
            __m512i sources = _mm512_add_epi8(spread_four(stretch->starts, i), places);
            bytes = _mm512_permutex2var_epi8(stretch->first, sources, stretch->second);
        } else {
            bytes = load_four_exactly(text, starts + i, kept);
        }
        __m512i four = _mm512_mask_blend_epi8(kept, size, bytes);
        _mm512_store_si512(keys + i, four);
        products[i / 4] = products_of(four, seed);
    }
    return hashes_of(products);
}

TARGET_AVX512 void pb_make_keys_avx512(const Words *given, const HashSeed *seed,
                                       const CacheTable *table, RoundWords *round) {
    const Words words = *given; /* a copy, so that no store can alias it */
    __m512i seeds = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)seed));
    __m512i key_bytes = _mm512_set1_epi32(KEY_BYTES);
    __m512i index_mask = _mm512_set1_epi32((int)table->index_mask);
    Slot *index = table->index;
    size_t long_count = 0;
    for (size_t first = 0; first < words.count; first += WORDS_PER_GROUP) {
        __mmask16 present = words_in_group(first, words.count);
        __m512i starts = _mm512_maskz_loadu_epi32(present, words.starts + first);
        __m512i ends = _mm512_maskz_loadu_epi32(present, words.ends + first);
        __m512i sizes = _mm512_min_epu32(_mm512_sub_epi32(ends, starts), key_bytes), hashes;
        uint32_t start = words.starts[first];
        uint32_t size = words.ends[MIN(first + WORDS_PER_GROUP, words.count) - 1] - start;
        if (LIKELY(size <= 2 * sizeof(__m512i))) {
            Stretch stretch = load_stretch(words.text.bytes, start, size, starts);
            hashes = make_group(&stretch, NULL, NULL, sizes, seeds, round->keys + first);
        } else {
            uint32_t padded[WORDS_PER_GROUP];
            _mm512_storeu_si512(padded, starts);
            hashes = make_group(NULL, words.text.bytes, padded, sizes, seeds, round->keys + first);
        }
        _mm512_store_si512(round->hashes + first, hashes);
        _mm512_store_si512(round->homes + first, _mm512_and_si512(hashes, index_mask));
        prefetch_earlier_homes(index, round, first, WORDS_PER_GROUP);
        long_count += list_words(round->long_words.items + long_count, first,
                                 _mm512_cmpeq_epi32_mask(sizes, key_bytes));
    }
    round->long_words.count = long_count;
}

TARGET_AVX512 void pb_compare_keys_avx512(const uint8_t *records, size_t count, RoundWords *round) {
    size_t deferred_count = 0;
    for (size_t first = 0; first < count; first += WORDS_PER_GROUP) {
        uint32_t halves = 0; /* a bit for each half of a key that is the same */
#pragma GCC unroll 4
        for (size_t i = 0; i < WORDS_PER_GROUP; i += 4) {
            __m512i stored = load_four(records, round->records + first + i);
            __m512i wanted = _mm512_load_si512(round->keys + first + i);
            halves |= (uint32_t)_mm512_cmpeq_epi64_mask(stored, wanted) << 2 * i;
        }
        __mmask16 differ = (__mmask16)_pext_u32(~(halves & halves >> 1), 0x55555555);
        deferred_count += list_words(round->deferred.items + deferred_count, first,
                                     differ & words_in_group(first, count));
    }
    round->deferred.count = deferred_count;
}

TARGET_AVX512 void pb_list_unfinished_avx512(size_t count, RoundWords *round) {
    size_t listed = 0;
    for (size_t first = 0; first < count; first += WORDS_PER_GROUP) {
        __m512i counts = _mm512_sub_epi32(_mm512_loadu_si512(round->places + first + 1),
                                          _mm512_loadu_si512(round->places + first));
        listed += list_words(round->unfinished.items + listed, first,
                             _mm512_cmpgt_epi32_mask(counts, _mm512_set1_epi32(FIRST_IDS)));
    }
    round->unfinished.count = listed;
}
#endif
