#include "engine/backlog.h"

void pb_backlog_free(Context *context, Backlog *backlog) {
    RELEASE(context, backlog->text);
    spans_free(context, &backlog->words);
    RELEASE(context, backlog->pieces);
    pb_rows_free(context, &backlog->encoded);
}

void pb_backlog_clear(Backlog *backlog) {
    backlog->text.count = backlog->pieces.count = backlog->encoded.ids.count = backlog->located = 0;
    spans_clear(&backlog->words);
}

bool pb_backlog_add(Context *context, Backlog *backlog, const Words *words, const Rows *rows) {
    ASSERT(words->count > 0 && !(rows->flags & DETAIL_COLUMNS));
    size_t shift = backlog->text.count;
    for (size_t i = 0; i < words->count; i++)
        TRY(spans_push(context, &backlog->words, words->starts[i] + shift, words->ends[i] + shift));
    return APPEND(context, backlog->text, words->text.bytes, words->text.size) &&
           PUSH(context, backlog->pieces,
                (WaitingPiece){.text_end = (uint32_t)backlog->text.count,
                               .place = rows->ids.count,
                               .row = rows->bounds.count});
}

Words pb_backlog_words(const Backlog *backlog) {
    Words words = {.text = {backlog->text.items, backlog->text.count, NULL}};
    words_point_at(&words, &backlog->words);
    return words;
}

/* The last word must start at or after `at`. No branch depends on the starts. */
static size_t first_word_from(const Words *words, uint32_t at) {
    size_t first = 0;
    for (size_t count = words->count; count > 1; count -= count / 2)
        first += count / 2 & -(size_t)(words->starts[first + count / 2 - 1] < at);
    return first;
}

/* A piece's ids end where those of the first word after it start. */
void pb_backlog_locate(Backlog *backlog, const Words *round, size_t first, const uint32_t *places) {
    for (; backlog->located < backlog->pieces.count; backlog->located++) {
        WaitingPiece *piece = &backlog->pieces.items[backlog->located];
        if (piece->text_end > round->starts[round->count - 1]) return;
        piece->ids_end = first + places[first_word_from(round, piece->text_end)];
    }
}

static void move_bounds(const Backlog *backlog, Rows *rows) {
    const WaitingPiece *pieces = backlog->pieces.items;
    for (size_t i = 0, count = backlog->pieces.count; i < count; i++) {
        size_t end = i + 1 < count ? pieces[i + 1].row : rows->bounds.count;
        for (size_t row = pieces[i].row; row < end; row++)
            rows->bounds.items[row] += pieces[i].ids_end;
    }
}

/* The ids that were written meanwhile are first moved to the new end, so that none is overwritten
 * before it has come back to its place. Pieces with none between them are copied together. */
static bool insert_ids(Context *context, const Backlog *backlog, U32Array *ids) {
    const U32Array *encoded = &backlog->encoded.ids;
    const WaitingPiece *pieces = backlog->pieces.items;
    TRY(RESERVE(context, *ids, encoded->count));
    uint32_t *items = ids->items, *moved = items + encoded->count;
    size_t place = pieces->place, copied = 0;
    memmove(moved + place, items + place, (ids->count - place) * sizeof *items);
    for (size_t i = 0, count = backlog->pieces.count; i < count; i++) {
        if (i + 1 < count && pieces[i + 1].place == place) continue;
        size_t end = pieces[i].ids_end;
        memcpy(items + place + copied, encoded->items + copied, (end - copied) * sizeof *items);
        copied = end;
        for (; i + 1 < count && place < pieces[i + 1].place; place++)
            items[place + copied] = moved[place];
    }
    ids->count += encoded->count;
    return true;
}

bool pb_backlog_deliver(Context *context, Backlog *backlog, Rows *rows) {
    size_t total = backlog->encoded.ids.count;
    for (size_t i = backlog->located; i < backlog->pieces.count; i++)
        backlog->pieces.items[i].ids_end = total;
    move_bounds(backlog, rows);
    if (rows->flags & PYBPE_COUNT_ONLY) rows->forgotten += total;
    else TRY(total == 0 || insert_ids(context, backlog, &rows->ids));
    rows_forget_if_counting(rows);
    pb_backlog_clear(backlog);
    return true;
}
