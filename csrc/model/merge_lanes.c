/* One word's merges form a chain of loads, each waiting for the last. So many words advance in
 * step, one merge a round, and while one waits for the pair table the others work. */
#include "model/merge.h"

enum {
    EDGE = LANE_SYMBOLS,
    FEW_PAIRS = 4, /* these are found sooner one by one */
    NARROW = 16    /* most words have no more symbols, and their lowest key is quicker to find */
};
#define NO_KEY UINT32_MAX

/* A lane's merge of this round. The two new pairs start at `before` and at `place`. */
typedef struct {
    Lane *lane;
    uint32_t place, before;
} LaneStep;

ALWAYS_INLINE void set_pair(const PairTable *table, Lane *lane, uint32_t place, uint32_t merge) {
    if (table->ranks) lane->merges[place] = merge;
    lane->keys[place] = pair_rank(table, merge) << LANE_PLACE_BITS | place;
}

ALWAYS_INLINE uint32_t merge_at(const PairTable *table, const Lane *lane, uint32_t place) {
    return table->ranks ? lane->merges[place] : lane->keys[place] >> LANE_PLACE_BITS;
}

ALWAYS_INLINE void find_pairs(const PairTable *table, CpuLevel level, PairList *list,
                              size_t count) {
#ifdef __x86_64__
    if (level == CPU_AVX512 && count > FEW_PAIRS) {
        const PairTable copy = *table; /* so that the caller's stays out of reach of stores */
        pb_pairs_find_avx512(&copy, list, count);
        return;
    }
#endif
    (void)level;
    pairs_find(table, list, count);
}

ALWAYS_INLINE void link_symbols(const PairTable *table, Lane *lane, uint32_t width) {
    ASSERT(lane->count > 0 && lane->count <= width);
    ASSERT(!lane->bytes || table->byte_pairs);
    uint32_t last = lane->count - 1;
    for (uint32_t place = 0; place < width; place++) lane->keys[place] = NO_KEY;
    for (uint8_t place = 0; place < width; place++) {
        lane->previous[place] = place - 1;
        lane->next[place] = place + 1;
    }
    lane->previous[0] = lane->next[last] = EDGE;
    lane->ids[EDGE] = NO_SYMBOL;
    const uint8_t *bytes = lane->bytes;
    for (uint32_t place = 0; bytes && place < last; place++)
        set_pair(table, lane, place, pair_of_bytes(table, bytes + place));
}

/* Ranks the pairs of those lanes that have no bytes: as many lanes as fit the list. Returns how
 * many steps that took. */
ALWAYS_INLINE size_t rank_first_pairs(const PairTable *table, CpuLevel level, PairList *list,
                                      const LaneStep *steps, size_t count, uint32_t width) {
    Lane *listed[LANE_COUNT];
    size_t taken = 0, lane_count = 0, pair_count = 0;
    for (; taken < count && pair_count + width <= MOST_PAIRS; taken++) {
        Lane *lane = steps[taken].lane;
        size_t is_listed = !lane->bytes;
        memcpy(list->lefts + pair_count, lane->ids, width * sizeof *lane->ids);
        memcpy(list->rights + pair_count, lane->ids + 1, width * sizeof *lane->ids);
        listed[lane_count] = lane;
        lane_count += is_listed;
        pair_count += (lane->count - 1) & -is_listed;
    }
    find_pairs(table, level, list, pair_count);
    const uint32_t *merges = list->merges;
    for (size_t i = 0; i < lane_count; i++) {
        Lane *lane = listed[i];
        uint32_t last = lane->count - 1;
        if (table->ranks) {
            for (uint32_t place = 0; place < last; place++)
                set_pair(table, lane, place, merges[place]);
        } else {
#pragma GCC unroll 1
            for (uint32_t place = 0; place < width; place++)
                lane->keys[place] =
                    merges[place] << LANE_PLACE_BITS | place | -(uint32_t)(place >= last);
        }
        merges += last;
    }
    return taken;
}

ALWAYS_INLINE void start_lanes(const PairTable *table, CpuLevel level, PairList *list,
                               const LaneStep *steps, size_t count, uint32_t width) {
    bool all_have_bytes = true;
    for (size_t i = 0; i < count; i++) {
        link_symbols(table, steps[i].lane, width);
        all_have_bytes &= steps[i].lane->bytes != NULL;
    }
    for (size_t done = 0; !all_have_bytes && done < count;)
        done += rank_first_pairs(table, level, list, steps + done, count - done, width);
}

/* Finds the next merge of each lane in steps[from .. to), and moves those that have one down to
 * `busy`. Returns the new `busy`. */
ALWAYS_INLINE size_t choose_merges(const PairTable *table, LaneStep *steps, size_t from, size_t to,
                                   size_t busy, uint32_t width) {
    for (size_t i = from; i < to; i++) {
        Lane *lane = steps[i].lane;
        uint32_t lowest = NO_KEY;
#pragma GCC unroll 1 /* unrolled first, it would not become vector code */
        for (size_t place = 0; place < width; place++) lowest = MIN(lowest, lane->keys[place]);
        steps[busy].lane = lane;
        steps[busy].place = lowest % LANE_SYMBOLS;
        busy += lowest >> LANE_PLACE_BITS < table->none;
    }
    return busy;
}

ALWAYS_INLINE void join(const PairTable *table, LaneStep *step, uint32_t lefts[2],
                        uint32_t rights[2]) {
    Lane *lane = step->lane;
    uint32_t place = step->place, right = lane->next[place], after = lane->next[right];
    uint32_t id = pair_result(table, merge_at(table, lane, place)), before = lane->previous[place];
    ASSERT(right != EDGE && lane->previous[right] == place);
    ASSERT(merge_at(table, lane, place) == pair_find(table, lane->ids[place], lane->ids[right]));
    lefts[0] = lane->ids[before];
    rights[0] = lefts[1] = id;
    rights[1] = lane->ids[after];
    step->before = before;
    lane->ids[place] = id;
    lane->keys[right] = NO_KEY;
    lane->next[place] = (uint8_t)after;
    lane->previous[after] = (uint8_t)place;
}

ALWAYS_INLINE void merge_lanes(const PairTable *shared, CpuLevel level, Lane *lanes, size_t count) {
    const PairTable copy = *shared, *table = &copy; /* local, so that no store can alias it */
    LaneStep steps[LANE_COUNT];                     /* the narrow lanes first */
    PairList list;
    ASSERT(count <= LANE_COUNT);
    size_t narrow = 0, wide = count;
    for (size_t i = 0; i < count; i++)
        steps[lanes[i].count <= NARROW ? narrow++ : --wide].lane = &lanes[i];
    start_lanes(table, level, &list, steps, narrow, NARROW);
    start_lanes(table, level, &list, steps + narrow, count - narrow, LANE_SYMBOLS);
    while (count > 0) {
        size_t busy = choose_merges(table, steps, 0, narrow, 0, NARROW);
        count = choose_merges(table, steps, narrow, count, busy, LANE_SYMBOLS);
        narrow = busy;
        for (size_t i = 0; i < count; i++)
            join(table, &steps[i], &list.lefts[2 * i], &list.rights[2 * i]);
        find_pairs(table, level, &list, 2 * count);
        for (size_t i = 0; i < count; i++) {
            set_pair(table, steps[i].lane, steps[i].before, list.merges[2 * i]);
            set_pair(table, steps[i].lane, steps[i].place, list.merges[2 * i + 1]);
        }
    }
}

TARGET_AVX2 static void merge_lanes_avx2(const PairTable *table, CpuLevel level, Lane *lanes,
                                         size_t count) {
    merge_lanes(table, level, lanes, count);
}

void pb_merge_lanes(const PairTable *table, CpuLevel level, Lane *lanes, size_t count) {
    if (level >= CPU_AVX2) merge_lanes_avx2(table, level, lanes, count);
    else merge_lanes(table, level, lanes, count);
}
