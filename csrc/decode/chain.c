#include "decode/chain.h"

#include "text/pattern.h"

/* These bound the work for one byte of a token, and the text that it can become. */
enum { MAX_STEP_BYTES = 256, MAX_GROWTH = 256 };

#define CLEANUP(from, to) {FILTER_REPLACE, {from, sizeof from - 1}, {to, sizeof to - 1}}

const Filter pb_cleanups[CLEANUP_COUNT] = {
    CLEANUP(" .", "."),     CLEANUP(" ?", "?"),           CLEANUP(" !", "!"),
    CLEANUP(" ,", ","),     CLEANUP(" ' ", "'"),          CLEANUP(" n't", "n't"),
    CLEANUP(" 'm", "'m"),   CLEANUP(" do not", " don't"), CLEANUP(" 's", "'s"),
    CLEANUP(" 've", "'ve"), CLEANUP(" 're", "'re"),
};

static const char *name_of(const pybpe_step *step) {
    static const char *const NAMES[] = {"Spaces",    "Replace",      "ByteFallback", "Fuse",
                                        "Strip",     "Metaspace",    "WordPiece",    "BPEDecoder",
                                        "ByteLevel", "SentencePiece"};
    return NAMES[step->kind - PYBPE_DECODE_SPACES];
}

static bool refuse_after(Context *context, const pybpe_step *step, const pybpe_step *earlier) {
    return pb_fail(context, PYBPE_UNSUPPORTED, "the decoder %s is not supported after %s",
                   name_of(step), name_of(earlier));
}

static bool check_step(Context *context, const pybpe_step *step, size_t *growth) {
    if (MAX(step->pattern.size, step->text.size) > MAX_STEP_BYTES)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the decoder %s has a string of more than %d bytes", name_of(step),
                       MAX_STEP_BYTES);
    if (step_has_regex(step))
        return pb_fail(context, PYBPE_UNSUPPORTED,
                       "the decoder %s is not supported with a regular expression", name_of(step));
    if ((step->kind == PYBPE_DECODE_REPLACE && step->pattern.size == 0) ||
        (step->kind == PYBPE_DECODE_SUFFIX && step->text.size == 0))
        return pb_fail(context, PYBPE_UNSUPPORTED,
                       "the decoder %s is not supported with an empty string to look for",
                       name_of(step));
    if (step->kind == PYBPE_DECODE_REPLACE && step->text.size > 0)
        *growth *= (step->text.size + step->pattern.size - 1) / step->pattern.size;
    return *growth <= MAX_GROWTH ||
           pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                   "the Replace decoders can make a text more than %d times as long", MAX_GROWTH);
}

static bool add_filter(Context *context, Chain *chain, Filter filter) {
    if (chain->filter_count == MAX_FILTERS)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the decoders make more than %d passes over the joined text", MAX_FILTERS);
    chain->filters[chain->filter_count++] = filter;
    return true;
}

/* After `joiner` there is one token, which is both the first and the last. */
static bool add_filters(Context *context, Chain *chain, const pybpe_step *step,
                        const pybpe_step *joiner) {
    switch (step->kind) {
    case PYBPE_DECODE_SPACES:
    case PYBPE_DECODE_FUSE: return true;
    case PYBPE_DECODE_REPLACE:
        return add_filter(context, chain, (Filter){FILTER_REPLACE, step->pattern, step->text});
    case PYBPE_DECODE_STRIP:
        return add_filter(context, chain, (Filter){FILTER_STRIP, step->pattern, step->text});
    case PYBPE_DECODE_METASPACE: {
        pybpe_bytes space = step->flags & PYBPE_STEP_LEFT ? LITERAL("") : LITERAL(" ");
        return add_filter(context, chain, (Filter){FILTER_REPLACE, step->text, space});
    }
    case PYBPE_DECODE_SUFFIX:
        return add_filter(context, chain, (Filter){FILTER_REPLACE, step->text, LITERAL("")});
    case PYBPE_DECODE_WORDPIECE:
        for (size_t i = 0; step->flags & PYBPE_STEP_CLEAN && i < CLEANUP_COUNT; i++)
            TRY(add_filter(context, chain, pb_cleanups[i]));
        return true;
    default: return refuse_after(context, step, joiner);
    }
}

static void add_rule(Chain *chain, const pybpe_step *step) {
    uint32_t kind = step->kind;
    if (kind == PYBPE_DECODE_FUSE) return;
    chain->rules[chain->rule_count++] = *step;
    chain->first_differs |= kind == PYBPE_DECODE_SPACES || kind == PYBPE_DECODE_WORDPIECE ||
                            kind == PYBPE_DECODE_METASPACE || kind == PYBPE_DECODE_SENTENCEPIECE;
    chain->last_differs |= kind == PYBPE_DECODE_SUFFIX;
    chain->has_byte_tokens |=
        kind == PYBPE_DECODE_BYTE_FALLBACK || kind == PYBPE_DECODE_SENTENCEPIECE;
    if (kind == PYBPE_DECODE_SENTENCEPIECE) chain->sentencepiece = step;
}

static bool joins_tokens(uint32_t kind) {
    return kind == PYBPE_DECODE_FUSE || kind == PYBPE_DECODE_SPACES ||
           kind == PYBPE_DECODE_BYTE_ALPHABET || kind == PYBPE_DECODE_SENTENCEPIECE;
}

/* ByteFallback makes one token of a run of byte tokens, which a rule cannot see whole. */
static bool heeds_token_ends(uint32_t kind) {
    return kind != PYBPE_DECODE_REPLACE && kind != PYBPE_DECODE_METASPACE &&
           kind != PYBPE_DECODE_SUFFIX && kind != PYBPE_DECODE_FUSE;
}

bool pb_chain_compile(Context *context, const pybpe_spec *spec, Chain *chain) {
    *chain = (Chain){0};
    if (spec->flags & PYBPE_END_OF_WORD_SYMBOL)
        add_rule(chain, &(pybpe_step){.kind = PYBPE_DECODE_SUFFIX, .text = LITERAL("\xFF")});
    const pybpe_step *joiner = NULL, *fallback = NULL;
    size_t growth = 1;
    for (size_t i = 0; i < spec->decoder_count; i++) {
        const pybpe_step *step = &spec->decoders[i];
        TRY(check_step(context, step, &growth));
        chain->can_multiply = growth > 1;
        if (joiner) {
            TRY(add_filters(context, chain, step, joiner));
            continue;
        }
        if (fallback && heeds_token_ends(step->kind)) return refuse_after(context, step, fallback);
        add_rule(chain, step);
        if (joins_tokens(step->kind)) joiner = step;
        if (step->kind == PYBPE_DECODE_BYTE_FALLBACK) fallback = step;
    }
    return true;
}
