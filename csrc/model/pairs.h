/* The merge table: (left, right) -> which merge. A look-up reads one bucket and has no branch that
 * depends on the answer, so that many can be under way at once. */
#pragma once

#include "base/cpu.h"
#include "base/hash.h"

/* An entry is 21 bits for each id and 22 for the merge's index. */
enum { MERGE_BITS = 22, SYMBOL_BITS = 21, BUCKET_ENTRIES = 4 };
enum { NO_SYMBOL = (1 << SYMBOL_BITS) - 1 }; /* lies beyond a word's ends; merges with nothing */
_Static_assert(PYBPE_MAX_TOKENS < NO_SYMBOL && PYBPE_MAX_MERGES < (1 << MERGE_BITS) - 1,
               "they fit");

#define EMPTY_ENTRY UINT64_MAX

/* The first two entries are in ascending order until a pair finds the bucket full and goes on to
 * the next. Then they change places, which tells a look-up that it may have to go on too. */
typedef struct {
    uint64_t entries[BUCKET_ENTRIES];
} Bucket;

typedef struct {
    Bucket *buckets;
    size_t bucket_count;
    uint64_t multiplier;   /* random and odd */
    uint32_t none;         /* the index that stands for no merge: one past the last */
    uint32_t *merged;      /* by index: the token that the merge makes */
    uint32_t first_merged; /* merged[0] if the rest count on from it, which spares a load; or 0 */
    uint32_t *ranks;       /* by index, only if some merges tie; otherwise the index is the rank */
    uint32_t *byte_pairs;  /* byte-level only: the index for each two bytes */
} PairTable;

ALWAYS_INLINE uint64_t pair_key(uint32_t left, uint32_t right) {
    ASSERT(left <= NO_SYMBOL && right <= NO_SYMBOL);
    return ((uint64_t)left << SYMBOL_BITS | right) << MERGE_BITS;
}

ALWAYS_INLINE size_t pair_home(const PairTable *table, uint64_t key) {
    return (key * table->multiplier >> 32) * table->bucket_count >> 32;
}

ALWAYS_INLINE size_t pair_next_bucket(const PairTable *table, size_t bucket) {
    return bucket + 1 == table->bucket_count ? 0 : bucket + 1;
}

/* XOR with the key leaves just the index in the matching entry, and more in any other. */
ALWAYS_INLINE uint32_t pair_find_from(const PairTable *table, uint64_t key, size_t home) {
    for (;; home = pair_next_bucket(table, home)) {
        const uint64_t *entries = table->buckets[home].entries;
        uint64_t first = entries[0] ^ key, second = entries[1] ^ key;
        uint64_t third = entries[2] ^ key, fourth = entries[3] ^ key;
        uint64_t least = MIN(MIN(first, second), MIN(third, fourth));
        least = MIN(least, table->none);
        if (LIKELY(entries[0] <= entries[1]) || least < table->none) return (uint32_t)least;
    }
}

ALWAYS_INLINE uint32_t pair_find(const PairTable *table, uint32_t left, uint32_t right) {
    uint64_t key = pair_key(left, right);
    return pair_find_from(table, key, pair_home(table, key));
}

/* Many pairs to look up together. Any of these arrays may be read or written PAIRS_AT_ONCE items
 * past the last pair. */
enum { MOST_PAIRS = 256, PAIRS_AT_ONCE = 8, PAIR_LIST_SIZE = MOST_PAIRS + PAIRS_AT_ONCE };

typedef struct {
    uint32_t lefts[PAIR_LIST_SIZE], rights[PAIR_LIST_SIZE];
    uint32_t homes[PAIR_LIST_SIZE];
    uint32_t merges[PAIR_LIST_SIZE]; /* the answers */
} PairList;

/* All buckets are asked for before the first is read. Nothing merges with NO_SYMBOL, so any bucket
 * will do for it, and one that is at hand is best. */
ALWAYS_INLINE void pairs_find(const PairTable *table, PairList *list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t is_pair = MAX(list->lefts[i], list->rights[i]) != NO_SYMBOL;
        size_t home = pair_home(table, pair_key(list->lefts[i], list->rights[i])) & -is_pair;
        __builtin_prefetch(&table->buckets[home]);
        list->homes[i] = (uint32_t)home;
    }
    for (size_t i = 0; i < count; i++)
        list->merges[i] =
            pair_find_from(table, pair_key(list->lefts[i], list->rights[i]), list->homes[i]);
}

/* The same, in a quarter of the instructions. */
void pb_pairs_find_avx512(const PairTable *table, PairList *list, size_t count);

ALWAYS_INLINE uint32_t pair_of_bytes(const PairTable *table, const uint8_t *bytes) {
    return table->byte_pairs[bytes[0] | bytes[1] << 8];
}

ALWAYS_INLINE uint32_t pair_result(const PairTable *table, uint32_t index) {
    ASSERT(index < table->none);
    return table->first_merged ? table->first_merged + index : table->merged[index];
}

ALWAYS_INLINE uint32_t pair_rank(const PairTable *table, uint32_t index) {
    return table->ranks ? table->ranks[index] : index;
}

/* Of two merges of one pair, the later counts. */
static inline void pair_insert(PairTable *table, pybpe_merge pair, uint32_t index) {
    uint64_t key = pair_key(pair.left, pair.right);
    for (size_t home = pair_home(table, key);; home = pair_next_bucket(table, home)) {
        uint64_t *entries = table->buckets[home].entries;
        size_t taken = 0; /* by other pairs; counted without a branch */
        for (size_t i = 0; i < BUCKET_ENTRIES; i++)
            taken += (taken == i) & (entries[i] != EMPTY_ENTRY) &
                     ((entries[i] ^ key) >> MERGE_BITS != 0);
        bool has_overflowed = taken == BUCKET_ENTRIES || entries[0] > entries[1];
        if (taken < BUCKET_ENTRIES) entries[taken] = key | index;
        uint64_t low = MIN(entries[0], entries[1]), high = MAX(entries[0], entries[1]);
        entries[has_overflowed] = low;
        entries[!has_overflowed] = high;
        if (taken < BUCKET_ENTRIES) return;
    }
}
