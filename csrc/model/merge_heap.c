#include "base/heap.h"
#include "model/merge.h"

enum { STEPS_BETWEEN_CHECKS = 1 << 16 };

static bool is_lower(uint64_t a, uint64_t b) { return a < b; }
DEFINE_HEAP(pairs, uint64_t, is_lower)

static bool offer(Context *context, SymbolChain *chain, uint64_t entry) {
    TRY(PUSH(context, chain->heap, entry));
    pairs_sift_up(chain->heap.items, chain->heap.count - 1);
    return true;
}

/* Looks up the pair that starts at `place`, and offers it if it can merge. */
static bool rank_pair(Context *context, const PairTable *table, SymbolChain *chain,
                      uint32_t place) {
    Symbol *symbols = chain->symbols.items, *left = &symbols[place];
    left->merge = pair_find(table, left->id, symbols[left->next].id);
    return left->merge == table->none ||
           offer(context, chain, (uint64_t)pair_rank(table, left->merge) << 32 | place);
}

static bool join(Context *context, const PairTable *table, SymbolChain *chain, uint32_t place) {
    Symbol *symbols = chain->symbols.items, *left = &symbols[place], *right = &symbols[left->next];
    left->id = pair_result(table, left->merge);
    left->next = right->next;
    symbols[right->next].previous = place;
    right->merge = table->none;
    TRY(rank_pair(context, table, chain, place));
    return place == 0 || rank_pair(context, table, chain, left->previous);
}

static bool is_dropped(const MergeOptions *options) {
    return options && options->dropout > 0 &&
           (double)(next_random(options->random) >> 11) * 0x1p-53 < options->dropout;
}

bool pb_merge_chain(Context *context, const PairTable *table, SymbolChain *chain,
                    const uint32_t *ids, size_t count, const MergeOptions *options) {
    TRY(RESET(context, chain->symbols, count + 1));
    Symbol *symbols = chain->symbols.items;
    for (uint32_t place = 0; place <= count; place++)
        symbols[place] = (Symbol){place < count ? ids[place] : NO_SYMBOL, place - 1, place + 1, 0};
    chain->heap.count = chain->passed_over.count = 0;
    for (uint32_t place = 0; place < count; place++) {
        TRY(rank_pair(context, table, chain, place));
        TRY((place + 1) % STEPS_BETWEEN_CHECKS || pb_keep_going(context));
    }

    for (size_t step = 1; chain->heap.count > 0; step++) {
        TRY(step % STEPS_BETWEEN_CHECKS || pb_keep_going(context));
        uint64_t entry = pairs_pop(chain->heap.items, &chain->heap.count);
        uint32_t place = (uint32_t)entry, merge = symbols[place].merge;
        /* Entries are never removed; one whose pair has changed since is skipped here. */
        if (merge == table->none || pair_rank(table, merge) != entry >> 32) continue;
        if (is_dropped(options)) {
            TRY(PUSH(context, chain->passed_over, entry));
            continue;
        }
        TRY(join(context, table, chain, place));
        while (chain->passed_over.count > 0)
            TRY(offer(context, chain, chain->passed_over.items[--chain->passed_over.count]));
        if (options && options->watch)
            TRY(options->watch(context, options->user, chain, merge, place));
    }
    return true;
}
