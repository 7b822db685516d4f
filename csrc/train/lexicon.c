#include "train/lexicon.h"

#include "spec/spec.h"
#include "train/word_counts.h"

enum {
    NOT_FROM_TEXT = PYBPE_TOKEN_HIDDEN | PYBPE_TOKEN_ABSENT | PYBPE_TOKEN_UNKNOWN | PYBPE_TOKEN_BYTE
};

/* In `ids`, a string that is taken, but by no token that text may become. */
#define RESERVED ((uint64_t)PYBPE_NO_ID + 1)

static uint64_t look_up(const Lexicon *lexicon, pybpe_bytes string) {
    uint32_t hash = (uint32_t)hash_bytes(lexicon->seed, string.data, string.size);
    return pb_word_table_get(&lexicon->ids, string, hash);
}

static bool enter(Context *context, Lexicon *lexicon, pybpe_bytes string, uint64_t value) {
    if (look_up(lexicon, string)) return true;
    uint32_t hash = (uint32_t)hash_bytes(lexicon->seed, string.data, string.size);
    return append_entry(context, &lexicon->entry, string, hash, value) &&
           pb_word_table_add(context, &lexicon->ids, &lexicon->entry);
}

uint32_t pb_lexicon_find(const Lexicon *lexicon, pybpe_bytes string) {
    return (uint32_t)(look_up(lexicon, string) - 1);
}

bool pb_lexicon_admits(const Lexicon *lexicon, pybpe_bytes string) {
    pybpe_token_filter filter = lexicon->filter;
    return string.size <= PYBPE_MAX_TOKEN_BYTES && !look_up(lexicon, string) &&
           (!filter.allows || filter.allows(filter.user, string));
}

static bool append_token(Context *context, Lexicon *lexicon, pybpe_bytes string, uint16_t flags,
                         double score) {
    if (lexicon->bytes.count + string.size > UINT32_MAX)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the tokens hold over 4 GiB together; set max_token_length");
    lexicon->lowest_score = MIN(lexicon->lowest_score, score);
    return APPEND(context, lexicon->bytes, string.data, string.size) &&
           PUSH(context, lexicon->bounds, (uint32_t)lexicon->bytes.count) &&
           PUSH(context, lexicon->scores, score) && PUSH(context, lexicon->flags, flags);
}

bool pb_lexicon_add(Context *context, Lexicon *lexicon, pybpe_bytes string) {
    /* SentencePiece keeps scores as floats, in which a step of 1 is lost below -2^24. */
    double step = MAX(1, lexicon->lowest_score * -0x1p-22);
    return append_token(context, lexicon, string, 0, lexicon->lowest_score - step) &&
           enter(context, lexicon, string, token_count(lexicon));
}

static bool copy_tokens(Context *context, Lexicon *lexicon, const pybpe_spec *spec) {
    TRY(RESERVE(context, lexicon->bytes, 0) && PUSH(context, lexicon->bounds, 0) &&
        APPEND(context, lexicon->merges, spec->merges, spec->merge_count));
    for (size_t id = 0; id < spec->token_count; id++)
        TRY(append_token(context, lexicon, spec_token(spec, id), spec->token_flags[id],
                         spec->scores ? spec->scores[id] : 0));
    for (size_t i = 0; i < spec->added_count; i++)
        if (spec->added[i].flags & PYBPE_ADDED_SPECIAL)
            TRY(enter(context, lexicon, spec->added[i].text, RESERVED));
    for (size_t id = 0; id < spec->token_count; id++)
        if (!(spec->token_flags[id] & NOT_FROM_TEXT))
            TRY(enter(context, lexicon, spec_token(spec, id), id + 1));
    for (size_t id = 0; id < spec->token_count; id++)
        TRY(enter(context, lexicon, spec_token(spec, id), RESERVED));
    return true;
}

static bool reserve_special(Context *context, Lexicon *lexicon, pybpe_bytes text) {
    if (!text.data || !text.size || text.size > PYBPE_MAX_TOKEN_BYTES)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "a special token must have 1 to %d bytes",
                       PYBPE_MAX_TOKEN_BYTES);
    if (look_up(lexicon, text) || (lexicon->pipeline->flags & PYBPE_BYTE_LEVEL && text.size == 1))
        return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                       "the special token \"%.*s\" is in the vocabulary already",
                       (int)MIN(text.size, 80), text.data);
    return enter(context, lexicon, text, RESERVED) && PUSH(context, lexicon->specials, text);
}

bool pb_lexicon_start(Context *context, Lexicon *lexicon, const pybpe_train_options *options) {
    lexicon->pipeline = pybpe_tokenizer_spec(options->base);
    lexicon->fits_alphabet = options->flags & PYBPE_FIT_ALPHABET;
    lexicon->seed = pb_hash_seed();
    lexicon->filter = options->filter;
    lexicon->wanted = options->vocab_size;
    TRY(copy_tokens(context, lexicon, lexicon->pipeline));
    for (size_t i = 0; i < options->special_token_count; i++)
        TRY(reserve_special(context, lexicon, options->special_tokens[i]));
    return true;
}

void pb_lexicon_free(Context *context, Lexicon *lexicon) {
    RELEASE(context, lexicon->bytes);
    RELEASE(context, lexicon->bounds);
    RELEASE(context, lexicon->flags);
    RELEASE(context, lexicon->scores);
    RELEASE(context, lexicon->merges);
    RELEASE(context, lexicon->specials);
    RELEASE(context, lexicon->entry);
    pb_word_table_free(context, &lexicon->ids);
}

bool pb_lexicon_check_room(Context *context, const Lexicon *lexicon, size_t count) {
    size_t base = token_count(lexicon) + lexicon->specials.count + count;
    if (base <= lexicon->wanted) return true;
    bool falls_back = lexicon->pipeline->flags & PYBPE_BYTE_FALLBACK;
    return pb_fail(
        context, PYBPE_INVALID_ARGUMENT,
        "vocab_size is %zu, but the alphabet and the special tokens alone take %zu ids%s",
        lexicon->wanted, base, falls_back ? ", 256 of them for byte_fallback" : "");
}

pybpe_spec pb_lexicon_spec(const Lexicon *lexicon) {
    pybpe_spec spec = *lexicon->pipeline;
    bool ranked = spec.flags & PYBPE_RANKED;
    spec.token_count = token_count(lexicon);
    spec.token_bytes = (const char *)lexicon->bytes.items;
    spec.token_bounds = lexicon->bounds.items;
    spec.token_flags = lexicon->flags.items;
    spec.scores = spec.scores || spec.model == PYBPE_MODEL_UNIGRAM ? lexicon->scores.items : NULL;
    spec.merges = lexicon->merges.items;
    spec.merge_count = spec.model == PYBPE_MODEL_BPE && !ranked ? lexicon->merges.count : 0;
    return spec;
}

bool pb_lexicon_compile(Context *context, const Lexicon *lexicon, pybpe_tokenizer **tokenizer) {
    Lexicon whole = {.pipeline = lexicon->pipeline};
    ARRAY(pybpe_added_token) added = {0};
    bool ok = RESERVE(context, whole.bytes, 0) && PUSH(context, whole.bounds, 0) &&
              APPEND(context, whole.merges, lexicon->merges.items, lexicon->merges.count) &&
              APPEND(context, added, whole.pipeline->added, whole.pipeline->added_count);
    for (uint32_t id = 0; ok && id < token_count(lexicon); id++)
        ok = append_token(context, &whole, token_at(lexicon, id), lexicon->flags.items[id],
                          lexicon->scores.items[id]);
    for (size_t i = 0; ok && i < lexicon->specials.count; i++) {
        pybpe_added_token special = {lexicon->specials.items[i], (uint32_t)token_count(&whole),
                                     PYBPE_ADDED_SPECIAL};
        ok = PUSH(context, added, special) &&
             append_token(context, &whole, special.text, PYBPE_TOKEN_HIDDEN, 0);
    }
    pybpe_spec spec = pb_lexicon_spec(&whole);
    spec.added = added.items;
    spec.added_count = added.count;
    ok = ok && !pybpe_tokenizer_new(&spec, &context->allocator, tokenizer, &context->error);
    RELEASE(context, added);
    pb_lexicon_free(context, &whole);
    return ok;
}
