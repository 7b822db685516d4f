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

#define HAS_ROOM(column)                                                                           \
    (source->column.count == 0 || rows->column.capacity - rows->column.count > source->column.count)

bool pb_rows_have_room(const Rows *rows, const Rows *source) {
#define CHECK_ROOM(column) TRY(HAS_ROOM(column));
    EACH_COLUMN(CHECK_ROOM)
    return true;
}

static size_t likely_count(size_t count, size_t times) {
    enum { LARGEST_GUESS = 64 << 20 };
    return MAX(count, MIN(times, LARGEST_GUESS / count) * count);
}

bool pb_rows_make_room(Context *context, Rows *rows, const Rows *source, size_t times) {
#define MAKE_ROOM(column)                                                                          \
    TRY(HAS_ROOM(column) ||                                                                        \
        RESERVE(context, rows->column, likely_count(source->column.count, times)));
    EACH_COLUMN(MAKE_ROOM)
    return true;
}

void pb_rows_skip(Rows *rows, const Rows *source) {
#define SKIP(column) rows->column.count += source->column.count;
    EACH_COLUMN(SKIP)
    rows->bounds.count--; /* the source's first is not copied */
    rows->forgotten += source->forgotten;
}
