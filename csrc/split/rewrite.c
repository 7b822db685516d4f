/* The splitters that also change their pieces: Metaspace, and the two halves of ByteLevel. */
#include "spec/spec.h"
#include "split/split.h"

static bool starts_with(Passage piece, size_t at, pybpe_bytes start) {
    return bytes_start_with((pybpe_bytes){(const char *)piece.bytes + at, piece.size - at}, start);
}

static bool prepend(Context *context, Draft *draft, pybpe_bytes text, Passage piece) {
    size_t first = utf8_read(piece.bytes, piece.size).size;
    return draft_put(context, draft, text.data, text.size, piece, 0, first);
}

/* Ends the word that began at `*start`. */
static bool end_word(Context *context, const Draft *draft, Spans *spans, size_t *start) {
    TRY(spans_push(context, spans, *start, draft->bytes.count));
    *start = draft->bytes.count;
    return true;
}

/* The size of the blank or mark at `at`, or 0 if there is neither. */
static inline size_t space_at(Passage piece, size_t at, pybpe_bytes mark) {
    if (at == piece.size) return 0;
    if (piece.bytes[at] == ' ') return 1;
    return piece.bytes[at] == (uint8_t)mark.data[0] && starts_with(piece, at, mark) ? mark.size : 0;
}

static bool write_metaspace(Context *context, const pybpe_step *step, Passage piece, Draft *draft,
                            Spans *spans, size_t *start) {
    pybpe_bytes mark = step->text;
    bool splits = step->flags & PYBPE_STEP_MERGED_WITH_NEXT;
    bool keeps_runs = step->flags & PYBPE_STEP_CONTIGUOUS;
    size_t copied = 0, space_end = SIZE_MAX;
    for (size_t at = 0; at < piece.size; at++) {
        size_t size = space_at(piece, at, mark);
        if (size == 0) continue;
        bool is_blank = piece.bytes[at] == ' ';
        bool inside_run = keeps_runs && at == space_end && space_at(piece, at + size, mark);
        space_end = at + size;
        TRY(draft_copy(context, draft, piece, copied, at));
        TRY(!splits || inside_run || end_word(context, draft, spans, start));
        TRY(!is_blank || draft_put(context, draft, mark.data, mark.size, piece, at, at + 1));
        copied = at + is_blank;
    }
    return draft_copy(context, draft, piece, copied, piece.size);
}

static bool write_printable(Context *context, Passage piece, Draft *draft) {
    for (size_t at = 0; at < piece.size; at++) {
        uint8_t bytes[4];
        size_t size = utf8_write(bytes, printable_of_byte(piece.bytes[at]));
        TRY(draft_put(context, draft, bytes, size, piece, at, at + 1));
    }
    return true;
}

static bool wants_mark(const pybpe_step *step, Passage piece, bool is_first, Place place) {
    bool starts_text = place.starts_text && (piece.origins ? piece.origins->start == 0 : is_first);
    return step->flags & PYBPE_STEP_LEFT &&
           (starts_text || !(step->flags & PYBPE_STEP_FIRST_ONLY)) &&
           (piece.bytes[0] != (uint8_t)step->text.data[0] || !starts_with(piece, 0, step->text));
}

bool pb_rewrite(Context *context, const pybpe_step *step, const Words *pieces, Place place,
                Draft *draft, Spans *spans) {
    draft_clear(draft);
    for (size_t i = 0, start = 0; i < pieces->count; i++) {
        Passage piece = word_at(pieces, i);
        bool is_first = pieces->starts[i] == 0;
        bool lacks_space = piece.bytes[0] != ' ' && !(is_first && place.after_seam);
        if (step->kind == PYBPE_SPLIT_METASPACE) {
            if (lacks_space && wants_mark(step, piece, is_first, place))
                TRY(prepend(context, draft, step->text, piece));
            TRY(write_metaspace(context, step, piece, draft, spans, &start));
        } else if (step->kind == PYBPE_SPLIT_PREFIX_SPACE) {
            if (lacks_space) TRY(prepend(context, draft, (pybpe_bytes){" ", 1}, piece));
            TRY(draft_copy(context, draft, piece, 0, piece.size));
        } else {
            TRY(write_printable(context, piece, draft));
        }
        TRY(end_word(context, draft, spans, &start));
    }
    return true;
}
