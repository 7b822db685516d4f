/* Byte-pair merging: join the adjacent pair of lowest rank, the leftmost if it occurs more than
 * once, until no pair has a rank. Three files do that, all with the same result:
 *
 *   merge_heap.c    any word, in O(n log n): a linked list of symbols and a heap of their pairs
 *   merge_lanes.c   short words, many at once; a vector minimum takes the heap's place
 *   merge_long.c    long words, in overlapping windows; it falls back on the heap */
#pragma once

#include "base/cpu.h"
#include "model/pairs.h"
#include "model/tokens.h"

/* ---- The heap -------------------------------------------------------------------------------- */

typedef struct {
    uint32_t id;
    uint32_t previous, next; /* in the list; a merged symbol keeps its left part's place */
    uint32_t merge;          /* of this symbol and the next */
} Symbol;

typedef struct {
    ARRAY(Symbol) symbols;
    U64Array heap, passed_over; /* rank << 32 | place */
} SymbolList;

typedef struct {
    double dropout;
    uint64_t *random;
    /* Optional; called after each merge. */
    bool (*watch)(Context *context, void *user, const SymbolList *list, uint32_t merge,
                  size_t place);
    void *user;
} MergeOptions;

/* Afterwards the tokens are list->symbols[0], its `next`, and so on while that is below `count`.
 * `options` may be NULL. */
bool pb_merge_heap(Context *context, const PairTable *table, SymbolList *list, const uint32_t *ids,
                   size_t count, const MergeOptions *options);

/* ---- Lanes ----------------------------------------------------------------------------------- */

enum { LANE_PLACE_BITS = 6, LANE_SYMBOLS = 1 << LANE_PLACE_BITS, LANE_COUNT = 64 };

/* The same list for a short word. Place LANE_SYMBOLS stands before the first and after the last. */
typedef struct {
    uint32_t keys[LANE_SYMBOLS + 8]; /* rank << LANE_PLACE_BITS | place, for each pair */
    uint32_t ids[LANE_SYMBOLS + 1], merges[LANE_SYMBOLS + 1];
    uint8_t previous[LANE_SYMBOLS + 1], next[LANE_SYMBOLS + 1];
    uint32_t count;       /* of symbols at the start: at least 1 */
    const uint8_t *bytes; /* the symbols, if they are bytes; lets the first round use byte_pairs */
} Lane;

/* Each lane needs `ids`, `count` and `bytes` set. */
void pb_merge_lanes(const PairTable *table, CpuLevel level, Lane *lanes, size_t count);

/* ---- Long words ------------------------------------------------------------------------------ */

typedef struct {
    U32Array ids;
    ARRAY(uint16_t) widths; /* how many symbols each token took */
} Merged;

typedef struct {
    Lane lanes[LANE_COUNT], bridge_lane;
    SymbolList list;
    Merged window, bridge;
    ARRAY(uint16_t) widths;
} MergeScratch;

void pb_merge_scratch_free(Context *context, MergeScratch *scratch);

/* A word's first symbols: `count` ids or, with `byte_ids`, bytes that index it. */
typedef struct {
    const void *items;
    size_t count;
    const uint32_t *byte_ids;
} LongWord;

/* Appends the word's tokens to `ids`. It overwrites the scratch's lanes. */
bool pb_merge_long(Context *context, const PairTable *table, CpuLevel level, MergeScratch *scratch,
                   const LongWord *word, U32Array *ids);
