/* One merge: rewrites the sequence wherever a pair stands, and brings the counts up to date. */
#pragma once

#include "train/pair_index.h"

typedef enum { LEFT, RIGHT } Side;

typedef struct {
    uint32_t position;
    uint32_t neighbours[2]; /* by side */
} Occurrence;

/* How often one symbol stood on one side of the pair. Zero between merges. */
typedef struct {
    union {
        uint64_t count;
        uint32_t *cursor; /* later: where the new pair's next position goes */
    };
    uint32_t size; /* in positions; later, the cursor's step */
    uint32_t back; /* from the merged symbol to the start of the new pair */
} NeighbourCount;

/* Scratch memory; zeroed to start with. */
typedef struct {
    ARRAY(Occurrence) occurrences;
    ARRAY(NeighbourCount) counts[2]; /* by side and symbol */
    U32Array seen[2];                /* the symbols whose counts are in use */
} Rewriter;

/* Replaces the pair by the sequence's last symbol, leftmost first, and retires it. `replaced` gets
 * how often that happened in the corpus: less than the pair's count where it overlaps itself. */
bool pb_merge_pair(Context *context, Rewriter *rewriter, Sequence *sequence, PairIndex *pairs,
                   PairKey key, uint64_t *replaced);
void pb_rewriter_free(Context *context, Rewriter *rewriter);
