/* The splitters that also change their words: Metaspace, and the two halves of ByteLevel. */
#include "base/vector.h"
#include "split/split.h"

enum { LONGEST_MARK = 4 };

/* Words are mostly short, so the writer copies whole vectors and calls nothing. */
typedef struct {
    TextView text;
    uint8_t *bytes;
    Origin *origins; /* NULL if the text has none */
    size_t size;
} WordWriter;

/* What Metaspace or a prefix space writes. */
typedef struct {
    uint8_t bytes[LONGEST_MARK];
    size_t size;
} Mark;

/* Writes a character that stands for text[start .. end). */
ALWAYS_INLINE void put(WordWriter *writer, Mark mark, size_t start, size_t end) {
    const Origin *source = writer->text.origins;
    memcpy(writer->bytes + writer->size, mark.bytes, sizeof mark.bytes);
    for (size_t i = 0; source && i < mark.size; i++)
        writer->origins[writer->size + i] = (Origin){source[start].start, source[end - 1].end};
    writer->size += mark.size;
}

/* Copies text[start .. end), or up to a blank or a `stop` after the first byte. Returns how far. */
ALWAYS_INLINE size_t copy_until(WordWriter *writer, size_t start, size_t end, uint8_t stop) {
    const uint8_t *text = writer->text.bytes;
    uint8_t *out = writer->bytes + writer->size;
    size_t at = start;
    for (uint64_t stops = 0; !stops && at < end;) {
        if (UNLIKELY(at + sizeof(Vector) > writer->text.size)) {
            for (; at < end && (at == start || (text[at] != ' ' && text[at] != stop)); at++)
                out[at - start] = text[at];
            break;
        }
        Vector bytes = vector_load(text + at);
        memcpy(out + (at - start), &bytes, sizeof bytes);
        stops = vector_mask((Vector)((bytes == ' ') | (bytes == stop)));
        if (at == start) stops &= ~UINT64_C(1);
        at = MIN(end, at + (size_t)__builtin_ctzll(stops | 1u << sizeof bytes));
    }
    if (writer->origins)
        memcpy(writer->origins + writer->size, writer->text.origins + start,
               (at - start) * sizeof(Origin));
    writer->size += at - start;
    return at;
}

ALWAYS_INLINE bool has_mark(TextView text, size_t at, size_t end, Mark mark) {
    return text.bytes[at] == ' ' || (text.bytes[at] == mark.bytes[0] && end - at >= mark.size &&
                                     memcmp(text.bytes + at, mark.bytes, mark.size) == 0);
}

/* Whether the mark at `at` has one before it, in the word being written, and one after it. */
static bool is_inside_run(const WordWriter *writer, size_t word_start, size_t at, size_t end,
                          Mark mark) {
    size_t next = at + (writer->text.bytes[at] == ' ' ? 1 : mark.size);
    return next < end && has_mark(writer->text, next, end, mark) &&
           writer->size - word_start >= mark.size &&
           memcmp(writer->bytes + writer->size - mark.size, mark.bytes, mark.size) == 0;
}

static bool wants_first_mark(const pybpe_step *step, TextView text, size_t start,
                             TextStart position) {
    if (start == 0 && position == AFTER_SEAM) return false;
    if (step->kind != PYBPE_SPLIT_METASPACE) return step->kind == PYBPE_SPLIT_PREFIX_SPACE;
    if (!(step->flags & PYBPE_STEP_LEFT)) return false;
    return !(step->flags & PYBPE_STEP_FIRST_ONLY) ||
           (position == AFTER_NOTHING && (text.origins ? text.origins[start].start : start) == 0);
}

/* Makes room for the longest form of all the words. Untouched pages are free. */
static bool start_writing(Context *context, const Words *words, Draft *draft, WordWriter *writer) {
    size_t room = (words->text.size + words->count) * LONGEST_MARK + sizeof(Vector);
    draft_clear(draft);
    TRY(RESERVE(context, draft->bytes, room));
    TRY(!words->text.origins || RESERVE(context, draft->origins, room));
    *writer = (WordWriter){words->text, draft->bytes.items,
                           words->text.origins ? draft->origins.items : NULL, 0};
    return true;
}

/* The usual word after a split at white space: short, and with no blank or mark in it. */
ALWAYS_INLINE bool is_plain_word(TextView text, size_t start, size_t end, Mark mark) {
    if (end - start > sizeof(Vector) || start + sizeof(Vector) > text.size) return false;
    Vector bytes = vector_load(text.bytes + start);
    uint64_t stops = vector_mask((Vector)((bytes == ' ') | (bytes == mark.bytes[0])));
    return stops << (64 - (end - start)) == 0;
}

bool pb_rewrite_in_alphabet(Context *context, const ByteAlphabet *alphabet, const Words *words,
                            Draft *draft, Spans *spans) {
    TextView text = words->text;
    draft_clear(draft);
    /* `ends` first holds where each byte of the text has gone, so that no branch hangs on a word.
     */
    TRY(RESERVE(context, draft->bytes, 2 * text.size) &&
        RESET(context, spans->ends, text.size + 1));
    uint8_t *bytes = draft->bytes.items;
    uint32_t *places = spans->ends.items, size = 0;
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t *letter = alphabet->letters[text.bytes[at]];
        places[at] = size;
        memcpy(bytes + size, letter, sizeof *alphabet->letters);
        size += 1 + (*letter >> 7);
    }
    places[text.size] = size;
    draft->bytes.count = size;
    if (text.origins) {
        TRY(RESET(context, draft->origins, size));
        for (size_t at = 0; at < text.size; at++)
            for (size_t place = places[at]; place < places[at + 1]; place++)
                draft->origins.items[place] = text.origins[at];
    }
    TRY(RESET(context, spans->starts, words->count));
    for (size_t i = 0; i < words->count; i++) {
        ASSERT(words->starts[i] >= i); /* so no place is overwritten before it is read */
        spans->starts.items[i] = places[words->starts[i]];
        places[i] = places[words->ends[i]];
    }
    spans->ends.count = words->count;
    return true;
}

/* Inlined among the other steps, its loop runs out of registers. */
__attribute__((noinline)) bool pb_rewrite(Context *context, const pybpe_step *step,
                                          const Words *words, TextStart position, Draft *draft,
                                          Spans *spans) {
    TextView text = words->text;
    WordWriter writer;
    Mark mark = {" ", 1};
    if (step->kind == PYBPE_SPLIT_METASPACE) {
        ASSERT(step->text.size <= LONGEST_MARK);
        mark.size = step->text.size;
        memcpy(mark.bytes, step->text.data, mark.size);
    }
    bool splits = step->kind == PYBPE_SPLIT_METASPACE && step->flags & PYBPE_STEP_MERGED_WITH_NEXT;
    bool keeps_runs = step->flags & PYBPE_STEP_CONTIGUOUS;
    bool marks_later_words = !text.origins && wants_first_mark(step, text, 1, AFTER_WORD);
    TRY(start_writing(context, words, draft, &writer));
    for (size_t i = 0; i < words->count; i++) {
        size_t at = words->starts[i], end = words->ends[i], word_start = writer.size;
        if (marks_later_words && i > 0 && is_plain_word(text, at, end, mark)) {
            memcpy(writer.bytes + word_start, mark.bytes, sizeof mark.bytes);
            memcpy(writer.bytes + word_start + mark.size, text.bytes + at, sizeof(Vector));
            writer.size += mark.size + end - at;
            TRY(spans_push(context, spans, word_start, writer.size));
            continue;
        }
        if (wants_first_mark(step, text, at, position) && !has_mark(text, at, end, mark))
            put(&writer, mark, at,
                at + (text.origins ? utf8_read(text.bytes + at, end - at).size : 1));
        while (at < end) {
            if (splits && has_mark(text, at, end, mark) &&
                !(keeps_runs && is_inside_run(&writer, word_start, at, end, mark))) {
                TRY(spans_push(context, spans, word_start, writer.size));
                word_start = writer.size;
            }
            if (text.bytes[at] == ' ') {
                put(&writer, mark, at, at + 1);
                at++;
            } else {
                at = copy_until(&writer, at, end, mark.bytes[0]);
            }
        }
        TRY(spans_push(context, spans, word_start, writer.size));
    }
    ASSERT(writer.size + sizeof(Vector) <= draft->bytes.capacity);
    draft->bytes.count = writer.size;
    if (writer.origins) draft->origins.count = writer.size;
    return true;
}
