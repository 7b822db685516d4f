/* Learns a Unigram vocabulary by EM and pruning. */
#pragma once

#include "train/alphabet.h"

typedef struct {
    /* Distinct, none empty, and sorted by their bytes, so that sums always run in one order. */
    const pybpe_word_counts *words;
    /* Each of these is a piece of the result, and no piece holds any other character. */
    const Alphabet *alphabet;
    size_t piece_count;     /* wanted, the alphabet included, so never fewer than it has */
    size_t max_piece_chars; /* at least 1 */
    size_t thread_count;    /* at least 1 */
    /* Says which pieces of several characters may be learned; `allows` is never NULL. */
    pybpe_token_filter filter;
    pybpe_progress progress; /* `report` is never NULL; any unit will do */
} UnigramSettings;

/* Piece i is bytes[bounds[i] .. bounds[i + 1]), and scores[i] is the log of its probability. */
typedef struct {
    ByteArray bytes;
    U32Array bounds;
    ARRAY(double) scores;
} Pieces;

/* Fills `pieces`, likeliest first, with piece_count pieces or as many as the words give. They
 * start zeroed, and the caller releases them even after a failure. */
bool pb_learn_unigram(Context *context, const UnigramSettings *settings, Pieces *pieces);
