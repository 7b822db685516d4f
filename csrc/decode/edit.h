/* Edits of text that both single tokens and the joined text undergo. */
#pragma once

#include "spec/spec.h"

#define LITERAL(text) ((pybpe_bytes){text, sizeof(text) - 1})

static inline pybpe_bytes bytes_of(const ByteArray *array) {
    return (pybpe_bytes){array->items ? (const char *)array->items : "", array->count};
}

static inline pybpe_bytes bytes_from(pybpe_bytes whole, size_t start) {
    return (pybpe_bytes){whole.data + start, whole.size - start};
}

/* Where `pattern`, which is not empty, first occurs, or the text's size. Tokens are too short for
 * a call of memchr to pay. */
static inline size_t bytes_find(pybpe_bytes text, pybpe_bytes pattern) {
    for (size_t at = 0; at + pattern.size <= text.size; at++) {
        size_t same = 0;
        while (same < pattern.size && text.data[at + same] == pattern.data[same]) same++;
        if (same == pattern.size) return at;
    }
    return text.size;
}

/* Appends `*text` to `out`, with `pattern` replaced, up to the end of the last match. Leaves the
 * rest in `*text`. */
bool pb_replace_matches(Context *context, pybpe_bytes *text, pybpe_bytes pattern,
                        pybpe_bytes replacement, ByteArray *out);

/* `run` is one character, repeated. These give how many bytes of it start, or end, the text. */
size_t pb_run_at_start(pybpe_bytes text, pybpe_bytes run);
size_t pb_run_at_end(pybpe_bytes text, pybpe_bytes run);

/* The size of the longest end of `text` that is a start, but not the whole, of `pattern`. */
size_t pb_unfinished_match(pybpe_bytes text, pybpe_bytes pattern);

pybpe_bytes pb_first_character(pybpe_bytes text);
