/* A vector holds two keys, or one number for each of eight words. Keys and hashes are as in
 * keys_avx512.c. */
#include "engine/keys.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_CODE TARGET_AVX2 ALWAYS_INLINE

enum { EIGHT = 8 };

VECTOR_CODE __m256i load_two(const uint8_t *low, const uint8_t *high) {
    return _mm256_loadu2_m128i((const void *)high, (const void *)low);
}

VECTOR_CODE __m256i load_eight(const uint32_t *numbers) {
    return _mm256_loadu_si256((const void *)numbers);
}

/* All ones for each of the eight words from `first` that there is. */
VECTOR_CODE __m256i are_present(size_t first, size_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count - (int)first),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

/* Writes the numbers of the chosen ones among eight words, and returns how many those are. */
VECTOR_CODE size_t list_words(uint32_t *list, size_t first, __m256i chosen) {
    static const FourNumbers BIT_PLACES[16] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    unsigned bits = (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(chosen));
    *(FourNumbers *)list = BIT_PLACES[bits % 16] + (uint32_t)first;
    list += __builtin_popcount(bits % 16);
    *(FourNumbers *)list = BIT_PLACES[bits / 16] + (uint32_t)first + 4;
    return (size_t)__builtin_popcount(bits);
}

/* KEY_BYTES can be read at each of `words`. `sizes` are at most that, and pad the keys. Word i
 * shares a vector with word i + 4, so that no shuffle crosses its middle. Returns the hashes. */
VECTOR_CODE __m256i make_eight(const uint8_t *const words[EIGHT], __m256i sizes, __m256i seed,
                               WordKey *keys) {
    __m256i places = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, KEY_BYTES));
    __m256i products[4], sums[2];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        __m256i size = _mm256_shuffle_epi8(sizes, _mm256_set1_epi8((char)(4 * i)));
        __m256i two = _mm256_blendv_epi8(size, load_two(words[i], words[i + 4]),
                                         _mm256_cmpgt_epi8(size, places));
        _mm256_storeu2_m128i((void *)(keys + i + 4), (void *)(keys + i), two);
        two = _mm256_add_epi32(two, seed);
        products[i] = _mm256_mul_epu32(two, _mm256_srli_epi64(two, 32));
    }
    for (int i = 0; i < 2; i++)
        sums[i] = _mm256_add_epi64(_mm256_unpacklo_epi64(products[2 * i], products[2 * i + 1]),
                                   _mm256_unpackhi_epi64(products[2 * i], products[2 * i + 1]));
    __m256 early = _mm256_castsi256_ps(sums[0]), late = _mm256_castsi256_ps(sums[1]);
    return _mm256_castps_si256(
        _mm256_xor_ps(_mm256_shuffle_ps(early, late, _MM_SHUFFLE(2, 0, 2, 0)),
                      _mm256_shuffle_ps(early, late, _MM_SHUFFLE(3, 1, 3, 1))));
}

TARGET_AVX2 void pb_make_keys_avx2(const Words *given, const HashSeed *seed,
                                   const CacheTable *table, RoundWords *round) {
    const Words words = *given; /* a copy, so that no store can alias it */
    __m256i seeds = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)seed));
    __m256i key_bytes = _mm256_set1_epi32(KEY_BYTES);
    __m256i index_mask = _mm256_set1_epi32((int)table->index_mask);
    Slot *index = table->index;
    TextTail tail;
    copy_text_tail(words.text, &tail);
    size_t long_count = 0;
    clear_last_homes(words.count, round);
    for (size_t first = 0; first < words.count; first += EIGHT) {
        const uint8_t *bytes[EIGHT];
        __m256i sizes, hashes;
        if (LIKELY(first + EIGHT <= words.count && words.starts[first + EIGHT - 1] < tail.start)) {
#pragma GCC unroll 8
            for (size_t i = 0; i < EIGHT; i++)
                bytes[i] = words.text.bytes + words.starts[first + i];
            sizes =
                _mm256_sub_epi32(load_eight(words.ends + first), load_eight(words.starts + first));
        } else {
#pragma GCC unroll 8
            for (size_t i = 0; i < EIGHT; i++) {
                size_t start = words.starts[MIN(first + i, words.count - 1)];
                bytes[i] = start < tail.start ? words.text.bytes + start
                                              : tail.bytes + (start - tail.start);
            }
            __m256i present = are_present(first, words.count);
            sizes =
                _mm256_sub_epi32(_mm256_maskload_epi32((const int *)words.ends + first, present),
                                 _mm256_maskload_epi32((const int *)words.starts + first, present));
        }
        sizes = _mm256_min_epu32(sizes, key_bytes);
        hashes = make_eight(bytes, sizes, seeds, round->keys + first);
        _mm256_store_si256((void *)(round->hashes + first), hashes);
        _mm256_store_si256((void *)(round->homes + first), _mm256_and_si256(hashes, index_mask));
        prefetch_earlier_homes(index, round, first, EIGHT);
        long_count += list_words(round->long_words.items + long_count, first,
                                 _mm256_cmpeq_epi32(sizes, key_bytes));
    }
    round->long_words.count = long_count;
}

TARGET_AVX2 void pb_compare_keys_avx2(const uint8_t *records, size_t count, RoundWords *round) {
    size_t deferred_count = 0;
    for (size_t first = 0; first < count; first += EIGHT) {
        const uint32_t *offsets = round->records + first;
        __m256i same[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            same[i] =
                _mm256_cmpeq_epi32(load_two(records + offsets[2 * i], records + offsets[2 * i + 1]),
                                   _mm256_load_si256((const void *)(round->keys + first + 2 * i)));
        /* Packing leaves four bytes for each word, those of the even words first. */
        __m256i packed = _mm256_packs_epi16(_mm256_packs_epi32(same[0], same[1]),
                                            _mm256_packs_epi32(same[2], same[3]));
        packed = _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        __m256i are_hits = _mm256_cmpeq_epi32(packed, _mm256_set1_epi32(-1));
        deferred_count += list_words(round->deferred.items + deferred_count, first,
                                     _mm256_andnot_si256(are_hits, are_present(first, count)));
    }
    round->deferred.count = deferred_count;
}

TARGET_AVX2 void pb_list_unfinished_avx2(size_t count, RoundWords *round) {
    size_t listed = 0;
    for (size_t first = 0; first < count; first += EIGHT) {
        __m256i counts = _mm256_sub_epi32(load_eight(round->places + first + 1),
                                          load_eight(round->places + first));
        listed += list_words(round->unfinished.items + listed, first,
                             _mm256_cmpgt_epi32(counts, _mm256_set1_epi32(FIRST_IDS)));
    }
    round->unfinished.count = listed;
}
#endif
