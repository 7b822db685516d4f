/* Counted words as the merge loop holds them: their symbols, their pairs, and the pairs' ranking.
 */
#pragma once

#include "train/ranking.h"
#include "train/rewrite.h"

/* It points into itself, so it must not move. All corpora of one lexicon number their symbols
 * alike, and so agree on what a PairKey means. */
typedef struct {
    Sequence sequence;
    PairIndex pairs;
    Ranking ranking; /* unless it is only measured */
} Corpus;

/* Indexes and ranks the pairs of a filled sequence. `floor` and `min_count` are the PairIndex's. */
bool pb_corpus_rank(Context *context, Corpus *corpus, const Lexicon *lexicon, uint32_t flags,
                    uint64_t floor, uint64_t min_count);

/* Replaces the pair `key` by a new symbol. The pair must be in the index if the corpus holds it. */
bool pb_corpus_merge(Context *context, Corpus *corpus, Rewriter *rewriter, PairKey key,
                     SymbolInfo symbol);

/* Accepts one that is zeroed, or that a failure left half made. */
void pb_corpus_free(Context *context, Corpus *corpus);
