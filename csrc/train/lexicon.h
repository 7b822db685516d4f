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
    bool fits_alphabet;          /* PYBPE_FIT_ALPHABET */
    double lowest_score;
    pybpe_token_filter filter;

    WordTable ids; /* by string, each plus one */
    HashSeed seed;
    U64Array entry;
} Lexicon;

static inline size_t token_count(const Lexicon *lexicon) { return lexicon->flags.count; }

/* How many more tokens may be learned. */
static inline size_t room_left(const Lexicon *lexicon) {
    size_t taken = token_count(lexicon) + lexicon->specials.count;
    return lexicon->wanted - MIN(lexicon->wanted, taken);
}

static inline pybpe_bytes token_at(const Lexicon *lexicon, uint32_t id) {
    const uint32_t *bounds = lexicon->bounds.items + id;
    return (pybpe_bytes){(const char *)lexicon->bytes.items + bounds[0], bounds[1] - bounds[0]};
}

/* Starts a zeroed vocabulary with the tokens of options->base. Free it even after a failure. */
bool pb_lexicon_start(Context *context, Lexicon *lexicon, const pybpe_train_options *options);
void pb_lexicon_free(Context *context, Lexicon *lexicon);

/* The token that text with these bytes may become, or PYBPE_NO_ID. */
uint32_t pb_lexicon_find(const Lexicon *lexicon, pybpe_bytes string);
/* Whether no token has this string, special ones included, and the filter allows it. */
bool pb_lexicon_admits(const Lexicon *lexicon, pybpe_bytes string);
/* The token's score is below all others, so that scores rank merges as their order does. */
bool pb_lexicon_add(Context *context, Lexicon *lexicon, pybpe_bytes string);
/* Fails if `count` more tokens of the alphabet would not fit. */
bool pb_lexicon_check_room(Context *context, const Lexicon *lexicon, size_t count);

/* The pipeline with this vocabulary, less the special tokens. It lives until the next change. */
pybpe_spec pb_lexicon_spec(const Lexicon *lexicon);
/* The same with them, compiled. */
bool pb_lexicon_compile(Context *context, const Lexicon *lexicon, pybpe_tokenizer **tokenizer);
