/* Passes over the joined text, which arrives bit by bit. A filter holds back only the few bytes
 * whose fate depends on what follows. */
#pragma once

#include "decode/edit.h"

typedef enum {
    FILTER_REPLACE, /* `pattern` by `text` */
    FILTER_STRIP,   /* as PYBPE_DECODE_STRIP */
    /* U+FFFD for what is not UTF-8: one for each byte, or, as in Python, one for each start of a
     * character. */
    FILTER_MEND_BYTES,
    FILTER_MEND_SEQUENCES
} FilterKind;

typedef struct {
    FilterKind kind;
    pybpe_bytes pattern, text;
} Filter;

/* A zeroed one is at the start of a text. */
typedef struct {
    ByteArray held, input, output;
    size_t stripped; /* how much of FILTER_STRIP's `pattern` is spent */
} FilterState;

/* Replaces `*output` by what can be given out so far. After `is_last` a new text starts. */
bool pb_filter_run(Context *context, const Filter *filter, FilterState *state, bool is_last,
                   pybpe_bytes *output);
void pb_filter_state_free(Context *context, FilterState *state);
