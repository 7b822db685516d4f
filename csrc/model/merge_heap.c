#include "base/heap.h"
#include "model/merge.h"

static bool is_lower(uint64_t a, uint64_t b) { return a < b; }
DEFINE_HEAP(pairs, uint64_t, is_lower)

static bool offer(Context *context, SymbolList *list, uint64_t entry) {
    TRY(PUSH(context, list->heap, entry));
    pairs_sift_up(list->heap.items, list->heap.count - 1);
    return true;
}

/* Looks up the pair that starts at `place`, and offers it if it can merge. */
static bool rank_pair(Context *context, const PairTable *table, SymbolList *list, uint32_t place) {
    Symbol *symbols = list->symbols.items, *left = &symbols[place];
    left->merge = pair_find(table, left->id, symbols[left->next].id);
    return left->merge == table->none ||
           offer(context, list, (uint64_t)pair_rank(table, left->merge) << 32 | place);
}

static bool join(Context *context, const PairTable *table, SymbolList *list, uint32_t place) {
    Symbol *symbols = list->symbols.items, *left = &symbols[place], *right = &symbols[left->next];
    ASSERT(left->merge == pair_find(table, left->id, right->id));
    left->id = pair_result(table, left->merge);
    left->next = right->next;
    symbols[right->next].previous = place;
    right->merge = table->none;
    TRY(rank_pair(context, table, list, place));
    return place == 0 || rank_pair(context, table, list, left->previous);
}

static bool is_dropped(const MergeOptions *options) {
    return options && options->dropout > 0 &&
           (double)(next_random(options->random) >> 11) * 0x1p-53 < options->dropout;
}

bool pb_merge_heap(Context *context, const PairTable *table, SymbolList *list, const uint32_t *ids,
                   size_t count, const MergeOptions *options) {
    TRY(RESET(context, list->symbols, count + 1));
    Symbol *symbols = list->symbols.items;
    for (uint32_t place = 0; place <= count; place++)
        symbols[place] = (Symbol){place < count ? ids[place] : NO_SYMBOL, place - 1, place + 1, 0};
    list->heap.count = list->passed_over.count = 0;
    for (uint32_t place = 0; place < count; place++) {
        TRY(rank_pair(context, table, list, place));
        TRY(keep_going(context, 1));
    }

    while (list->heap.count > 0) {
        TRY(keep_going(context, 1));
        uint64_t entry = pairs_pop(list->heap.items, &list->heap.count);
        uint32_t place = (uint32_t)entry, merge = symbols[place].merge;
        /* Entries are never removed; one whose pair has changed since is skipped here. */
        if (merge == table->none || pair_rank(table, merge) != entry >> 32) continue;
        if (is_dropped(options)) {
            TRY(PUSH(context, list->passed_over, entry));
            continue;
        }
        TRY(join(context, table, list, place));
        while (list->passed_over.count > 0)
            TRY(offer(context, list, list->passed_over.items[--list->passed_over.count]));
        if (options && options->watch)
            TRY(options->watch(context, options->user, list, merge, place));
    }
    return true;
}
