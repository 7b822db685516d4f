#include "template/rows.h"

#define EACH_COLUMN(DO)                                                                            \
    DO(ids) DO(offsets) DO(word_ids) DO(type_ids) DO(sequence_ids) DO(bounds) DO(sources)

bool pb_rows_start(Context *context, Rows *rows, uint32_t flags) {
#define CLEAR(column) rows->column.count = 0;
    EACH_COLUMN(CLEAR)
    rows->flags = flags;
    rows->forgotten = 0;
    return PUSH(context, rows->bounds, 0);
}

void pb_rows_free(Context *context, Rows *rows) {
#define FREE(column) RELEASE(context, rows->column);
    EACH_COLUMN(FREE)
}

size_t pb_rows_held_bytes(const Rows *rows) {
    size_t total = 0;
#define ADD(column) total += rows->column.capacity * sizeof *rows->column.items;
    EACH_COLUMN(ADD)
    return total;
}

bool pb_rows_copy_tokens(Context *context, Rows *rows, const Rows *source, size_t start,
                         size_t end) {
#define COPY(column)                                                                               \
    (source->column.count == 0 ||                                                                  \
     APPEND(context, rows->column, source->column.items + start, end - start))
    return COPY(ids) && COPY(offsets) && COPY(word_ids) && COPY(type_ids) && COPY(sequence_ids);
}

bool pb_rows_append(Context *context, Rows *rows, const Rows *source) {
    uint64_t before = rows_token_count(rows);
    for (size_t row = 1; row < source->bounds.count; row++)
        TRY(PUSH(context, rows->bounds, before + source->bounds.items[row]));
    rows->forgotten += source->forgotten;
    return pb_rows_copy_tokens(context, rows, source, 0, source->ids.count) &&
           APPEND(context, rows->sources, source->sources.items, source->sources.count);
}
