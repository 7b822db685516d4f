/* For each pair of neighbouring symbols, its count and the list of its positions.
 *
 * A pair gains positions only in the merge that makes the newer of its symbols, so its list is
 * written once, in order, and its count can only fall. Positions that have gone stale stay listed.
 *
 * Most pairs are born too rare ever to be merged. Those below a floor are parked: listed, but kept
 * out of the table, which so stays in the CPU's cache. If the best count sinks below the floor, the
 * floor is lowered and the parked pairs above it wake. */
#pragma once

#include "train/sequence.h"

typedef uint64_t PairKey; /* ordered by the left symbol, then the right */

static inline PairKey pair_key(uint32_t left, uint32_t right) {
    return (PairKey)left << SYMBOL_BITS | right;
}
static inline uint32_t left_of(PairKey key) { return key >> SYMBOL_BITS & SYMBOL_MASK; }
static inline uint32_t right_of(PairKey key) { return key & SYMBOL_MASK; }

typedef struct {
    PairKey key;    /* 0 in an empty slot */
    uint64_t count; /* 0 once the pair is merged, refused or gone */
    size_t list;    /* where its positions start in `lists`; their number comes just before */
} Pair;

typedef struct {
    Pair *slots;
    size_t slot_count, used;
    unsigned shift;
    uint64_t multiplier; /* of the hash */

    U32Array lists;
    size_t garbage; /* how much of `lists` belongs to pairs that were retired */
    U32Array parked;
    uint64_t floor;
    uint64_t min_count; /* rarer pairs are dropped for good */
    U64Array fresh;     /* keys that entered the table and have yet to be ranked */
} PairIndex;

static inline size_t home_slot(const PairIndex *pairs, PairKey key) {
    return hash_mix(key ^ GOLDEN_RATIO, pairs->multiplier) * GOLDEN_RATIO >> pairs->shift;
}

/* The pair's slot, or the empty one, with a count of 0, where it belongs. */
static inline Pair *find_pair(const PairIndex *pairs, PairKey key) {
    size_t index = home_slot(pairs, key);
    while (pairs->slots[index].key != key && pairs->slots[index].key)
        index = (index + 1) & (pairs->slot_count - 1);
    return pairs->slots + index;
}

static inline const uint32_t *positions_of(const PairIndex *pairs, const Pair *pair,
                                           size_t *count) {
    *count = pairs->lists.items[pair->list - 1];
    return pairs->lists.items + pair->list;
}

/* Whether a listed position still holds its pair. `span` is that of the left symbol. */
static inline bool holds_pair(const Sequence *sequence, uint32_t position, PairKey key,
                              uint32_t span) {
    return pair_key(symbol_at(sequence, position), symbol_at(sequence, position + span)) == key;
}

/* Indexes a sequence. `floor` is only a guess at the last merge's count: any value gives the same
 * merges. Free the pairs even after a failure. */
bool pb_index_fill(Context *context, PairIndex *pairs, const Sequence *sequence, uint64_t floor,
                   uint64_t min_count);
void pb_index_free(Context *context, PairIndex *pairs);

/* Makes room for new pairs. It moves the slots and the lists, and nothing else does. */
bool pb_index_reserve(Context *context, PairIndex *pairs, size_t pair_count, size_t position_count);
/* Enters or parks a new pair, and returns where the caller is to write its `size` positions. */
uint32_t *pb_index_add(PairIndex *pairs, PairKey key, uint64_t count, uint32_t size);
void pb_index_retire(PairIndex *pairs, Pair *pair);
bool pb_index_lower_floor(Context *context, PairIndex *pairs, const Sequence *sequence);
