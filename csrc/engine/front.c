/* text -> added tokens -> normalize -> added tokens (normalized) -> split -> words */
#include "engine/front.h"

#include "engine/tokenizer.h"

struct Front {
    const pybpe_tokenizer *tokenizer;
    Draft utf8;
    NormalizeScratch normalize;
    SplitScratch split;
    Spans broken_words;

    /* For the window in hand. */
    const pybpe_encode_options *options;
    const Sink *sink;
    size_t base;
    UnitCursor units;
};

/* The text of a window between added tokens. Each stage changes it in place. */
typedef struct {
    TextView text;
    unsigned cuts;
    bool starts_text;
} Segment;

typedef bool Stage(Context *context, Front *front, Segment *segment);

bool pb_front_new(Context *context, const pybpe_tokenizer *tokenizer, Front **front) {
    TRY(*front = pb_allocate_zeroed(context, 1, sizeof **front));
    (*front)->tokenizer = tokenizer;
    return true;
}

static void release_scratch(Context *context, Front *front) {
    draft_free(context, &front->utf8);
    pb_normalize_scratch_free(context, &front->normalize);
    pb_split_scratch_free(context, &front->split);
    spans_free(context, &front->broken_words);
    *front = (Front){.tokenizer = front->tokenizer};
}

void pb_front_free(Context *context, Front *front) {
    if (front) release_scratch(context, front);
    pb_free(context, front);
}

static bool pass_on(Context *context, Front *front, const Segment *whole, size_t start, size_t end,
                    Stage *next) {
    TextView text = whole->text;
    unsigned kept = (start == 0 ? PYBPE_CUT_BEFORE : 0) | (end == text.size ? PYBPE_CUT_AFTER : 0);
    if (start >= end) return true;
    /* An added token may have taken only part of what the first character was normalized to. */
    bool is_first = start == 0 || (text.origins && text.origins[start].start == 0);
    return next(context, front,
                &(Segment){view_slice(text, start, end), whole->cuts & kept,
                           whole->starts_text && is_first});
}

/* Sends the added tokens to the sink, and the text between them to `next`. */
ALWAYS_INLINE bool take_out(Context *context, Front *front, const AddedTokens *added,
                            Segment *segment, Stage *next) {
    const TextView *text = &segment->text;
    if (!added_may_match(added, front->options) || !pb_added_may_be_in(added, text))
        return next(context, front, segment);
    const Sink *sink = front->sink;
    AddedSearch search = {.added = added,
                          .markers = front->tokenizer->markers.ids,
                          .text = *text,
                          .options = front->options,
                          .base = front->base,
                          .units = &front->units};
    size_t done = 0;
    for (; pb_added_next(&search); done = search.end) {
        TRY(pass_on(context, front, segment, done, search.start, next));
        TRY(keep_going(context, search.end - done));
        TextView match = view_slice(*text, search.start, search.end);
        if (sink->added) TRY(sink->added(context, sink->user, search.id, match));
    }
    return pass_on(context, front, segment, done, text->size, next);
}

static bool split(Context *context, Front *front, Segment *segment) {
    TextStart position = segment->starts_text               ? AFTER_NOTHING
                         : segment->cuts & PYBPE_CUT_BEFORE ? AFTER_SEAM
                                                            : AFTER_WORD;
    TRY(check_split_size(context, segment->text.size));
    const uint32_t bounds[] = {0, (uint32_t)segment->text.size};
    Words whole = {segment->text, bounds, bounds + 1, segment->text.size > 0, true, false};
    Words *words = &whole;
    if (!front->sink->splits_for_itself)
        TRY(pb_split(context, &front->tokenizer->splitter, &front->split, position, words));
    if (UNLIKELY(front->options->trusted))
        TRY(pb_markers_break(context, &front->tokenizer->markers, front->options, front->base,
                             words, &front->broken_words));
    return words->count == 0 || front->sink->words(context, front->sink->user, words);
}

bool pb_front_split(Context *context, Front *front, Words *words) {
    ASSERT(!front->tokenizer->splitter.rewrites);
    return pb_split(context, &front->tokenizer->splitter, &front->split, AFTER_WORD, words);
}

static bool normalize(Context *context, Front *front, Segment *segment) {
    const Normalizer *normalizer = &front->tokenizer->normalizer;
    if (normalizer->count > 0)
        TRY(pb_normalize(context, normalizer, &front->normalize, &segment->text, segment->cuts));
    return take_out(context, front, &front->tokenizer->normalized_added, segment, split);
}

bool pb_front_window(Context *context, Front *front, const pybpe_text *window, size_t base,
                     const pybpe_encode_options *options, const Sink *sink) {
    const pybpe_tokenizer *tokenizer = front->tokenizer;
    if (window->length > PYBPE_MAX_UNBROKEN)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the text runs for %zu units with no place to cut it; the limit is %u",
                       window->length, PYBPE_MAX_UNBROKEN);
    front->options = options;
    front->sink = sink;
    front->base = base;
    front->units = (UnitCursor){.text = window};
    Segment whole = {.cuts = window->cuts, .starts_text = !(window->cuts & PYBPE_CUT_BEFORE)};
    /* Only origins say whether text is trusted once it has been normalized or split. */
    bool guards_late = tokenizer->normalized_added.count > 0 || tokenizer->markers.builds_trusted;
    bool with_origins = options->flags & PYBPE_WANT_OFFSETS ||
                        (options->trusted_count && guards_late) ||
                        (whole.starts_text && tokenizer->splitter.needs_first_origins);
    bool succeeded = pb_transcode(context, &tokenizer->transcoder, window, with_origins,
                                  &front->utf8, &whole.text) &&
                     take_out(context, front, &tokenizer->raw_added, &whole, normalize);
    if (is_huge_text(window->length)) release_scratch(context, front);
    return succeeded && keep_going(context, window->length);
}

bool pb_front_run(Context *context, Front *front, TextPart part,
                  const pybpe_encode_options *options, const Sink *sink) {
    ASSERT(part.start <= part.end && part.end <= part.text->length);
    size_t length = sink->window_length;
    for (size_t start = part.start, end; start < part.end; start = end) {
        if (sink->start_window && !sink->start_window(sink->user, start)) break;
        bool is_last = part.end - start <= length + length / 2; /* so that none is very short */
        end = is_last ? part.end
                      : pb_find_seam(front->tokenizer, part.text, start + length, sink->reach);
        end = MIN(end, part.end);
        ASSERT(end > start);
        pybpe_text window = pb_text_slice(part.text, start, end);
        TRY(pb_front_window(context, front, &window, start, options, sink));
    }
    return keep_going(context, 1); /* even empty texts add up */
}
