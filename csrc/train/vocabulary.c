#include "train/vocabulary.h"

#include "spec/spec.h"
#include "train/word_counts.h"

enum {
    NOT_FROM_TEXT = PYBPE_TOKEN_HIDDEN | PYBPE_TOKEN_ABSENT | PYBPE_TOKEN_UNKNOWN | PYBPE_TOKEN_BYTE
};

/* In `ids`, a spelling that is taken, but by no token that text may become. */
#define RESERVED ((uint64_t)PYBPE_NO_ID + 1)

static uint64_t look_up(const Vocabulary *vocabulary, pybpe_bytes spelling) {
    uint32_t hash = (uint32_t)hash_bytes(vocabulary->seed, spelling.data, spelling.size);
    return pb_word_table_get(&vocabulary->ids, spelling, hash);
}

static bool enter(Context *context, Vocabulary *vocabulary, pybpe_bytes spelling, uint64_t value) {
    if (look_up(vocabulary, spelling)) return true;
    uint32_t hash = (uint32_t)hash_bytes(vocabulary->seed, spelling.data, spelling.size);
    return append_entry(context, &vocabulary->entry, spelling, hash, value) &&
           pb_word_table_add(context, &vocabulary->ids, &vocabulary->entry);
}

uint32_t pb_vocabulary_find(const Vocabulary *vocabulary, pybpe_bytes spelling) {
    return (uint32_t)(look_up(vocabulary, spelling) - 1);
}

bool pb_vocabulary_admits(const Vocabulary *vocabulary, pybpe_bytes spelling) {
    pybpe_token_filter filter = vocabulary->filter;
    return spelling.size <= PYBPE_MAX_TOKEN_BYTES && !look_up(vocabulary, spelling) &&
           (!filter.allows || filter.allows(filter.user, spelling));
}

static bool append_token(Context *context, Vocabulary *vocabulary, pybpe_bytes spelling,
                         uint16_t flags, double score) {
    if (vocabulary->bytes.count + spelling.size > UINT32_MAX)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the tokens hold over 4 GiB together; set max_token_length");
    vocabulary->lowest_score = MIN(vocabulary->lowest_score, score);
    return APPEND(context, vocabulary->bytes, spelling.data, spelling.size) &&
           PUSH(context, vocabulary->bounds, (uint32_t)vocabulary->bytes.count) &&
           PUSH(context, vocabulary->scores, score) && PUSH(context, vocabulary->flags, flags);
}

bool pb_vocabulary_add(Context *context, Vocabulary *vocabulary, pybpe_bytes spelling) {
    /* SentencePiece keeps scores as floats, in which a step of 1 is lost below -2^24. */
    double step = MAX(1, vocabulary->lowest_score * -0x1p-22);
    return append_token(context, vocabulary, spelling, 0, vocabulary->lowest_score - step) &&
           enter(context, vocabulary, spelling, token_count(vocabulary));
}

static bool copy_tokens(Context *context, Vocabulary *vocabulary, const pybpe_spec *spec) {
    TRY(RESERVE(context, vocabulary->bytes, 0) && PUSH(context, vocabulary->bounds, 0) &&
        APPEND(context, vocabulary->merges, spec->merges, spec->merge_count));
    for (size_t id = 0; id < spec->token_count; id++)
        TRY(append_token(context, vocabulary, spec_token(spec, id), spec->token_flags[id],
                         spec->scores ? spec->scores[id] : 0));
    for (size_t i = 0; i < spec->added_count; i++)
        if (spec->added[i].flags & PYBPE_ADDED_SPECIAL)
            TRY(enter(context, vocabulary, spec->added[i].text, RESERVED));
    for (size_t id = 0; id < spec->token_count; id++)
        if (!(spec->token_flags[id] & NOT_FROM_TEXT))
            TRY(enter(context, vocabulary, spec_token(spec, id), id + 1));
    for (size_t id = 0; id < spec->token_count; id++)
        TRY(enter(context, vocabulary, spec_token(spec, id), RESERVED));
    return true;
}

static bool reserve_special(Context *context, Vocabulary *vocabulary, pybpe_bytes text) {
    if (!text.data || !text.size || text.size > PYBPE_MAX_TOKEN_BYTES)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "a special token must have 1 to %d bytes",
                       PYBPE_MAX_TOKEN_BYTES);
    if (look_up(vocabulary, text) ||
        (vocabulary->pipeline->flags & PYBPE_BYTE_LEVEL && text.size == 1))
        return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                       "the special token \"%.*s\" is in the vocabulary already",
                       (int)MIN(text.size, 80), text.data);
    return enter(context, vocabulary, text, RESERVED) && PUSH(context, vocabulary->specials, text);
}

bool pb_vocabulary_start(Context *context, Vocabulary *vocabulary, const pybpe_spec *pipeline,
                         const pybpe_train_options *options) {
    vocabulary->pipeline = pipeline;
    vocabulary->seed = pb_hash_seed();
    vocabulary->filter = options->filter;
    vocabulary->wanted = options->vocab_size;
    TRY(copy_tokens(context, vocabulary, pipeline));
    for (size_t i = 0; i < options->special_token_count; i++)
        TRY(reserve_special(context, vocabulary, options->special_tokens[i]));
    return true;
}

void pb_vocabulary_free(Context *context, Vocabulary *vocabulary) {
    RELEASE(context, vocabulary->bytes);
    RELEASE(context, vocabulary->bounds);
    RELEASE(context, vocabulary->flags);
    RELEASE(context, vocabulary->scores);
    RELEASE(context, vocabulary->merges);
    RELEASE(context, vocabulary->specials);
    RELEASE(context, vocabulary->entry);
    pb_word_table_free(context, &vocabulary->ids);
}

bool pb_vocabulary_check_room(Context *context, const Vocabulary *vocabulary, size_t count) {
    size_t base = token_count(vocabulary) + vocabulary->specials.count + count;
    if (base <= vocabulary->wanted) return true;
    return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                   "vocab_size is %zu, but the alphabet and the special tokens alone take %zu ids",
                   vocabulary->wanted, base);
}

pybpe_spec pb_vocabulary_spec(const Vocabulary *vocabulary) {
    pybpe_spec spec = *vocabulary->pipeline;
    bool ranked = spec.flags & PYBPE_RANKED;
    spec.token_count = token_count(vocabulary);
    spec.token_bytes = (const char *)vocabulary->bytes.items;
    spec.token_bounds = vocabulary->bounds.items;
    spec.token_flags = vocabulary->flags.items;
    spec.scores =
        spec.scores || spec.model == PYBPE_MODEL_UNIGRAM ? vocabulary->scores.items : NULL;
    spec.merges = vocabulary->merges.items;
    spec.merge_count = spec.model == PYBPE_MODEL_BPE && !ranked ? vocabulary->merges.count : 0;
    return spec;
}

bool pb_vocabulary_compile(Context *context, const Vocabulary *vocabulary,
                           pybpe_tokenizer **tokenizer) {
    Vocabulary whole = {.pipeline = vocabulary->pipeline};
    ARRAY(pybpe_added_token) added = {0};
    bool ok = RESERVE(context, whole.bytes, 0) && PUSH(context, whole.bounds, 0) &&
              APPEND(context, whole.merges, vocabulary->merges.items, vocabulary->merges.count) &&
              APPEND(context, added, whole.pipeline->added, whole.pipeline->added_count);
    for (uint32_t id = 0; ok && id < token_count(vocabulary); id++)
        ok = append_token(context, &whole, token_at(vocabulary, id), vocabulary->flags.items[id],
                          vocabulary->scores.items[id]);
    for (size_t i = 0; ok && i < vocabulary->specials.count; i++) {
        pybpe_added_token special = {vocabulary->specials.items[i], (uint32_t)token_count(&whole),
                                     PYBPE_ADDED_SPECIAL};
        ok = PUSH(context, added, special) &&
             append_token(context, &whole, special.text, PYBPE_TOKEN_HIDDEN, 0);
    }
    pybpe_spec spec = pb_vocabulary_spec(&whole);
    spec.added = added.items;
    spec.added_count = added.count;
    ok = ok && !pybpe_tokenizer_new(&spec, &context->allocator, tokenizer, &context->error);
    RELEASE(context, added);
    pb_vocabulary_free(context, &whole);
    return ok;
}
