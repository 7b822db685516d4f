#include "train/ranking.h"

static int compare_symbols(const Ranking *ranking, uint32_t a, uint32_t b) {
    const Symbol *symbols = ranking->sequence->symbols.items;
    return compare_bytes(token_at(ranking->lexicon, symbols[a].id),
                         token_at(ranking->lexicon, symbols[b].id));
}

NEVER_INLINE bool sorts_later(const Ranking *ranking, PairKey a, PairKey b) {
    int order = compare_symbols(ranking, left_of(a), left_of(b));
    return (order ? order : compare_symbols(ranking, right_of(a), right_of(b))) > 0;
}

ALWAYS_INLINE bool beats(const Ranking *ranking, Candidate a, Candidate b) {
    if (UNLIKELY(ranking->flags & PYBPE_TIES_TO_LAST) && a.score == b.score)
        return sorts_later(ranking, a.key, b.key);
    return ((__uint128_t)a.score << 64 | ~a.key) > ((__uint128_t)b.score << 64 | ~b.key);
}

static void sift_up(Ranking *ranking, size_t hole, Candidate candidate) {
    Candidate *heap = ranking->heap.items;
    for (; hole && beats(ranking, candidate, heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = candidate;
}

/* The hole sinks all the way before it is filled, which needs no branch that is hard to predict. */
static void replace_top(Ranking *ranking, Candidate candidate) {
    Candidate *heap = ranking->heap.items;
    size_t hole = 0, count = ranking->heap.count;
    for (size_t child = 1; child < count; hole = child, child = 2 * child + 1) {
        child += child + 1 < count && beats(ranking, heap[child + 1], heap[child]);
        heap[hole] = heap[child];
    }
    sift_up(ranking, hole, candidate);
}

static void pop(Ranking *ranking) {
    replace_top(ranking, ranking->heap.items[--ranking->heap.count]);
}

bool pb_ranking_put(Context *context, Ranking *ranking, Candidate candidate) {
    TRY(RESERVE(context, ranking->heap, 1));
    sift_up(ranking, ranking->heap.count++, candidate);
    return true;
}

/* 0 for a pair that may not be merged. Positive doubles are in the same order as their bits. */
static uint64_t score_of(const Ranking *ranking, PairKey key) {
    uint64_t count = find_pair(ranking->pairs, key)->count;
    if (count < ranking->pairs->min_count) return 0;
    if (!(ranking->flags & PYBPE_BY_LIKELIHOOD)) return count;
    const uint64_t *counts = ranking->symbol_counts.items;
    double score = (double)count / ((double)counts[left_of(key)] * (double)counts[right_of(key)]);
    return load64(&score);
}

static bool rank(Context *context, Ranking *ranking, PairKey key) {
    Candidate candidate = {score_of(ranking, key), key};
    return !candidate.score || pb_ranking_put(context, ranking, candidate);
}

static bool rank_fresh_pairs(Context *context, Ranking *ranking) {
    U64Array *fresh = &ranking->pairs->fresh;
    for (size_t i = 0; i < fresh->count; i++) {
        PairKey key = fresh->items[i];
        TRY(keep_going_at(context, i + 1) && rank(context, ranking, key));
        if (ranking->flags & PYBPE_BY_LIKELIHOOD)
            TRY(PUSH(context, ranking->partners.items[left_of(key)], key) &&
                PUSH(context, ranking->partners.items[right_of(key)], key));
    }
    fresh->count = 0;
    return true;
}

static bool add_symbol(Context *context, Ranking *ranking, uint64_t count) {
    return PUSH(context, ranking->symbol_counts, count) &&
           PUSH(context, ranking->partners, (U64Array){0});
}

bool pb_ranking_start(Context *context, Ranking *ranking) {
    const Sequence *sequence = ranking->sequence;
    if (ranking->flags & PYBPE_BY_LIKELIHOOD) {
        for (size_t i = 0; i < sequence->symbols.count; i++) TRY(add_symbol(context, ranking, 0));
        for (uint32_t at = 0; at < sequence->cells.count; at++) {
            TRY(keep_going_at(context, at));
            ranking->symbol_counts.items[symbol_at(sequence, at)] += weight_at(sequence, at);
        }
    }
    return rank_fresh_pairs(context, ranking);
}

void pb_ranking_free(Context *context, Ranking *ranking) {
    for (size_t i = 0; i < ranking->partners.count; i++)
        RELEASE(context, ranking->partners.items[i]);
    RELEASE(context, ranking->partners);
    RELEASE(context, ranking->symbol_counts);
    RELEASE(context, ranking->heap);
}

bool pb_ranking_take(Context *context, Ranking *ranking, Candidate *best) {
    PairIndex *pairs = ranking->pairs;
    for (size_t step = 1;; step++) {
        TRY(keep_going_at(context, step));
        *best = ranking->heap.count ? ranking->heap.items[0] : (Candidate){0};
        if (best->score < pairs->floor && pairs->floor > pairs->min_count) {
            TRY(pb_index_lower_floor(context, pairs, ranking->sequence) &&
                rank_fresh_pairs(context, ranking));
            continue;
        }
        if (!best->key) return true;
        uint64_t score = score_of(ranking, best->key);
        if (score && score != best->score) {
            replace_top(ranking, (Candidate){score, best->key});
            continue;
        }
        pop(ranking);
        if (score) return true;
    }
}

/* A symbol that has become rarer makes its other pairs likelier, so they need new entries. */
static bool raise_partners(Context *context, Ranking *ranking, uint32_t symbol) {
    U64Array *keys = ranking->partners.items + symbol;
    size_t kept = 0;
    for (size_t i = 0; i < keys->count; i++) {
        Candidate candidate = {score_of(ranking, keys->items[i]), keys->items[i]};
        if (!candidate.score) continue;
        keys->items[kept++] = candidate.key;
        TRY(pb_ranking_put(context, ranking, candidate));
    }
    keys->count = kept;
    return true;
}

static bool rebuild_heap(Context *context, Ranking *ranking) {
    const PairIndex *pairs = ranking->pairs;
    ranking->heap.count = 0;
    for (size_t i = 0; i < pairs->slot_count; i++)
        TRY(keep_going_at(context, i) &&
            (!pairs->slots[i].count || rank(context, ranking, pairs->slots[i].key)));
    return true;
}

bool pb_ranking_merged(Context *context, Ranking *ranking, PairKey key, uint64_t replaced) {
    if (ranking->flags & PYBPE_BY_LIKELIHOOD) {
        TRY(add_symbol(context, ranking, replaced));
        ranking->symbol_counts.items[left_of(key)] -= replaced;
        ranking->symbol_counts.items[right_of(key)] -= replaced;
        TRY(raise_partners(context, ranking, left_of(key)) &&
            raise_partners(context, ranking, right_of(key)));
    }
    return rank_fresh_pairs(context, ranking) &&
           (ranking->heap.count <= 2 * ranking->pairs->slot_count ||
            rebuild_heap(context, ranking));
}
