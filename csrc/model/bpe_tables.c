/* Compiling BPE: symbols, the pair table, shortcuts and joins. */
#include "model/bpe_tables.h"

enum { PREFETCH_DISTANCE = 16 };

static void note_symbols(Model *model) {
    const pybpe_spec *spec = model->spec;
    Bpe *bpe = &model->bpe;
    bool has_all_bytes = spec->flags & PYBPE_BYTE_LEVEL;
    for (size_t byte = 0; has_all_bytes && byte < 256; byte++)
        has_all_bytes = model->symbol_ids[byte] != PYBPE_NO_ID;
    bool ends_words = spec->flags & PYBPE_END_OF_WORD_SYMBOL;
    bpe->has_affixes = spec->prefix.size > 0 || (spec->suffix.size > 0 && !ends_words);
    bpe->plain_bytes = has_all_bytes && !bpe->has_affixes && !ends_words;
    bpe->plain_characters = !(spec->flags & PYBPE_BYTE_LEVEL) && !bpe->has_affixes && !ends_words;
    model->drops_nothing |= bpe->plain_bytes;
}

bool pb_pairs_reset(Context *context, Model *model, size_t merge_count) {
    PairTable *pairs = &model->bpe.pairs;
    size_t bucket_count = merge_count * 3 / 4 + 1;
    pb_free_table(context, pairs->buckets);
    pb_free(context, pairs->merged);
    pb_free(context, pairs->ranks);
    pb_free(context, pairs->byte_pairs);
    *pairs = (PairTable){.bucket_count = bucket_count,
                         .multiplier = pb_hash_seed().low | 1,
                         .none = (uint32_t)merge_count};
    TRY(pairs->buckets = pb_allocate_table(context, bucket_count, sizeof(Bucket), 0xFF));
    TRY(pairs->merged = pb_allocate(context, merge_count, sizeof(uint32_t)));
    if (!model->bpe.plain_bytes) return true;
    TRY(pairs->byte_pairs = pb_allocate(context, 256 * 256, sizeof(uint32_t)));
    for (size_t i = 0; i < 256 * 256; i++) pairs->byte_pairs[i] = pairs->none;
    return true;
}

void pb_pairs_add(Model *model, pybpe_merge pair, uint32_t index) {
    PairTable *pairs = &model->bpe.pairs;
    pair_insert(pairs, pair, index);
    pybpe_bytes token = spec_token(model->spec, pairs->merged[index]);
    const uint8_t *bytes = (const uint8_t *)token.data;
    if (pairs->byte_pairs && token.size == 2 && model->symbol_ids[bytes[0]] == pair.left &&
        model->symbol_ids[bytes[1]] == pair.right)
        pairs->byte_pairs[bytes[0] | bytes[1] << 8] = index;
}

bool pb_pairs_note_order(Context *context, Model *model) {
    const double *scores = model->spec->flags & PYBPE_RANKED ? model->spec->scores : NULL;
    PairTable *pairs = &model->bpe.pairs;
    bool counts_on = pairs->none > 0;
    for (uint32_t index = 1; counts_on && index < pairs->none; index++)
        counts_on = pairs->merged[index] == pairs->merged[0] + index;
    if (counts_on) pairs->first_merged = pairs->merged[0];
    for (uint32_t index = 1; scores && index < pairs->none; index++) {
        if (scores[pairs->merged[index]] != scores[pairs->merged[index - 1]]) continue;
        if (!pairs->ranks) {
            TRY(pairs->ranks = pb_allocate(context, pairs->none + 1, sizeof(uint32_t)));
            for (uint32_t i = 0; i <= pairs->none; i++) pairs->ranks[i] = i;
        }
        pairs->ranks[index] = pairs->ranks[index - 1];
    }
    return true;
}

static bool is_made_of(const Model *model, uint32_t id, pybpe_bytes left, pybpe_bytes right) {
    if (id >= model->spec->token_count || !model->vocabulary.usable[id]) return false;
    pybpe_bytes token = spec_token(model->spec, id);
    return token.size == left.size + right.size && left.size > 0 && right.size > 0 &&
           bytes_start_with(token, left) &&
           memcmp(token.data + left.size, right.data, right.size) == 0;
}

/* Most vocabularies number their tokens in the order of the merges. So a merge usually makes the
 * token after `previous` or, in a file converted from SentencePiece, that same token again. */
static bool find_merged(Context *context, const Model *model, size_t index, uint32_t previous,
                        ByteArray *string, uint32_t *merged) {
    const pybpe_spec *spec = model->spec;
    pybpe_merge pair = spec->merges[index];
    pybpe_bytes left = spec_token(spec, pair.left), right = spec_token(spec, pair.right);
    if (spec->prefix.size > 0 && bytes_start_with(right, spec->prefix)) {
        right.data += spec->prefix.size;
        right.size -= spec->prefix.size;
    }
    for (*merged = previous; *merged <= previous + 1; ++*merged)
        if (is_made_of(model, *merged, left, right)) return true;
    string->count = 0;
    TRY(APPEND(context, *string, left.data, left.size) &&
        APPEND(context, *string, right.data, right.size));
    bool has_both = left.size > 0 && spec_token(spec, pair.right).size > 0;
    *merged = has_both ? pb_vocabulary_find(&model->vocabulary, string->items, string->count)
                       : PYBPE_NO_ID;
    if (*merged != PYBPE_NO_ID) return true;
    return pb_fail(context, PYBPE_INVALID_DATA,
                   "merge %zu joins tokens %u and %u, but the result is not in the vocabulary",
                   index, (unsigned)pair.left, (unsigned)pair.right);
}

static bool table_merges(Context *context, Model *model, ModelScratch *scratch) {
    const pybpe_spec *spec = model->spec;
    PairTable *pairs = &model->bpe.pairs;
    TRY(pb_pairs_reset(context, model, spec->merge_count));
    for (uint32_t index = 0; index < spec->merge_count; index++) {
        pybpe_merge ahead = spec->merges[MIN(index + PREFETCH_DISTANCE, spec->merge_count - 1)];
        __builtin_prefetch(&pairs->buckets[pair_home(pairs, pair_key(ahead.left, ahead.right))]);
        uint32_t previous = index > 0 ? pairs->merged[index - 1] : 0;
        TRY(find_merged(context, model, index, previous, &scratch->string, &pairs->merged[index]));
        if (model->vocabulary.usable[pairs->merged[index]])
            pb_pairs_add(model, spec->merges[index], index);
    }
    return pb_pairs_note_order(context, model);
}

/* In a ranked spec every merge is one that happens. In any other, only trying tells. */
static bool find_shortcuts(Context *context, Model *model, ModelScratch *scratch,
                           TokenSplits *splits, bool *shortcuts) {
    const pybpe_spec *spec = model->spec;
    const Bpe *bpe = &model->bpe;
    memcpy(shortcuts, model->vocabulary.usable, spec->token_count * sizeof(bool));
    if (spec->flags & PYBPE_RANKED && bpe->plain_bytes) {
        for (size_t byte = 0; byte < 256; byte++) shortcuts[model->symbol_ids[byte]] = false;
        for (size_t index = 0; index < spec->merge_count; index++)
            shortcuts[bpe->pairs.merged[index]] = false;
        return true;
    }
    for (uint32_t first = 0; first < spec->token_count; first += TOKENS_AT_ONCE) {
        splits->count = MIN(TOKENS_AT_ONCE, spec->token_count - first);
        for (uint32_t i = 0; i < splits->count; i++) splits->ids[i] = first + i;
        TRY(pb_encode_tokens(context, model, scratch, splits));
        for (uint32_t i = 0; i < splits->count; i++) {
            const WordQuery *query = &splits->queries[i];
            if (query->count == 1 && splits->tokens.ids.items[query->first] == first + i)
                shortcuts[first + i] = false;
        }
    }
    return true;
}

static bool table_shortcuts(Context *context, Model *model, ModelScratch *scratch,
                            TokenSplits *splits) {
    size_t count = model->spec->token_count;
    bool *shortcuts = pb_allocate(context, count, sizeof(bool));
    bool succeeded = shortcuts && find_shortcuts(context, model, scratch, splits, shortcuts);
    if (succeeded && memchr(shortcuts, true, count)) model->bpe.shortcuts = shortcuts;
    else pb_free(context, shortcuts);
    return succeeded;
}

/* Words can be cut only if every symbol's string is just its text, wherever it stands. */
static bool can_cut_words(const Model *model) {
    const pybpe_spec *spec = model->spec;
    if (model->bpe.has_affixes || spec->flags & PYBPE_END_OF_WORD_SYMBOL) return false;
    for (size_t index = 0; index < spec->merge_count; index++) {
        pybpe_merge pair = spec->merges[index];
        if ((spec->token_flags[pair.left] | spec->token_flags[pair.right]) &
            (PYBPE_TOKEN_BYTE | PYBPE_TOKEN_UNKNOWN))
            return false;
    }
    return spec->merge_count > 0 || spec->flags & PYBPE_CHARACTERS_ONLY;
}

static bool table_joins(Context *context, Model *model) {
    const pybpe_spec *spec = model->spec;
    TRY(model->joins = pb_joins_new(context));
    Joins *joins = model->joins;
    for (const pybpe_merge *pair = spec->merges; pair < spec->merges + spec->merge_count; pair++)
        pb_joins_add(joins, spec_token(spec, pair->left), spec_token(spec, pair->right));
    /* A byte without a token is dropped, after which its neighbours may merge. */
    for (size_t byte = 0; spec->flags & PYBPE_BYTE_LEVEL && byte < 256; byte++)
        if (model->symbol_ids[byte] == PYBPE_NO_ID) pb_joins_add_byte(joins, (uint8_t)byte);
    return true;
}

static bool compile(Context *context, pybpe_spec *spec, Model *model, ModelScratch *scratch,
                    TokenSplits *splits) {
    note_symbols(model);
    if (spec->flags & PYBPE_RANKED && spec->merge_count == 0 &&
        !(spec->flags & PYBPE_CHARACTERS_ONLY))
        TRY(pb_derive_merges(context, spec, model, scratch, splits));
    Bpe *bpe = &model->bpe;
    /* Deriving leaves a table that is right, unless some token turned out to have no merge. */
    if (!bpe->derived_merges || bpe->pairs.none != spec->merge_count)
        TRY(table_merges(context, model, scratch));
    if (bpe->plain_bytes && !bpe->pairs.ranks) {
        TRY(bpe->folding = pb_allocate(context, 1, sizeof(Folding)));
        pb_folding_compile(spec, &bpe->pairs, model->symbol_ids, bpe->folding);
    }
    if (spec->flags & PYBPE_IGNORE_MERGES) TRY(table_shortcuts(context, model, scratch, splits));
    return !can_cut_words(model) || table_joins(context, model);
}

bool pb_bpe_compile(Context *context, pybpe_spec *spec, Model *model) {
    struct {
        ModelScratch scratch;
        TokenSplits splits;
    } *work = pb_allocate_zeroed(context, 1, sizeof *work);
    TRY(work);
    bool succeeded = compile(context, spec, model, &work->scratch, &work->splits);
    pb_model_scratch_free(context, &work->scratch);
    tokens_free(context, &work->splits.tokens);
    pb_free(context, work);
    return succeeded;
}
