/* Seams: places where every stage agrees that a text can be cut. They let the engine work in
 * windows that fit the CPU's cache, share one text among threads, and stop at a budget. */
#pragma once

#include "engine/tokenizer.h"

typedef enum {
    BETWEEN_WORDS,
    BETWEEN_TOKENS /* also inside words that the model would cut there */
} SeamReach;

/* A seam at or soon after `from`, or the text's length. */
size_t pb_find_seam(const pybpe_tokenizer *tokenizer, const pybpe_text *text, size_t from,
                    SeamReach reach);

/* False if each part of a text needs the score of those before it. */
static inline bool parts_are_independent(const pybpe_tokenizer *tokenizer) {
    return !tokenizer->model.unigram.carries_score;
}
