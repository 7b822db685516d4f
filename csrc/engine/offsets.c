/* From a token's bytes in its word to its place in the caller's text. */
#include "engine/worker.h"

/* How much of the text the white space at one end of a token takes. To tokenizers, which trims the
 * printable alphabet, only the byte 0x20 is a space in a byte-level token. */
static size_t space_at(const Worker *worker, TextView token, bool at_end, bool only_blanks) {
    size_t total = 0;
    for (size_t size = token.size; size > 0;) {
        Character next = at_end ? utf8_read_last(token.bytes, size)
                                : utf8_read(token.bytes + token.size - size, size);
        bool is_printable_blank = next.code == printable_of_byte(' ');
        if (only_blanks ? next.code != ' ' : !is_space(next.code) && !is_printable_blank) break;
        total += worker->counts_bytes && !is_printable_blank ? next.size : 1;
        size -= next.size;
    }
    return total;
}

static pybpe_span trim(const Worker *worker, pybpe_span span, size_t index, TextView token,
                       bool is_added) {
    uint32_t flags = worker->tokenizer->owned.spec.flags;
    bool only_blanks = flags & PYBPE_BYTE_LEVEL && !is_added;
    size_t leading = space_at(worker, token, false, only_blanks);
    size_t trailing = space_at(worker, token, true, only_blanks);
    bool is_first = span.start == 0 || index == worker->first_token;
    if (!(is_first && leading == 1 && flags & PYBPE_KEEP_FIRST_SPACE))
        span.start = MIN(span.start + leading, span.end);
    if (span.end >= trailing) span.end = MAX(span.end - trailing, span.start);
    return span;
}

bool pb_write_offsets(Context *context, Worker *worker, TextView text, const Origin *places,
                      size_t count, bool is_added) {
    Rows *rows = worker->rows;
    bool trims = worker->tokenizer->owned.spec.flags & PYBPE_TRIM_OFFSETS;
    TRY(RESERVE(context, rows->offsets, count));
    size_t base = worker->base, first = rows->offsets.count;
    pybpe_span *spans = rows->offsets.items + first;
    for (size_t i = 0; i < count; i++) {
        Origin place = places[i];
        ASSERT(place.end > 0 && place.end <= text.size);
        uint64_t end = base + text.origins[place.end - 1].end;
        bool is_empty = place.start >= place.end; /* an end-of-word symbol */
        spans[i] = (pybpe_span){is_empty ? end : base + text.origins[place.start].start, end};
        if (trims && !is_empty)
            spans[i] = trim(worker, spans[i], first + i, view_slice(text, place.start, place.end),
                            is_added);
    }
    rows->offsets.count += count;
    return true;
}
