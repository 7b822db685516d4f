/* The model: one word in, its tokens out. */
#pragma once

#include "model/folding.h"
#include "model/joins.h"
#include "model/merge.h"
#include "model/vocabulary.h"
#include "text/trie.h"

enum { TABLED_CHARACTERS = 0x10000, END_OF_WORD = 0xFF };

typedef struct {
    PairTable pairs;
    bool has_affixes;      /* a symbol's token depends on its place in the word */
    bool plain_bytes;      /* each byte is one symbol, with a token */
    bool plain_characters; /* each character is one symbol, wherever it stands */
    Folding *folding;      /* only with plain_bytes */
    /* By id, NULL if there are none: tokens that merging does not reach, so that
     * PYBPE_IGNORE_MERGES makes a difference to them. */
    bool *shortcuts;
    pybpe_merge *derived_merges;
} Bpe;

typedef struct {
    double *scores;
    double unknown_score, largest_score; /* the latter by magnitude */
    size_t ring_mask;                    /* covers the longest token */
    bool carries_score; /* a word's ids can depend on the score of the text before it */
} Unigram;

typedef struct {
    const pybpe_spec *spec;
    CpuLevel level;
    Vocabulary vocabulary;
    uint32_t *symbol_ids; /* by byte, or by character below TABLED_CHARACTERS; or PYBPE_NO_ID */
    Joins *joins;         /* NULL if words must not be cut */
    bool drops_nothing;   /* a word's tokens always cover all of it */
    Trie trie;            /* WordPiece and Unigram */
    Bpe bpe;
    Unigram unigram;
} Model;

/* The score of the best path from the start of a word to `end`. */
typedef struct {
    const uint8_t *word, *end;
    double score;
} ScoredPrefix;

/* One a thread; zeroed to start with. */
typedef struct {
    MergeScratch merge;
    Tokens symbols;
    ByteArray string;
    U32Array best_ids;
    ARRAY(uint16_t) best_sizes;
    ARRAY(double) ring, margins;
    Spans fragment_spans;
    Words fragments, uncut; /* of the latest pb_model_cut; `uncut` is empty if it cut nothing */
    ScoredPrefix prefix;

    /* These last for one text. */
    double running_score;
    MergeOptions merge_options;
} ModelScratch;

/* For a ranked spec without merges, points `spec->merges` at the ones that it derives. */
bool pb_model_compile(Context *context, pybpe_spec *spec, CpuLevel level, Model *model);
void pb_model_free(Context *context, Model *model);
void pb_model_scratch_free(Context *context, ModelScratch *scratch);

/* The most tokens that there can be for each byte of a word. */
size_t pb_model_growth(const Model *model);

/* Appends a word's tokens. */
bool pb_model_encode(Context *context, const Model *model, ModelScratch *scratch,
                     const uint8_t *word, size_t size, Tokens *tokens);

/* Does the same, faster, for words to be cached: no places, no dropout, no running score. */
bool pb_model_encode_many(Context *context, const Model *model, ModelScratch *scratch,
                          WordQuery *queries, size_t count, Tokens *tokens);

/* Cuts long words into fragments that, encoded one by one, give the same ids. NULL on failure. */
const Words *pb_model_cut(Context *context, const Model *model, ModelScratch *scratch,
                          const Words *words);

/* As pb_model_encode, for the fragments of the latest pb_model_cut, in their order. */
bool pb_model_encode_fragment(Context *context, const Model *model, ModelScratch *scratch,
                              const uint8_t *fragment, size_t size, Tokens *tokens);

/* Whether any word can be cut between these two characters. */
bool pb_model_seam(const Model *model, uint32_t left, uint32_t right);

/* Whether any word can be cut at both ends of a run of this ASCII character. */
bool pb_model_keeps_apart(const Model *model, uint8_t byte);

/* With carries_score: whether the cached ids of a word of `size` bytes hold after a text that has
 * this score, and if so, the score after them. */
bool pb_unigram_can_reuse(const Model *model, double score, size_t size);
double pb_unigram_score_after(const Model *model, double score, const uint32_t *ids, size_t count);

/* Works out which bytes of the word at start .. end each of its ids covers. False if their
 * strings do not tell. */
ALWAYS_INLINE bool model_find_places(const Model *model, const uint32_t *ids, size_t count,
                                     size_t start, size_t end, Origin *places) {
    if (LIKELY(count == 1 && model->drops_nothing)) {
        *places = (Origin){(uint32_t)start, (uint32_t)end};
        return true;
    }
    const pybpe_spec *spec = model->spec;
    size_t suffix = spec->flags & PYBPE_END_OF_WORD_SYMBOL ? 1 : spec->suffix.size, at = start;
    bool adds_up = true;
    for (size_t i = 0; i < count; i++) {
        size_t next = at + spec_token(spec, ids[i]).size - (i ? spec->prefix.size : 0);
        if (i + 1 == count) next -= suffix;
        adds_up &= next > at && next <= end &&
                   !(spec->token_flags[ids[i]] & (PYBPE_TOKEN_UNKNOWN | PYBPE_TOKEN_BYTE));
        places[i] = (Origin){(uint32_t)at, (uint32_t)next};
        at = next;
    }
    return adds_up && at == end;
}

/* ---- The kinds of model, for model.c --------------------------------------------------------- */

bool pb_bpe_compile(Context *context, pybpe_spec *spec, Model *model);
/* Sets scratch->symbols to the word's symbols before any merge. */
bool pb_bpe_symbols(Context *context, const Model *model, ModelScratch *scratch,
                    const uint8_t *word, size_t size, bool with_places);
bool pb_bpe_encode(Context *context, const Model *model, ModelScratch *scratch, const uint8_t *word,
                   size_t size, Tokens *tokens);
bool pb_bpe_encode_many(Context *context, const Model *model, ModelScratch *scratch,
                        WordQuery *queries, size_t count, Tokens *tokens);

bool pb_wordpiece_compile(Context *context, Model *model);
bool pb_wordpiece_encode(Context *context, const Model *model, const uint8_t *word, size_t size,
                         Tokens *tokens);

bool pb_unigram_compile(Context *context, Model *model);
bool pb_unigram_encode(Context *context, const Model *model, ModelScratch *scratch, TextView word,
                       Tokens *tokens);
bool pb_unigram_encode_many(Context *context, const Model *model, ModelScratch *scratch,
                            WordQuery *queries, size_t count, Tokens *tokens);
/* Encodes a fragment from the score of the part of `word` before it. */
bool pb_unigram_encode_rest(Context *context, const Model *model, ModelScratch *scratch,
                            const uint8_t *word, TextView fragment, Tokens *tokens);

/* Whether a fragment's ids can depend on the part of its word before it, as in tokenizers' Unigram.
 * That part's score is bounded by cutting no word of over LONGEST_CUT_UNIGRAM bytes. */
static inline bool scores_by_word(const Model *model) {
    return model->spec->model == PYBPE_MODEL_UNIGRAM && !(model->spec->flags & PYBPE_RUNNING_SCORE);
}

enum { LONGEST_CUT_UNIGRAM = 1 << 20 };

/* As an id on a path: a character that has no token. */
#define UNIGRAM_UNKNOWN (UINT32_MAX - 1)
/* Appends the tokens of a path, which has each token's id and size at the byte where it starts. */
bool pb_unigram_push_path(Context *context, const Model *model, const uint32_t *ids,
                          const uint16_t *sizes, const uint8_t *word, size_t size, Tokens *tokens);

/* The token of a word that PYBPE_IGNORE_MERGES keeps from being merged, or PYBPE_NO_ID. */
static inline uint32_t bpe_shortcut(const Model *model, const uint8_t *word, size_t size) {
    if (LIKELY(!model->bpe.shortcuts) || size > PYBPE_MAX_TOKEN_BYTES) return PYBPE_NO_ID;
    uint32_t id = pb_vocabulary_find(&model->vocabulary, word, size);
    return id != PYBPE_NO_ID && model->bpe.shortcuts[id] ? id : PYBPE_NO_ID;
}
