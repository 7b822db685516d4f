#include "model/model.h"

static bool table_symbols(Context *context, Model *model) {
    const pybpe_spec *spec = model->spec;
    bool byte_level = spec->flags & PYBPE_BYTE_LEVEL;
    size_t count = byte_level ? 256 : TABLED_CHARACTERS;
    TRY(model->symbol_ids = pb_allocate(context, count, sizeof(uint32_t)));
    memset(model->symbol_ids, 0xFF, count * sizeof(uint32_t));
    for (uint32_t id = 0; id < spec->token_count; id++) {
        pybpe_bytes token = spec_token(spec, id);
        const uint8_t *bytes = (const uint8_t *)token.data;
        if (token.size == 0 || token.size > 3 || !model->vocabulary.usable[id]) continue;
        Character unit = byte_level ? (Character){bytes[0], 1} : utf8_read(bytes, token.size);
        if (unit.size == token.size && unit.code < count) model->symbol_ids[unit.code] = id;
    }
    return true;
}

bool pb_model_compile(Context *context, pybpe_spec *spec, CpuLevel level, Model *model) {
    model->spec = spec;
    model->level = level;
    if (spec->flags & PYBPE_BYTE_LEVEL && spec->model != PYBPE_MODEL_BPE)
        return pb_fail(context, PYBPE_UNSUPPORTED, "only BPE can be byte-level");
    if (spec->flags & PYBPE_RUNNING_SCORE && spec->model != PYBPE_MODEL_UNIGRAM)
        return pb_fail(context, PYBPE_INVALID_DATA, "only Unigram can have a running score");
    TRY(pb_vocabulary_compile(context, spec, &model->vocabulary));
    if (spec->model == PYBPE_MODEL_BPE || spec->model == PYBPE_MODEL_UNIGRAM)
        TRY(table_symbols(context, model));
    model->drops_nothing = spec->model != PYBPE_MODEL_BPE || model->vocabulary.falls_back_always;
    switch (spec->model) {
    case PYBPE_MODEL_BPE: return pb_bpe_compile(context, spec, model);
    case PYBPE_MODEL_WORDPIECE: return pb_wordpiece_compile(context, model);
    case PYBPE_MODEL_UNIGRAM: return pb_unigram_compile(context, model);
    default: return true;
    }
}

void pb_model_free(Context *context, Model *model) {
    pb_vocabulary_free(context, &model->vocabulary);
    pb_trie_free(context, &model->trie);
    pb_free_table(context, model->bpe.pairs.buckets);
    pb_free_table(context, model->joins);
    void *blocks[] = {model->bpe.pairs.merged,     model->bpe.pairs.ranks, model->symbol_ids,
                      model->bpe.pairs.byte_pairs, model->bpe.shortcuts,   model->unigram.scores,
                      model->bpe.derived_merges,   model->bpe.folding};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) pb_free(context, blocks[i]);
}

void pb_model_scratch_free(Context *context, ModelScratch *scratch) {
    pb_merge_scratch_free(context, &scratch->merge);
    tokens_free(context, &scratch->symbols);
    spans_free(context, &scratch->fragment_spans);
    RELEASE(context, scratch->string);
    RELEASE(context, scratch->best_ids);
    RELEASE(context, scratch->best_sizes);
    RELEASE(context, scratch->ring);
    RELEASE(context, scratch->margins);
}

size_t pb_model_growth(const Model *model) {
    const pybpe_spec *spec = model->spec;
    if (spec->model != PYBPE_MODEL_BPE) return 1;
    /* An unknown character falls back to bytes together with its prefix and suffix. */
    size_t affixes = spec->flags & PYBPE_BYTE_FALLBACK ? spec->prefix.size + spec->suffix.size : 0;
    return 1 + affixes + (spec->flags & PYBPE_END_OF_WORD_SYMBOL ? 1 : 0);
}

static bool encode_whole_word(Context *context, const Vocabulary *vocabulary, const uint8_t *word,
                              size_t size, Tokens *tokens) {
    uint32_t id = vocabulary_find_usable(vocabulary, word, size);
    if (id != PYBPE_NO_ID) return tokens_push(context, tokens, id, 0, size);
    return tokens_push_unknown(context, tokens, vocabulary->unknown, 0, size);
}

bool pb_model_encode(Context *context, const Model *model, ModelScratch *scratch,
                     const uint8_t *word, size_t size, Tokens *tokens) {
    switch (model->spec->model) {
    case PYBPE_MODEL_BPE: return pb_bpe_encode(context, model, scratch, word, size, tokens);
    case PYBPE_MODEL_WORDPIECE: return pb_wordpiece_encode(context, model, word, size, tokens);
    case PYBPE_MODEL_UNIGRAM:
        return pb_unigram_encode(context, model, scratch, (TextView){word, size, NULL}, tokens);
    default: return encode_whole_word(context, &model->vocabulary, word, size, tokens);
    }
}

bool pb_model_encode_many(Context *context, const Model *model, ModelScratch *scratch,
                          WordQuery *queries, size_t count, Tokens *tokens) {
    if (model->spec->model == PYBPE_MODEL_BPE)
        return pb_bpe_encode_many(context, model, scratch, queries, count, tokens);
    if (model->spec->model == PYBPE_MODEL_UNIGRAM)
        return pb_unigram_encode_many(context, model, scratch, queries, count, tokens);
    for (WordQuery *query = queries; query < queries + count; query++) {
        query->first = (uint32_t)tokens->ids.count;
        TRY(pb_model_encode(context, model, scratch, query->bytes, query->size, tokens));
        query->count = (uint32_t)tokens->ids.count - query->first;
    }
    return true;
}
