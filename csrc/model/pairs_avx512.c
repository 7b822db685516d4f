/* pairs_find, for eight pairs at a time. */
#include "model/pairs.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef uint32_t EightIds __attribute__((vector_size(32), aligned(4), may_alias));
typedef uint64_t EightKeys __attribute__((vector_size(64)));

#define WIDEN(ids) __builtin_convertvector(*(const EightIds *)(ids), EightKeys)
#define NARROW(keys) __builtin_convertvector((EightKeys)(keys), EightIds)

TARGET_AVX512 ALWAYS_INLINE __m512i two_buckets(const Bucket *buckets, const uint32_t *homes) {
    __m256i first = _mm256_loadu_si256((const void *)&buckets[homes[0]]);
    __m256i second = _mm256_loadu_si256((const void *)&buckets[homes[1]]);
    return _mm512_inserti64x4(_mm512_castsi256_si512(first), second, 1);
}

/* Sets entries[i] to entry i of each of eight buckets. Gathers would be slower. */
TARGET_AVX512 ALWAYS_INLINE void read_buckets(const Bucket *buckets, const uint32_t *homes,
                                              __m512i entries[BUCKET_ENTRIES]) {
    __m512i a = two_buckets(buckets, homes), b = two_buckets(buckets, homes + 2);
    __m512i c = two_buckets(buckets, homes + 4), d = two_buckets(buckets, homes + 6);
    for (int i = 0; i < BUCKET_ENTRIES; i += 2) {
        __m512i wanted = (__m512i)((EightKeys){0, 4, 8, 12, 1, 5, 9, 13} + (uint64_t)i);
        __m512i early = _mm512_permutex2var_epi64(a, wanted, b);
        __m512i late = _mm512_permutex2var_epi64(c, wanted, d);
        entries[i] =
            _mm512_permutex2var_epi64(early, _mm512_setr_epi64(0, 1, 2, 3, 8, 9, 10, 11), late);
        entries[i + 1] =
            _mm512_permutex2var_epi64(early, _mm512_setr_epi64(4, 5, 6, 7, 12, 13, 14, 15), late);
    }
}

TARGET_AVX512 void pb_pairs_find_avx512(const PairTable *table, PairList *list, size_t count) {
    const Bucket *buckets = table->buckets;
    const __m512i bucket_count = _mm512_set1_epi64((int64_t)table->bucket_count);
    const __m512i none = _mm512_set1_epi64(table->none);
    EightKeys keys[PAIR_LIST_SIZE / PAIRS_AT_ONCE];
    for (size_t first = 0; first < count; first += PAIRS_AT_ONCE) {
        EightKeys lefts = WIDEN(list->lefts + first), rights = WIDEN(list->rights + first);
        EightKeys are_listed = (EightKeys)((EightKeys){0, 1, 2, 3, 4, 5, 6, 7} < count - first);
        EightKeys are_pairs =
            are_listed & (EightKeys)((lefts != NO_SYMBOL) & (rights != NO_SYMBOL));
        EightKeys key = (lefts << SYMBOL_BITS | rights) << MERGE_BITS;
        __m512i hashes = (__m512i)((key * table->multiplier >> 32) & are_pairs);
        keys[first / PAIRS_AT_ONCE] = key;
        *(EightIds *)(list->homes + first) =
            NARROW((EightKeys)_mm512_mul_epu32(hashes, bucket_count) >> 32);
        __asm__("" ::: "memory"); /* or the homes are picked out of the vector, which is slower */
        for (size_t i = 0; i < PAIRS_AT_ONCE; i++)
            __builtin_prefetch(&buckets[list->homes[first + i]]);
    }
    for (size_t first = 0; first < count; first += PAIRS_AT_ONCE) {
        __m512i entries[BUCKET_ENTRIES], least = none;
        read_buckets(buckets, list->homes + first, entries);
        for (size_t i = 0; i < BUCKET_ENTRIES; i++)
            least = _mm512_min_epu64(
                least, (__m512i)((EightKeys)entries[i] ^ keys[first / PAIRS_AT_ONCE]));
        *(EightIds *)(list->merges + first) = NARROW(least);
        unsigned go_on =
            _mm512_cmpeq_epi64_mask(least, none) & ~_mm512_cmple_epu64_mask(entries[0], entries[1]);
        for (; UNLIKELY(go_on); go_on &= go_on - 1) {
            size_t i = first + (size_t)__builtin_ctz(go_on);
            if (i < count) list->merges[i] = pair_find(table, list->lefts[i], list->rights[i]);
        }
    }
}
#endif
