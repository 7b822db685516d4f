#include "train/ranking.h"

#include "base/heap.h"
#include "text/utf8.h"

static int compare_printed(pybpe_bytes a, pybpe_bytes b) {
    for (size_t at = 0; at < MIN(a.size, b.size); at++)
        if (a.data[at] != b.data[at])
            return (int)printable_of_byte((uint8_t)a.data[at]) -
                   (int)printable_of_byte((uint8_t)b.data[at]);
    return (a.size > b.size) - (a.size < b.size);
}

static int compare_symbols(const Ranking *ranking, uint32_t a, uint32_t b) {
    const Lexicon *lexicon = ranking->lexicon;
    const SymbolInfo *symbols = ranking->sequence->symbols.items;
    pybpe_bytes first = token_at(lexicon, symbols[a].id), second = token_at(lexicon, symbols[b].id);
    bool is_printed =
        ranking->flags & IN_PRINTED_ORDER && lexicon->pipeline->flags & PYBPE_BYTE_LEVEL;
    return is_printed ? compare_printed(first, second) : compare_bytes(first, second);
}

NEVER_INLINE bool sorts_later(const Ranking *ranking, PairKey a, PairKey b) {
    int order = compare_symbols(ranking, left_of(a), left_of(b));
    return (order ? order : compare_symbols(ranking, right_of(a), right_of(b))) > 0;
}

ALWAYS_INLINE bool beats(Candidate a, Candidate b) {
    if (UNLIKELY(a.by_strings) && a.score == b.score)
        return sorts_later(a.by_strings, a.key, b.key);
    return ((__uint128_t)a.score << 64 | ~a.key) > ((__uint128_t)b.score << 64 | ~b.key);
}

DEFINE_HEAP(candidates, Candidate, beats)

bool pb_ranking_put(Context *context, Ranking *ranking, Candidate candidate) {
    TRY(PUSH(context, ranking->heap, candidate));
    candidates_sift_up(ranking->heap.items, ranking->heap.count - 1);
    return true;
}

/* 0 for a pair that may not be merged. Positive doubles are in the same order as their bits. */
static inline uint64_t score_of(const Ranking *ranking, const Pair *pair) {
    if (pair->count < ranking->pairs->min_count) return 0;
    if (!(ranking->flags & PYBPE_BY_LIKELIHOOD)) return pair->count;
    const uint64_t *counts = ranking->symbol_counts.items;
    double apart = (double)counts[left_of(pair->key)] * (double)counts[right_of(pair->key)];
    double score = (double)pair->count / apart;
    return load64(&score);
}

static uint64_t half_of(const Ranking *ranking, uint64_t score) {
    const uint64_t exponent_step = UINT64_C(1) << 52;
    return ranking->flags & PYBPE_BY_LIKELIHOOD ? score - MIN(score, exponent_step) : score / 2;
}

static inline bool rank(Context *context, Ranking *ranking, PairKey key, uint64_t score) {
    const Ranking *by_strings = ranking->flags & PYBPE_TIES_TO_LAST ? ranking : NULL;
    return score < ranking->bar ||
           pb_ranking_put(context, ranking, (Candidate){score, key, by_strings});
}

static inline uint64_t score_by_key(const Ranking *ranking, PairKey key) {
    return score_of(ranking, find_pair(ranking->pairs, key));
}

/* Ranks the pairs that score less than `end`, and notes the best score among them. */
static bool rank_table(Context *context, Ranking *ranking, uint64_t end, uint64_t *best) {
    const PairIndex *pairs = ranking->pairs;
    *best = 0;
    enum { SLOTS_AT_ONCE = 1 << 10 };
    ASSERT(pairs->slot_count % SLOTS_AT_ONCE == 0);
    for (size_t first = 0; first < pairs->slot_count; first += SLOTS_AT_ONCE) {
        for (size_t i = first; i < first + SLOTS_AT_ONCE; i++) {
            uint64_t score = score_of(ranking, pairs->slots + i);
            score = score < end ? score : 0;
            *best = MAX(*best, score);
            TRY(rank(context, ranking, pairs->slots[i].key, score));
        }
        TRY(keep_going(context, SLOTS_AT_ONCE));
    }
    return true;
}

static bool rank_fresh_pairs(Context *context, Ranking *ranking) {
    U64Array *fresh = &ranking->pairs->fresh;
    for (size_t i = 0; i < fresh->count; i++) {
        PairKey key = fresh->items[i];
        TRY(keep_going(context, 1) && rank(context, ranking, key, score_by_key(ranking, key)));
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
    ranking->bar = UINT64_MAX;
    if (ranking->flags & PYBPE_BY_LIKELIHOOD) {
        for (size_t i = 0; i < sequence->symbols.count; i++) TRY(add_symbol(context, ranking, 0));
        for (uint32_t at = 0; at < sequence->cells.count; at++) {
            TRY(keep_going(context, 1));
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

/* The bar never goes below the floor, under which the table lacks the parked pairs. */
static bool lower_bar(Context *context, Ranking *ranking) {
    PairIndex *pairs = ranking->pairs;
    uint64_t end = ranking->bar, best;
    if (end <= pairs->floor) {
        TRY(pb_index_lower_floor(context, pairs, ranking->sequence));
        pairs->fresh.count = 0;
    }
    ranking->bar = MAX(half_of(ranking, end), pairs->floor);
    TRY(rank_table(context, ranking, end, &best));
    if (best < ranking->bar) ranking->bar = MAX(best + 1, pairs->floor);
    return true;
}

bool pb_ranking_take(Context *context, Ranking *ranking, Candidate *best) {
    for (;;) {
        TRY(keep_going(context, 1));
        while (!ranking->heap.count && ranking->bar > ranking->pairs->min_count)
            TRY(lower_bar(context, ranking));
        *best = (Candidate){0};
        if (!ranking->heap.count) return true;
        *best = candidates_pop(ranking->heap.items, &ranking->heap.count);
        uint64_t score = score_by_key(ranking, best->key);
        if (score == best->score) return true;
        /* A score that rose has a newer entry already. */
        if (score < best->score) TRY(rank(context, ranking, best->key, score));
    }
}

/* A symbol that has become rarer makes its other pairs likelier, so they need new entries. */
static bool raise_partners(Context *context, Ranking *ranking, uint32_t symbol) {
    U64Array *keys = ranking->partners.items + symbol;
    size_t kept = 0;
    for (size_t i = 0; i < keys->count; i++) {
        uint64_t score = score_by_key(ranking, keys->items[i]);
        TRY(rank(context, ranking, keys->items[i], score));
        if (score) keys->items[kept++] = keys->items[i];
    }
    keys->count = kept;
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
    TRY(rank_fresh_pairs(context, ranking));
    if (ranking->heap.count <= ranking->pairs->slot_count) return true;
    ranking->heap.count = 0; /* most of it is entries that newer ones have replaced */
    return rank_table(context, ranking, UINT64_MAX, &(uint64_t){0});
}
