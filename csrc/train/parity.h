/* Parity-aware BPE (Foroutan et al., 2025): which language chooses the next merge.
 *
 * Every merge is made in every language, so none may leave a rare pair out of its index. */
#pragma once

#include "train/corpus.h"

typedef struct {
    Corpus text, dev; /* `dev` stays zeroed if there is none */
    double ratio;
    uint64_t first_total; /* of `text`, before any merge */
    size_t recent_turns;  /* within the window */
    bool is_exhausted;    /* it has no pair left that may be merged */
} Language;

/* A zeroed one has no languages. */
typedef struct {
    Language *languages;
    size_t count;
    size_t window;
    double largest_share; /* of the window, for a language that gets a turn */
    U32Array turns;       /* who had each so far, if there is a window */
} Parity;

bool pb_parity_check(Context *context, const pybpe_train_options *options);

/* Free it even after a failure. */
bool pb_parity_start(Context *context, Parity *parity, const Lexicon *lexicon,
                     const pybpe_train_options *options);
void pb_parity_free(Context *context, Parity *parity);

/* Sets `next` to the language whose turn it is, or to NULL if all are exhausted. */
bool pb_parity_take_turn(Context *context, Parity *parity, Language **next);

bool pb_parity_merge(Context *context, Parity *parity, Rewriter *rewriter, PairKey key,
                     SymbolInfo symbol);
