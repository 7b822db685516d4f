/* A vocabulary in the making: the pipeline's tokens, then the alphabet, then what is learned. */
#pragma once

#include "train/word_table.h"

typedef struct {
    const pybpe_spec *pipeline;
    ByteArray bytes;
    U32Array bounds;
    ARRAY(uint16_t) flags;
    ARRAY(double) scores;
    ARRAY(pybpe_merge) merges;
    ARRAY(pybpe_bytes) specials; /* which take the last ids */
    size_t wanted;               /* ids in all */
    double lowest_score;
    pybpe_token_filter filter;

    WordTable ids; /* by spelling, each plus one */
    HashSeed seed;
    U64Array entry;
} Vocabulary;

static inline size_t token_count(const Vocabulary *vocabulary) { return vocabulary->flags.count; }

/* How many more tokens may be learned. */
static inline size_t room_left(const Vocabulary *vocabulary) {
    size_t taken = token_count(vocabulary) + vocabulary->specials.count;
    return vocabulary->wanted - MIN(vocabulary->wanted, taken);
}

static inline pybpe_bytes token_at(const Vocabulary *vocabulary, uint32_t id) {
    const uint32_t *bounds = vocabulary->bounds.items + id;
    return (pybpe_bytes){(const char *)vocabulary->bytes.items + bounds[0], bounds[1] - bounds[0]};
}

/* Starts a zeroed vocabulary with the pipeline's tokens. Free it even after a failure. */
bool pb_vocabulary_start(Context *context, Vocabulary *vocabulary, const pybpe_spec *pipeline,
                         const pybpe_train_options *options);
void pb_vocabulary_free(Context *context, Vocabulary *vocabulary);

/* The token that text spelled this way may become, or PYBPE_NO_ID. */
uint32_t pb_vocabulary_find(const Vocabulary *vocabulary, pybpe_bytes spelling);
/* Whether no token has this spelling, special ones included, and the filter allows it. */
bool pb_vocabulary_admits(const Vocabulary *vocabulary, pybpe_bytes spelling);
/* The token's score is below all others, so that scores rank merges as their order does. */
bool pb_vocabulary_add(Context *context, Vocabulary *vocabulary, pybpe_bytes spelling);
/* Fails if `count` more tokens of the alphabet would not fit. */
bool pb_vocabulary_check_room(Context *context, const Vocabulary *vocabulary, size_t count);

/* The pipeline with this vocabulary, less the special tokens. It lives until the next change. */
pybpe_spec pb_vocabulary_spec(const Vocabulary *vocabulary);
/* The same with them, compiled. */
bool pb_vocabulary_compile(Context *context, const Vocabulary *vocabulary,
                           pybpe_tokenizer **tokenizer);
