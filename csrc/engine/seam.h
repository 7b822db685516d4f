/* Seams: places where every stage agrees that a text can be cut. They let the engine work in
 * windows that fit the CPU's cache, share one text among threads, and stop at a budget. */
#pragma once

#include "base/array.h"

typedef enum {
    BETWEEN_WORDS,
    BETWEEN_TOKENS /* also inside words that the model would cut there */
} SeamReach;

/* text[start .. end), where each of the two is a seam or an end of the text. */
typedef struct {
    const pybpe_text *text;
    size_t start, end;
} TextPart;

/* A seam at or soon after `from`, or the text's length. */
size_t pb_find_seam(const pybpe_tokenizer *tokenizer, const pybpe_text *text, size_t from,
                    SeamReach reach);
