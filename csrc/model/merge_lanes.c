/* One word's merges form a chain of loads, each waiting for the last. So many words advance in
 * step, one merge a round, and while one waits for the pair table the others work. */
#include "model/merge.h"

enum {
    EDGE = LANE_SYMBOLS,
    NARROW = 16 /* most words have no more symbols, and their lowest key is quicker to find */
};
#define NO_KEY UINT32_MAX

/* A lane's merge of this round, and the two pairs that it leaves to look up. */
typedef struct {
    Lane *lane;
    uint32_t place, before;
    uint64_t keys[2];
    size_t homes[2];
} LaneStep;

ALWAYS_INLINE void set_pair(const PairTable *table, Lane *lane, uint32_t place, uint32_t merge) {
    if (table->ranks) lane->merges[place] = merge;
    lane->keys[place] = pair_rank(table, merge) << LANE_PLACE_BITS | place;
}

ALWAYS_INLINE uint32_t merge_at(const PairTable *table, const Lane *lane, uint32_t place) {
    return table->ranks ? lane->merges[place] : lane->keys[place] >> LANE_PLACE_BITS;
}

ALWAYS_INLINE void prefetch_pair(const PairTable *table, uint32_t left, uint32_t right) {
    __builtin_prefetch(&table->buckets[pair_home(table, pair_key(left, right))]);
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
    for (uint32_t place = 0; place < last; place++) {
        if (bytes) set_pair(table, lane, place, pair_of_bytes(table, bytes + place));
        else prefetch_pair(table, lane->ids[place], lane->ids[place + 1]);
    }
}

ALWAYS_INLINE void find_first_pairs(const PairTable *table, Lane *lane) {
    for (uint32_t place = 0, last = lane->count - 1; !lane->bytes && place < last; place++)
        set_pair(table, lane, place, pair_find(table, lane->ids[place], lane->ids[place + 1]));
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

/* Nothing merges with the edge, so any bucket will do for it, and one that is at hand is best. */
ALWAYS_INLINE void prefetch_new_pair(const PairTable *table, LaneStep *step, size_t side,
                                     uint64_t key, uint32_t neighbour) {
    size_t home = pair_home(table, key) & -(size_t)(neighbour != EDGE);
    __builtin_prefetch(&table->buckets[home]);
    step->keys[side] = key;
    step->homes[side] = home;
}

ALWAYS_INLINE void join(const PairTable *table, LaneStep *step) {
    Lane *lane = step->lane;
    uint32_t place = step->place, right = lane->next[place], after = lane->next[right];
    uint32_t id = pair_result(table, merge_at(table, lane, place)), before = lane->previous[place];
    ASSERT(right != EDGE && lane->previous[right] == place);
    ASSERT(merge_at(table, lane, place) == pair_find(table, lane->ids[place], lane->ids[right]));
    prefetch_new_pair(table, step, 0, pair_key(lane->ids[before], id), before);
    prefetch_new_pair(table, step, 1, pair_key(id, lane->ids[after]), after);
    step->before = before;
    lane->ids[place] = id;
    lane->keys[right] = NO_KEY;
    lane->next[place] = (uint8_t)after;
    lane->previous[after] = (uint8_t)place;
}

ALWAYS_INLINE void rank_new_pairs(const PairTable *table, const LaneStep *step) {
    Lane *lane = step->lane;
    set_pair(table, lane, step->before, pair_find_from(table, step->keys[0], step->homes[0]));
    set_pair(table, lane, step->place, pair_find_from(table, step->keys[1], step->homes[1]));
}

ALWAYS_INLINE void merge_lanes(const PairTable *shared, Lane *lanes, size_t count) {
    const PairTable copy = *shared, *table = &copy; /* local, so that no store can alias it */
    LaneStep steps[LANE_COUNT];                     /* the narrow lanes first */
    ASSERT(count <= LANE_COUNT);
    size_t narrow = 0, wide = count;
    for (size_t i = 0; i < count; i++)
        steps[lanes[i].count <= NARROW ? narrow++ : --wide].lane = &lanes[i];
    for (size_t i = 0; i < narrow; i++) link_symbols(table, steps[i].lane, NARROW);
    for (size_t i = narrow; i < count; i++) link_symbols(table, steps[i].lane, LANE_SYMBOLS);
    for (size_t i = 0; i < count; i++) find_first_pairs(table, steps[i].lane);
    while (count > 0) {
        size_t busy = choose_merges(table, steps, 0, narrow, 0, NARROW);
        count = choose_merges(table, steps, narrow, count, busy, LANE_SYMBOLS);
        narrow = busy;
        for (size_t i = 0; i < count; i++) join(table, &steps[i]);
        for (size_t i = 0; i < count; i++) rank_new_pairs(table, &steps[i]);
    }
}

TARGET_AVX2 static void merge_lanes_avx2(const PairTable *table, Lane *lanes, size_t count) {
    merge_lanes(table, lanes, count);
}

void pb_merge_lanes(const PairTable *table, CpuLevel level, Lane *lanes, size_t count) {
    if (level >= CPU_AVX2) merge_lanes_avx2(table, lanes, count);
    else merge_lanes(table, lanes, count);
}
