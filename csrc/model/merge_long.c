/* A list of tokens is a word's encoding exactly if every two neighbours, merged on their own, come
 * out as those two. Neighbours in any window's encoding have that property. So windows can be
 * encoded apart and spliced at a token that both have in the same place:
 *
 *   so far   [ab][cd][ef][g]
 *   window       [cd][efg][hi][j]
 *   spliced  [ab][cd][efg][hi][j]
 *
 * Windows that overlap by a fixed number of symbols are merged many at once, in the lanes. Where
 * one shares no token with those before it, a window that starts at a token bridges the gap, and
 * grows until it can be spliced. This takes linear time and little memory. Should splices keep
 * failing, the heap takes the word. */
#include "model/merge.h"

enum { OVERLAP = 8, STRIDE = LANE_SYMBOLS - OVERLAP, FIRST_MARGIN = 4, WORK_PER_SYMBOL = 8 };

/* The tokens so far encode the word's first `end` symbols. */
typedef struct {
    const PairTable *table;
    CpuLevel level;
    MergeScratch *scratch; /* its `widths` has one item for each of those tokens */
    const LongWord *word;
    U32Array *ids;
    size_t first_id, end;
    size_t work;                      /* the symbols of all bridges */
    size_t bridge_start, bridge_size; /* of the latest, whose tokens are in scratch->bridge */
} Splicer;

static bool is_same_window(const LongWord *word, size_t first, size_t second, size_t count) {
    size_t width = word->byte_ids ? 1 : sizeof(uint32_t);
    const char *items = word->items;
    return memcmp(items + first * width, items + second * width, count * width) == 0;
}

static void copy_symbols(const LongWord *word, size_t start, size_t count, uint32_t *symbols) {
    const uint8_t *bytes = word->items;
    if (!word->byte_ids)
        copy_few(symbols, (const uint32_t *)word->items + start, count * sizeof *symbols);
    else
        for (size_t i = 0; i < count; i++) symbols[i] = word->byte_ids[bytes[start + i]];
}

static void load_window(const LongWord *word, size_t start, size_t count, Lane *lane) {
    copy_symbols(word, start, count, lane->ids);
    lane->count = (uint32_t)count;
    lane->bytes = word->byte_ids ? (const uint8_t *)word->items + start : NULL;
}

static bool read_lane(Context *context, const Lane *lane, Merged *window) {
    TRY(RESET(context, window->ids, lane->count) && RESET(context, window->widths, lane->count));
    size_t found = 0;
    for (size_t place = 0, next; place < lane->count; place = next, found++) {
        next = lane->next[place];
        window->ids.items[found] = lane->ids[place];
        window->widths.items[found] = (uint16_t)(MIN(next, lane->count) - place);
    }
    window->ids.count = window->widths.count = found;
    return true;
}

static bool encode_bridge(Context *context, Splicer *splicer, size_t start, size_t count) {
    MergeScratch *scratch = splicer->scratch;
    Merged *window = &scratch->bridge;
    if (count <= LANE_SYMBOLS) {
        load_window(splicer->word, start, count, &scratch->bridge_lane);
        pb_merge_lanes(splicer->table, splicer->level, &scratch->bridge_lane, 1);
        return read_lane(context, &scratch->bridge_lane, window);
    }
    TRY(RESET(context, window->ids, count) && RESET(context, window->widths, count));
    copy_symbols(splicer->word, start, count, window->ids.items);
    TRY(pb_merge_heap(context, splicer->table, &scratch->list, window->ids.items, count, NULL));
    const Symbol *list = scratch->list.symbols.items;
    size_t found = 0;
    for (size_t place = 0; place < count; place = list[place].next, found++) {
        window->ids.items[found] = list[place].id;
        window->widths.items[found] = (uint16_t)(list[place].next - place);
    }
    window->ids.count = window->widths.count = found;
    return true;
}

/* Goes on with the window of symbols start .. end, if it shares a token with those so far.
 * Otherwise it leaves splicer->end as it is. */
static bool splice(Context *context, Splicer *splicer, const Merged *window, size_t start,
                   size_t end) {
    ASSERT(start <= splicer->end && splicer->end < end);
    MergeScratch *scratch = splicer->scratch;
    const uint16_t *widths = scratch->widths.items;
    size_t count = scratch->widths.count, kept = count, skipped = 0, at = splicer->end;
    while (at > start) at -= widths[--kept];
    /* Token `kept` so far starts at `at`, and the window's token `skipped` at `window_at`. */
    for (size_t window_at = start; start > 0;) {
        if (kept == count) return true;
        if (at == window_at && widths[kept] == window->widths.items[skipped] &&
            splicer->ids->items[splicer->first_id + kept] == window->ids.items[skipped])
            break;
        if (at <= window_at) at += widths[kept++];
        else window_at += window->widths.items[skipped++];
    }
    splicer->ids->count = splicer->first_id + kept;
    scratch->widths.count = kept;
    splicer->end = end;
    count = window->ids.count - skipped;
    return APPEND(context, *splicer->ids, window->ids.items + skipped, count) &&
           APPEND(context, scratch->widths, window->widths.items + skipped, count);
}

/* Gets further by a window that starts at one of the last tokens. Those may change with what
 * follows, so it starts before a margin, which grows until the two agree. */
static bool bridge(Context *context, Splicer *splicer) {
    const MergeScratch *scratch = splicer->scratch;
    size_t count = splicer->word->count, end = splicer->end;
    for (size_t margin = FIRST_MARGIN; splicer->end == end; margin *= 2) {
        TRY(keep_going(context, LANE_SYMBOLS));
        size_t kept = scratch->widths.count, start = end;
        while (kept > 0 && end - start < margin) start -= scratch->widths.items[--kept];
        if (kept > 0) start -= scratch->widths.items[--kept];
        size_t size = MAX(LANE_SYMBOLS, power_of_two_at_least(2 * (end - start)));
        if (splicer->work > WORK_PER_SYMBOL * count) {
            start = 0;
            size = count;
        }
        size = MIN(size, count - start);
        if (size != splicer->bridge_size ||
            !is_same_window(splicer->word, start, splicer->bridge_start, size))
            TRY(encode_bridge(context, splicer, start, size));
        splicer->bridge_start = start;
        splicer->bridge_size = size;
        splicer->work += size;
        TRY(splice(context, splicer, &scratch->bridge, start, start + size));
    }
    return true;
}

/* Merges and splices up to LANE_COUNT windows. In a run of one letter, they share a lane. */
static bool advance(Context *context, Splicer *splicer) {
    const LongWord *word = splicer->word;
    MergeScratch *scratch = splicer->scratch;
    size_t first = splicer->end - MIN(splicer->end, OVERLAP), count = 0, lane_count = 0;
    bool is_repeat[LANE_COUNT];
    for (size_t start = first, end = 0; count < LANE_COUNT && end < word->count; start += STRIDE) {
        end = MIN(start + LANE_SYMBOLS, word->count);
        is_repeat[count] = count > 0 && end - start == LANE_SYMBOLS &&
                           is_same_window(word, start, start - STRIDE, LANE_SYMBOLS);
        if (!is_repeat[count]) load_window(word, start, end - start, &scratch->lanes[lane_count++]);
        count++;
    }
    pb_merge_lanes(splicer->table, splicer->level, scratch->lanes, lane_count);
    const Lane *lane = scratch->lanes;
    for (size_t i = 0; i < count; i++) {
        size_t start = first + i * STRIDE, end = MIN(start + LANE_SYMBOLS, word->count);
        if (!is_repeat[i]) TRY(read_lane(context, lane++, &scratch->window));
        if (splicer->end < end) TRY(splice(context, splicer, &scratch->window, start, end));
        while (splicer->end < end) TRY(bridge(context, splicer));
    }
    return keep_going(context, count * LANE_SYMBOLS);
}

bool pb_merge_long(Context *context, const PairTable *table, CpuLevel level, MergeScratch *scratch,
                   const LongWord *word, U32Array *ids) {
    Splicer splicer = {table, level, scratch, word, ids, .first_id = ids->count};
    scratch->widths.count = 0;
    while (splicer.end < word->count) {
        ASSERT(ids->count == splicer.first_id + scratch->widths.count);
        TRY(advance(context, &splicer));
    }
    return true;
}

void pb_merge_scratch_free(Context *context, MergeScratch *scratch) {
    RELEASE(context, scratch->list.symbols);
    RELEASE(context, scratch->list.heap);
    RELEASE(context, scratch->list.passed_over);
    RELEASE(context, scratch->window.ids);
    RELEASE(context, scratch->window.widths);
    RELEASE(context, scratch->bridge.ids);
    RELEASE(context, scratch->bridge.widths);
    RELEASE(context, scratch->widths);
}
