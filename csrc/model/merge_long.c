/* A list of tokens is a word's encoding exactly if every two neighbours, merged on their own, come
 * out as those two. Neighbours in any window's encoding have that property. So windows can be
 * encoded apart and spliced at a token that both have in the same place:
 *
 *   so far   [ab][cd][ef][g]
 *   window       [cd][efg][hi][j]
 *   spliced  [ab][cd][efg][hi][j]
 *
 * This takes linear time and little memory. Should splices keep failing, the heap takes the word.
 */
#include "model/merge.h"

enum { FIRST_MARGIN = 4, WORK_PER_SYMBOL = 8 };

static bool is_same_window(const LongWord *word, size_t first, size_t second, size_t count) {
    size_t width = word->byte_ids ? 1 : sizeof(uint32_t);
    const char *items = word->items;
    return memcmp(items + first * width, items + second * width, count * width) == 0;
}

static bool encode_window(Context *context, const PairTable *table, CpuLevel level,
                          MergeScratch *scratch, const LongWord *word, size_t start, size_t count) {
    Merged *window = &scratch->window;
    TRY(RESET(context, window->ids, count) && RESET(context, window->widths, count));
    Lane *lane = &scratch->window_lane;
    bool fits_lane = count <= LANE_SYMBOLS;
    const uint8_t *bytes = word->byte_ids ? (const uint8_t *)word->items + start : NULL;
    uint32_t *symbols = fits_lane ? lane->ids : window->ids.items;
    for (size_t i = 0; i < count; i++)
        symbols[i] = bytes ? word->byte_ids[bytes[i]] : ((const uint32_t *)word->items)[start + i];
    if (fits_lane) {
        lane->count = (uint32_t)count;
        lane->bytes = bytes;
        pb_merge_lanes(table, level, lane, 1);
    } else {
        TRY(pb_merge_heap(context, table, &scratch->list, symbols, count, NULL));
    }
    const Symbol *list = scratch->list.symbols.items;
    size_t found = 0;
    for (size_t place = 0, next; place < count; place = next, found++) {
        next = fits_lane ? MIN(lane->next[place], count) : list[place].next;
        window->ids.items[found] = fits_lane ? lane->ids[place] : list[place].id;
        window->widths.items[found] = (uint16_t)(next - place);
    }
    window->ids.count = window->widths.count = found;
    return true;
}

bool pb_merge_long(Context *context, const PairTable *table, CpuLevel level, MergeScratch *scratch,
                   const LongWord *word, U32Array *ids) {
    size_t count = word->count;
    const Merged *window = &scratch->window;
    size_t first = ids->count, margin = FIRST_MARGIN, work = 0, last_start = 0, last_size = 0;
    scratch->widths.count = 0;
    for (size_t end = 0; end < count;) {
        ASSERT(ids->count == first + scratch->widths.count);
        TRY(keep_going(context, LANE_SYMBOLS));
        /* The last tokens may change with what follows, so splice at one before the margin. */
        size_t kept = scratch->widths.count, start = end;
        while (kept > 0 && end - start < margin) start -= scratch->widths.items[--kept];
        if (kept > 0) start -= scratch->widths.items[--kept];
        size_t size = MAX(LANE_SYMBOLS, power_of_two_at_least(2 * (end - start)));
        if (work > WORK_PER_SYMBOL * count) {
            kept = start = 0;
            size = count;
        }
        size = MIN(size, count - start);

        if (size != last_size || !is_same_window(word, start, last_start, size))
            TRY(encode_window(context, table, level, scratch, word, start, size));
        last_start = start;
        last_size = size;
        work += size;

        if (start > 0 && (window->ids.items[0] != ids->items[first + kept] ||
                          window->widths.items[0] != scratch->widths.items[kept])) {
            margin *= 2;
            continue;
        }
        ids->count = first + kept;
        scratch->widths.count = kept;
        TRY(APPEND(context, *ids, window->ids.items, window->ids.count));
        TRY(APPEND(context, scratch->widths, window->widths.items, window->widths.count));
        end = start + size;
        margin = FIRST_MARGIN;
    }
    return true;
}

void pb_merge_scratch_free(Context *context, MergeScratch *scratch) {
    RELEASE(context, scratch->list.symbols);
    RELEASE(context, scratch->list.heap);
    RELEASE(context, scratch->list.passed_over);
    RELEASE(context, scratch->window.ids);
    RELEASE(context, scratch->window.widths);
    RELEASE(context, scratch->widths);
}
