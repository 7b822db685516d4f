#include "train/rewrite.h"

enum { ROUND = 128 }; /* positions that are fetched together, and then merged */

static bool make_room(Context *context, Rewriter *rewriter, size_t symbol_count, size_t size) {
    for (Side side = LEFT; side <= RIGHT; side++) {
        while (rewriter->counts[side].count < symbol_count)
            TRY(PUSH(context, rewriter->counts[side], (NeighbourCount){.size = 0}));
        rewriter->seen[side].count = 0;
        TRY(RESERVE(context, rewriter->seen[side], symbol_count));
    }
    return RESET(context, rewriter->occurrences, size);
}

/* Returns the positions that still hold the pair, with no branch that waits for memory. */
static size_t keep_live(const Sequence *sequence, PairKey key, const uint32_t *positions,
                        size_t count, Occurrence *live) {
    uint32_t span = sequence->symbols.items[left_of(key)].span;
    size_t kept = 0;
    uint32_t whole_span = span + sequence->symbols.items[right_of(key)].span;
    for (size_t i = 0; i < count;
         i++) { /* from one neighbour to the other, which may be two lines */
        __builtin_prefetch(sequence->cells.items + positions[i] - 1, 1);
        __builtin_prefetch(sequence->cells.items + positions[i] + whole_span, 1);
    }
    for (size_t i = 0; i < count; i++) {
        live[kept].position = positions[i];
        kept += holds_pair(sequence, positions[i], key, span);
    }
    return kept;
}

/* Merges at positions[0 .. count), and appends the occurrences. */
static void replace(Rewriter *rewriter, Sequence *sequence, PairKey key, const uint32_t *positions,
                    size_t count, uint64_t *replaced) {
    uint32_t *cells = sequence->cells.items, merged = (uint32_t)sequence->symbols.count - 1;
    uint32_t left_span = sequence->symbols.items[left_of(key)].span;
    uint32_t span = sequence->symbols.items[merged].span;
    Occurrence *done = rewriter->occurrences.items + rewriter->occurrences.count, *next = done;
    NeighbourCount *counts[2] = {rewriter->counts[LEFT].items, rewriter->counts[RIGHT].items};
    uint32_t *seen[2] = {rewriter->seen[LEFT].items + rewriter->seen[LEFT].count,
                         rewriter->seen[RIGHT].items + rewriter->seen[RIGHT].count};
    uint64_t total = 0;
    for (Occurrence *end = next + keep_live(sequence, key, positions, count, next); next < end;
         next++) {
        uint32_t at = next->position;
        if (UNLIKELY(symbol_at(sequence, at) != left_of(key))) continue; /* as in a a a */
        uint64_t weight = weight_at(sequence, at);
        Occurrence found = {at, {symbol_at(sequence, at - 1), symbol_at(sequence, at + span)}};
        uint32_t cell = (cells[at] & ~(uint32_t)SYMBOL_MASK) | merged;
        cells[at + left_span] = GAP;
        cells[at] = cells[at + span - 1] = cell;
        for (Side side = LEFT; side <= RIGHT; side++) {
            NeighbourCount *counted = counts[side] + found.neighbours[side];
            *seen[side] = found.neighbours[side];
            seen[side] += counted->size++ == 0;
            counted->count += weight;
        }
        total += weight;
        *done++ = found;
    }
    for (Side side = LEFT; side <= RIGHT; side++)
        rewriter->seen[side].count = (size_t)(seen[side] - rewriter->seen[side].items);
    rewriter->occurrences.count = (size_t)(done - rewriter->occurrences.items);
    *replaced += total;
}

ALWAYS_INLINE PairKey beside(Side side, uint32_t neighbour, uint32_t symbol) {
    return side == LEFT ? pair_key(neighbour, symbol) : pair_key(symbol, neighbour);
}

/* Each neighbour on this side leaves a pair with the old symbol for one with the merged symbol. */
ALWAYS_INLINE bool move_counts(Context *context, Rewriter *rewriter, const Sequence *sequence,
                               PairIndex *pairs, Side side, uint32_t old) {
    const U32Array seen = rewriter->seen[side];
    NeighbourCount *counts = rewriter->counts[side].items;
    uint32_t merged = (uint32_t)sequence->symbols.count - 1, nowhere;
    TRY(pb_index_reserve(context, pairs, seen.count, rewriter->occurrences.count));
    for (size_t i = 0; i < seen.count; i++)
        __builtin_prefetch(pairs->slots + home_slot(pairs, beside(side, seen.items[i], old)), 1);
    for (size_t i = 0; i < seen.count; i++) {
        uint32_t neighbour = seen.items[i];
        NeighbourCount *counted = counts + neighbour;
        Pair *pair = find_pair(pairs, beside(side, neighbour, old));
        pair->count -= MIN(pair->count, counted->count);
        if (neighbour == GAP || counted->count < pairs->min_count) {
            *counted = (NeighbourCount){.cursor = &nowhere, .size = 0};
        } else {
            PairKey key = beside(side, neighbour, merged);
            uint32_t back = side == LEFT ? sequence->symbols.items[neighbour].span : 0;
            *counted = (NeighbourCount){
                {.cursor = pb_index_add(pairs, key, counted->count, counted->size)}, 1, back};
        }
    }
    const Occurrence *occurrences = rewriter->occurrences.items;
    for (size_t i = 0, count = rewriter->occurrences.count; i < count; i++) {
        TRY(keep_going(context, 1));
        NeighbourCount *counted = counts + occurrences[i].neighbours[side];
        *counted->cursor = occurrences[i].position - counted->back;
        counted->cursor += counted->size;
    }
    for (size_t i = 0; i < seen.count; i++) counts[seen.items[i]] = (NeighbourCount){.size = 0};
    return true;
}

bool pb_merge_pair(Context *context, Rewriter *rewriter, Sequence *sequence, PairIndex *pairs,
                   PairKey key, uint64_t *replaced) {
    Pair *pair = find_pair(pairs, key);
    size_t count;
    const uint32_t *positions = positions_of(pairs, pair, &count);
    TRY(make_room(context, rewriter, sequence->symbols.count, count));
    rewriter->occurrences.count = 0;
    *replaced = 0;
    for (size_t first = 0; first < count; first += ROUND) {
        replace(rewriter, sequence, key, positions + first, MIN(ROUND, count - first), replaced);
        TRY(keep_going(context, ROUND));
    }
    ASSERT(*replaced > 0 && *replaced <= pair->count);
    pb_index_retire(pairs, pair);
    /* Right first: in a b a b, the first merge makes a pair (ab, a) that the second takes away. */
    return move_counts(context, rewriter, sequence, pairs, RIGHT, right_of(key)) &&
           move_counts(context, rewriter, sequence, pairs, LEFT, left_of(key));
}

void pb_rewriter_free(Context *context, Rewriter *rewriter) {
    RELEASE(context, rewriter->occurrences);
    for (Side side = LEFT; side <= RIGHT; side++) {
        RELEASE(context, rewriter->counts[side]);
        RELEASE(context, rewriter->seen[side]);
    }
}
