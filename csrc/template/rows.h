/* Encoded texts, column by column: what a pybpe_batch shows. */
#pragma once

#include "base/array.h"

/* Besides PYBPE_WANT_OFFSETS, PYBPE_WANT_WORD_IDS and PYBPE_KEEP_OVERFLOW. */
enum { WANT_TYPE_IDS = 1 << 16 };

/* The columns that need more of a word than its ids. */
enum { DETAIL_COLUMNS = PYBPE_WANT_OFFSETS | PYBPE_WANT_WORD_IDS };

typedef struct {
    uint32_t flags; /* which columns are kept */
    U32Array ids;
    ARRAY(pybpe_span) offsets;
    ARRAY(int32_t) word_ids;
    ByteArray type_ids;
    ARRAY(int8_t) sequence_ids;
    U64Array bounds, sources;
    uint64_t forgotten; /* tokens that were only counted */
} Rows;

bool pb_rows_start(Context *context, Rows *rows, uint32_t flags);
void pb_rows_free(Context *context, Rows *rows);
size_t pb_rows_held_bytes(const Rows *rows);

/* Appends tokens `start` to `end` of `source`, in the columns that `source` has. */
bool pb_rows_copy_tokens(Context *context, Rows *rows, const Rows *source, size_t start,
                         size_t end);

/* Appends all of `source`, whose first tokens go on with the open row. */
bool pb_rows_append(Context *context, Rows *rows, const Rows *source);

/* For appending on another thread: whether pb_rows_append would need no more memory; making room
 * for `source` at least, and likely for `times` as much; and growing as if it had been appended. */
bool pb_rows_have_room(const Rows *rows, const Rows *source);
bool pb_rows_make_room(Context *context, Rows *rows, const Rows *source, size_t times);
void pb_rows_skip(Rows *rows, const Rows *source);

static inline uint64_t rows_token_count(const Rows *rows) {
    return rows->forgotten + rows->ids.count;
}

/* For assertions: whether offsets and word ids have kept up with the ids. */
static inline bool rows_columns_agree(const Rows *rows) {
    return rows->offsets.count == (rows->flags & PYBPE_WANT_OFFSETS ? rows->ids.count : 0) &&
           rows->word_ids.count == (rows->flags & PYBPE_WANT_WORD_IDS ? rows->ids.count : 0);
}

static inline void rows_forget_if_counting(Rows *rows) {
    if (!(rows->flags & PYBPE_COUNT_ONLY)) return;
    rows->forgotten += rows->ids.count;
    rows->ids.count = 0;
}

static inline bool rows_close_row(Context *context, Rows *rows, size_t source) {
    ASSERT(rows_columns_agree(rows));
    rows_forget_if_counting(rows);
    return PUSH(context, rows->bounds, rows_token_count(rows)) &&
           (!(rows->flags & PYBPE_KEEP_OVERFLOW) || PUSH(context, rows->sources, source));
}
