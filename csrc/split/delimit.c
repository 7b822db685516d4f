/* Splitting at matches: of a pattern, or of a class of characters. */
#include "split/split.h"

/* Takes a word's spans in order, matches and gaps, and joins them as the behaviour says. */
typedef struct {
    Spans *spans;
    uint32_t flags;
    size_t start, end; /* of the word so far */
    bool started, after_match;
} Joiner;

static bool joins_previous(const Joiner *joiner, bool is_match) {
    if (joiner->flags & PYBPE_STEP_CONTIGUOUS) return is_match == joiner->after_match;
    if (joiner->flags & PYBPE_STEP_MERGED_WITH_PREVIOUS) return is_match && !joiner->after_match;
    return joiner->flags & PYBPE_STEP_MERGED_WITH_NEXT && joiner->after_match && !is_match;
}

static inline bool add_span(Context *context, Joiner *joiner, size_t end, bool is_match) {
    if (joiner->flags & PYBPE_STEP_INVERT) is_match = !is_match;
    if (!joiner->started || !joins_previous(joiner, is_match)) {
        TRY(spans_push(context, joiner->spans, joiner->start, joiner->end));
        joiner->start = is_match && joiner->flags & PYBPE_STEP_REMOVED ? end : joiner->end;
    }
    joiner->end = end;
    joiner->started = true;
    joiner->after_match = is_match;
    return true;
}

static inline bool add_gap(Context *context, Joiner *joiner, size_t end) {
    return end == joiner->end || add_span(context, joiner, end, false);
}

static bool match_pattern(Context *context, const Pattern *pattern, PatternScratch **scratch,
                          TextView word, Joiner *joiner) {
    PatternSearch search = {.pattern = pattern, .text = word.bytes, .size = word.size};
    for (size_t base = joiner->start;;) {
        TRY(pb_search_next(context, scratch, &search));
        if (!search.found) return true;
        TRY(add_gap(context, joiner, base + search.start));
        TRY(add_span(context, joiner, base + search.end, true));
    }
}

static bool match_characters(Context *context, unsigned trait, TextView word, Joiner *joiner) {
    for (size_t base = joiner->start, at = 0; at < word.size;) {
        Character next = utf8_read(word.bytes + at, word.size - at);
        if (traits_of(next.code) & trait) {
            TRY(add_gap(context, joiner, base + at));
            TRY(add_span(context, joiner, base + at + next.size, true));
        }
        at += next.size;
    }
    return true;
}

/* \w+|[^\w\s]+ */
static bool split_words(Context *context, TextView word, size_t base, Spans *spans) {
    enum { SPACE, WORD, REST } kind = SPACE, next_kind;
    size_t start = 0;
    for (size_t at = 0; at < word.size; kind = next_kind) {
        Character next = utf8_read(word.bytes + at, word.size - at);
        next_kind = traits_of(next.code) & TRAIT_WORD ? WORD : is_space(next.code) ? SPACE : REST;
        if (next_kind != kind) {
            TRY(kind == SPACE || spans_push(context, spans, base + start, base + at));
            start = at;
        }
        at += next.size;
    }
    return kind == SPACE || spans_push(context, spans, base + start, base + word.size);
}

bool pb_delimit(Context *context, const SplitStep *step, PatternScratch **scratch,
                const Words *words, Spans *spans) {
    unsigned trait = step->spec->kind == PYBPE_SPLIT_DIGITS ? TRAIT_NUMERIC : TRAIT_PUNCTUATION;
    for (size_t i = 0; i < words->count; i++) {
        TextView word = word_at(words, i);
        size_t start = words->starts[i];
        if (step->spec->kind == PYBPE_SPLIT_WORDS) {
            TRY(split_words(context, word, start, spans));
            continue;
        }
        Joiner joiner = {.spans = spans, .flags = step->spec->flags, .start = start, .end = start};
        TRY(step->pattern ? match_pattern(context, step->pattern, scratch, word, &joiner)
                          : match_characters(context, trait, word, &joiner));
        TRY(add_gap(context, &joiner, words->ends[i]));
        TRY(spans_push(context, spans, joiner.start, joiner.end));
    }
    return true;
}
