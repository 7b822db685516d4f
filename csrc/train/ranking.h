/* Finds the best pair with a lazy heap. A pair's entry may promise more than the pair now scores,
 * but never less; it is put right only when it reaches the top. To stay small, the heap leaves out
 * the pairs below a bar, which is halved whenever it runs empty. */
#pragma once

#include "train/pair_index.h"

/* As PYBPE_TIES_TO_LAST, but bytes sort as their letters in GPT-2's printable alphabet do. */
enum { IN_PRINTED_ORDER = 1 << 30, TIES_TO_LAST_PRINTED = PYBPE_TIES_TO_LAST | IN_PRINTED_ORDER };

typedef struct Ranking Ranking;

typedef struct {
    uint64_t score;
    PairKey key;
    const Ranking *by_strings; /* for PYBPE_TIES_TO_LAST, and otherwise NULL */
} Candidate;

struct Ranking {
    uint32_t flags; /* pybpe_train_flags, or TIES_TO_LAST_PRINTED */
    const Lexicon *lexicon;
    const Sequence *sequence;
    PairIndex *pairs;
    ARRAY(Candidate) heap;
    uint64_t bar;
    /* By symbol, for PYBPE_BY_LIKELIHOOD: its count, and the keys of the pairs that it is in. */
    U64Array symbol_counts;
    ARRAY(U64Array) partners;
};

/* Call once the first four fields are set and the rest are zero. Free even after a failure. */
bool pb_ranking_start(Context *context, Ranking *ranking);
void pb_ranking_free(Context *context, Ranking *ranking);

/* Takes the best pair off the heap; its key is 0 if there is none. */
bool pb_ranking_take(Context *context, Ranking *ranking, Candidate *best);
bool pb_ranking_put(Context *context, Ranking *ranking, Candidate candidate);
/* Takes note that the pair `key` became the sequence's last symbol `replaced` times. */
bool pb_ranking_merged(Context *context, Ranking *ranking, PairKey key, uint64_t replaced);
