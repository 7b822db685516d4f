/* One word's merges form a chain of loads, each waiting for the last. So many words advance in
 * step, one merge a round, and while one waits for the pair table the others work. */
#include "model/merge.h"

enum { EDGE = LANE_SYMBOLS };
#define NO_KEY UINT32_MAX

/* A lane's merge of this round, and the two pairs that it leaves to look up. */
typedef struct {
    Lane *lane;
    uint32_t place, before;
    uint64_t keys[2];
    size_t homes[2];
} Turn;

ALWAYS_INLINE void set_pair(const PairTable *table, Lane *lane, uint32_t place, uint32_t merge) {
    lane->merges[place] = merge;
    lane->keys[place] = pair_rank(table, merge) << LANE_PLACE_BITS | place;
}

ALWAYS_INLINE void start(const PairTable *table, Lane *lane) {
    uint32_t last = lane->count - 1;
    for (uint32_t place = 0; place < LANE_SYMBOLS; place++) lane->keys[place] = NO_KEY;
    for (uint8_t place = 0; place < LANE_SYMBOLS; place++)
        lane->previous[place] = place - 1, lane->next[place] = place + 1;
    lane->previous[0] = lane->next[last] = EDGE;
    lane->ids[EDGE] = NO_SYMBOL;
    const uint8_t *bytes = lane->bytes;
    for (uint32_t place = 0; place < last; place++)
        set_pair(table, lane, place,
                 bytes ? pair_of_bytes(table, bytes + place)
                       : pair_find(table, lane->ids[place], lane->ids[place + 1]));
}

ALWAYS_INLINE uint32_t lowest_key(const Lane *lane) {
    uint32_t lowest = NO_KEY;
    for (size_t place = 0; place < LANE_SYMBOLS; place++) lowest = MIN(lowest, lane->keys[place]);
    return lowest;
}

ALWAYS_INLINE void join(const PairTable *table, Turn *turn) {
    Lane *lane = turn->lane;
    uint32_t place = turn->place, right = lane->next[place], after = lane->next[right];
    uint32_t id = pair_result(table, lane->merges[place]), before = lane->previous[place];
    turn->before = before;
    turn->keys[0] = pair_key(lane->ids[before], id);
    turn->keys[1] = pair_key(id, lane->ids[after]);
    for (size_t side = 0; side < 2; side++) {
        turn->homes[side] = pair_home(table, turn->keys[side]);
        __builtin_prefetch(&table->buckets[turn->homes[side]]);
    }
    lane->ids[place] = id;
    lane->keys[right] = NO_KEY;
    lane->next[place] = (uint8_t)after;
    lane->previous[after] = (uint8_t)place;
}

ALWAYS_INLINE void merge_lanes(const PairTable *shared, Lane *lanes, size_t count) {
    const PairTable copy = *shared, *table = &copy; /* local, so that no store can alias it */
    Turn turns[LANE_COUNT];
    for (size_t i = 0; i < count; i++) start(table, turns[i].lane = &lanes[i]);
    while (count > 0) {
        size_t busy = 0;
        for (size_t i = 0; i < count; i++) {
            Lane *lane = turns[i].lane;
            uint32_t lowest = lowest_key(lane);
            turns[busy].lane = lane;
            turns[busy].place = lowest % LANE_SYMBOLS;
            busy += lowest >> LANE_PLACE_BITS < table->none;
        }
        count = busy;
        for (Turn *turn = turns; turn < turns + count; turn++) join(table, turn);
        for (Turn *turn = turns; turn < turns + count; turn++) {
            set_pair(table, turn->lane, turn->before,
                     pair_find_from(table, turn->keys[0], turn->homes[0]));
            set_pair(table, turn->lane, turn->place,
                     pair_find_from(table, turn->keys[1], turn->homes[1]));
        }
    }
}

TARGET_AVX2 static void merge_lanes_avx2(const PairTable *table, Lane *lanes, size_t count) {
    merge_lanes(table, lanes, count);
}

void pb_merge_lanes(const PairTable *table, CpuLevel level, Lane *lanes, size_t count) {
    if (level >= CPU_AVX2) merge_lanes_avx2(table, lanes, count);
    else merge_lanes(table, lanes, count);
}
