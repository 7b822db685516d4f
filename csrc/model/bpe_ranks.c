/* From ranked tokens to merges.
 *
 * tiktoken and SentencePiece merge any two neighbours that make up a token. But wherever a token
 * gets made, its parts merged just as they would have on their own, so only one way to make it ever
 * occurs: the last step of encoding its own string. That step needs only shorter tokens, so going
 * from short to long finds them all. */
#include <stdlib.h>

#include "model/bpe_tables.h"

typedef struct {
    double score;
    uint32_t id;
} RankedToken;

typedef struct {
    ARRAY(RankedToken) ranked; /* the tokens that may have a merge, best first */
    ARRAY(RankedToken) unsorted;
    U32Array by_size; /* indexes into `ranked` */
    U32Array size_starts;
} Order;

bool pb_encode_tokens(Context *context, const Model *model, ModelScratch *scratch,
                      TokenSplits *splits) {
    for (size_t i = 0; i < splits->count; i++) {
        pybpe_bytes token = spec_token(model->spec, splits->ids[i]);
        splits->queries[i] = (WordQuery){(const uint8_t *)token.data, (uint32_t)token.size, 0, 0};
    }
    tokens_clear(&splits->tokens);
    return pb_bpe_encode_many(context, model, scratch, splits->queries, splits->count,
                              &splits->tokens);
}

static int compare_ranked(const void *first, const void *second) {
    const RankedToken *a = first, *b = second;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->id > b->id) - (a->id < b->id);
}

/* Tokens come in order but for a few, such as Llama's runs of spaces, so only those are sorted. */
static bool sort_ranked(Context *context, Order *order) {
    RankedToken *ranked = order->ranked.items, *end = ranked + order->ranked.count, *in_order = end;
    TRY(RESERVE(context, order->unsorted, 0));
    for (RankedToken *token = end; token > ranked;) {
        token--;
        if (in_order == end || compare_ranked(token, in_order) < 0) *--in_order = *token;
        else TRY(PUSH(context, order->unsorted, *token));
    }
    qsort(order->unsorted.items, order->unsorted.count, sizeof(RankedToken), compare_ranked);
    for (const RankedToken *next_unsorted = order->unsorted.items; ranked < in_order;)
        *ranked++ = in_order < end && compare_ranked(in_order, next_unsorted) < 0
                        ? *in_order++
                        : *next_unsorted++;
    return true;
}

static bool has_several_symbols(const pybpe_spec *spec, pybpe_bytes token) {
    return token.size > 1 && (spec->flags & PYBPE_BYTE_LEVEL ||
                              utf8_read((const uint8_t *)token.data, token.size).size < token.size);
}

static bool rank_tokens(Context *context, const Model *model, Order *order) {
    const pybpe_spec *spec = model->spec;
    TRY(RESERVE(context, order->ranked, spec->token_count));
    for (uint32_t id = 0; id < spec->token_count; id++)
        if (model->vocabulary.usable[id] && has_several_symbols(spec, spec_token(spec, id)))
            order->ranked.items[order->ranked.count++] =
                (RankedToken){spec->scores ? spec->scores[id] : 0, id};
    return !spec->scores || sort_ranked(context, order);
}

/* A counting sort. */
static bool order_by_size(Context *context, const pybpe_spec *spec, Order *order) {
    const RankedToken *ranked = order->ranked.items;
    size_t count = order->ranked.count, largest = 0;
    for (size_t i = 0; i < count; i++) largest = MAX(largest, spec_token(spec, ranked[i].id).size);
    TRY(RESET(context, order->by_size, count) && RESET(context, order->size_starts, largest + 2));
    uint32_t *starts = memset(order->size_starts.items, 0, (largest + 2) * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) starts[spec_token(spec, ranked[i].id).size + 1]++;
    for (size_t size = 1; size <= largest; size++) starts[size] += starts[size - 1];
    for (uint32_t i = 0; i < count; i++)
        order->by_size.items[starts[spec_token(spec, ranked[i].id).size]++] = i;
    return true;
}

static bool check_parts(Context *context, const Model *model, uint32_t id, const uint32_t *parts,
                        size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += model->vocabulary.usable[parts[i]] ? spec_token(model->spec, parts[i]).size : 0;
    return size == spec_token(model->spec, id).size ||
           pb_fail(context, PYBPE_UNSUPPORTED, "token %u holds a %s that has no token of its own",
                   (unsigned)id, model->spec->flags & PYBPE_BYTE_LEVEL ? "byte" : "character");
}

/* Leaves each token's merge at its place in the ranking, or NO_SYMBOL if nothing makes it. */
static bool find_last_steps(Context *context, Model *model, ModelScratch *scratch,
                            TokenSplits *splits, const Order *order, pybpe_merge *merges) {
    const uint32_t *indexes = order->by_size.items, *token_at = model->bpe.pairs.merged;
    for (size_t done = 0; done < order->by_size.count; done += splits->count) {
        size_t size = spec_token(model->spec, token_at[indexes[done]]).size;
        splits->count = MIN(TOKENS_AT_ONCE, order->size_starts.items[size] - done);
        for (size_t i = 0; i < splits->count; i++) splits->ids[i] = token_at[indexes[done + i]];
        TRY(pb_encode_tokens(context, model, scratch, splits));
        for (size_t i = 0; i < splits->count; i++) {
            const WordQuery *query = &splits->queries[i];
            const uint32_t *parts = splits->tokens.ids.items + query->first;
            uint32_t index = indexes[done + i];
            TRY(model->bpe.plain_bytes ||
                check_parts(context, model, token_at[index], parts, query->count));
            merges[index] =
                query->count == 2 ? (pybpe_merge){parts[0], parts[1]} : (pybpe_merge){NO_SYMBOL, 0};
            if (query->count == 2) pb_pairs_add(model, merges[index], index);
        }
    }
    return true;
}

static bool derive(Context *context, pybpe_spec *spec, Model *model, ModelScratch *scratch,
                   TokenSplits *splits, Order *order) {
    Bpe *bpe = &model->bpe;
    if (bpe->has_affixes || spec->flags & PYBPE_END_OF_WORD_SYMBOL)
        return pb_fail(context, PYBPE_UNSUPPORTED, "ranked tokens cannot have a prefix or suffix");
    TRY(rank_tokens(context, model, order) && order_by_size(context, spec, order));
    size_t count = order->ranked.count;
    TRY(pb_pairs_reset(context, model, count));
    for (size_t index = 0; index < count; index++)
        bpe->pairs.merged[index] = order->ranked.items[index].id;
    TRY(pb_pairs_note_order(context, model));

    TRY(bpe->derived_merges = pb_allocate(context, count, sizeof(pybpe_merge)));
    pybpe_merge *merges = bpe->derived_merges;
    TRY(find_last_steps(context, model, scratch, splits, order, merges));
    spec->merges = merges;
    for (size_t index = 0; index < count; index++)
        if (merges[index].left != NO_SYMBOL) merges[spec->merge_count++] = merges[index];
    return true;
}

bool pb_derive_merges(Context *context, pybpe_spec *spec, Model *model, ModelScratch *scratch,
                      TokenSplits *splits) {
    Order order = {0};
    bool succeeded = derive(context, spec, model, scratch, splits, &order);
    RELEASE(context, order.ranked);
    RELEASE(context, order.unsorted);
    RELEASE(context, order.by_size);
    RELEASE(context, order.size_starts);
    return succeeded;
}
