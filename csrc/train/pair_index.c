#include "train/pair_index.h"

/* A list starts with its pair's key, in two units, and its size. */
enum { LIST_HEADER = 3, PARKED_HEADER = 2, PARKED_BITS = 11, MAX_FLOOR = 1 << PARKED_BITS };

enum { MOST_DIRECT_PAIRS = 1 << 18 };

/* What a parked list starts with. Its size and count are below the floor, so they are short. */
typedef struct {
    uint64_t key : 2 * SYMBOL_BITS, size : PARKED_BITS, count : PARKED_BITS;
} Parked;
_Static_assert(sizeof(Parked) == PARKED_HEADER * sizeof(uint32_t), "Parked must be packed");

/* Leaves out the pairs that are over, and grows the table if that is not enough. */
NEVER_INLINE bool rebuild_table(Context *context, PairIndex *pairs, size_t extra) {
    PairIndex old = *pairs;
    size_t live = 0;
    for (size_t i = 0; i < old.slot_count; i++) live += old.slots[i].count > 0;
    size_t slot_count = power_of_two_at_least(MAX((live + extra) * 5 / 2, 1 << 15));
    Pair *slots = pb_allocate_table(context, slot_count, sizeof *slots, 0);
    TRY(slots);
    pairs->slots = slots;
    pairs->slot_count = slot_count;
    pairs->shift = 64 - (unsigned)__builtin_ctzll(slot_count);
    pairs->used = live;
    bool ok = true;
    for (size_t i = 0; ok && i < old.slot_count; i++) {
        if (old.slots[i].count) *find_pair(pairs, old.slots[i].key) = old.slots[i];
        ok = keep_going(context, 1);
    }
    pb_free_table(context, old.slots);
    return ok;
}

static inline bool reserve_slots(Context *context, PairIndex *pairs, size_t extra) {
    return LIKELY(2 * (pairs->used + extra) < pairs->slot_count) ||
           rebuild_table(context, pairs, extra);
}

/* Slides the lists that are still in use down over the others. */
static bool collect_garbage(Context *context, PairIndex *pairs) {
    uint32_t *lists = pairs->lists.items;
    size_t kept = 0;
    for (size_t at = 0, length; at < pairs->lists.count; at += length) {
        TRY(keep_going(context, 1));
        length = LIST_HEADER + (size_t)lists[at + LIST_HEADER - 1];
        Pair *pair = find_pair(pairs, load64(lists + at));
        if (!pair->count) continue;
        memmove(lists + kept, lists + at, length * sizeof *lists);
        pair->list = kept + LIST_HEADER;
        kept += length;
    }
    pairs->lists.count = kept;
    pairs->garbage = 0;
    return true;
}

bool pb_index_reserve(Context *context, PairIndex *pairs, size_t pair_count,
                      size_t position_count) {
    if (pairs->garbage > pairs->lists.count / 5) TRY(collect_garbage(context, pairs));
    return reserve_slots(context, pairs, pair_count) &&
           RESERVE(context, pairs->fresh, pair_count) &&
           RESERVE(context, pairs->lists, LIST_HEADER * pair_count + position_count) &&
           RESERVE(context, pairs->parked, PARKED_HEADER * pair_count + position_count);
}

static uint32_t *open_list(PairIndex *pairs, Pair *pair, uint32_t size) {
    ASSERT(pairs->lists.count + LIST_HEADER + size <= pairs->lists.capacity);
    uint32_t *header = pairs->lists.items + pairs->lists.count;
    memcpy(header, &pair->key, sizeof pair->key);
    header[LIST_HEADER - 1] = size;
    pair->list = pairs->lists.count + LIST_HEADER;
    pairs->lists.count = pair->list + size;
    pairs->fresh.items[pairs->fresh.count++] = pair->key;
    return header + LIST_HEADER;
}

uint32_t *pb_index_add(PairIndex *pairs, PairKey key, uint64_t count, uint32_t size) {
    if (count < pairs->floor) {
        ASSERT(size < MAX_FLOOR && count < MAX_FLOOR);
        ASSERT(pairs->parked.count + PARKED_HEADER + size <= pairs->parked.capacity);
        uint32_t *header = pairs->parked.items + pairs->parked.count;
        memcpy(header, &(Parked){key, size, count}, sizeof(Parked));
        pairs->parked.count += PARKED_HEADER + size;
        return header + PARKED_HEADER;
    }
    Pair *pair = find_pair(pairs, key);
    ASSERT(!pair->key); /* a pair is made by one merge only */
    *pair = (Pair){.key = key, .count = count};
    pairs->used++;
    return open_list(pairs, pair, size);
}

void pb_index_retire(PairIndex *pairs, Pair *pair) {
    pair->count = 0;
    pairs->garbage += LIST_HEADER + pairs->lists.items[pair->list - 1];
}

/* Drops a parked list's stale positions, and so learns what its count has fallen to. */
static void refresh(const Sequence *sequence, Parked *parked, uint32_t *positions) {
    uint32_t span = sequence->symbols.items[left_of(parked->key)].span, size = 0;
    uint64_t count = 0;
    for (size_t i = 0; i < parked->size; i++)
        __builtin_prefetch(sequence->cells.items + positions[i]);
    for (size_t i = 0; i < parked->size; i++) {
        if (!holds_pair(sequence, positions[i], parked->key, span)) continue;
        count += weight_at(sequence, positions[i]);
        positions[size++] = positions[i];
    }
    *parked = (Parked){parked->key, size, count};
}

bool pb_index_lower_floor(Context *context, PairIndex *pairs, const Sequence *sequence) {
    pairs->floor = MAX(pairs->floor / 2, pairs->min_count);
    size_t end = pairs->parked.count;
    pairs->parked.count = 0; /* those that stay are parked again, over the ones already seen */
    uint32_t positions[MAX_FLOOR];
    for (size_t at = 0; at < end;) {
        TRY(keep_going(context, 1));
        Parked parked;
        memcpy(&parked, pairs->parked.items + at, sizeof parked);
        for (size_t i = 0; i < parked.size; i++)
            positions[i] = pairs->parked.items[at + PARKED_HEADER + i];
        at += PARKED_HEADER + parked.size;
        if (parked.count >= pairs->floor) refresh(sequence, &parked, positions);
        if (parked.count < pairs->min_count) continue;
        if (parked.count >= pairs->floor) TRY(pb_index_reserve(context, pairs, 1, parked.size));
        uint32_t *list = pb_index_add(pairs, parked.key, parked.count, parked.size);
        for (size_t i = 0; i < parked.size; i++) list[i] = positions[i];
    }
    return true;
}

/* Until the lists are opened, each pair's `list` holds their size. */
static bool count_first_pairs(Context *context, PairIndex *pairs, const Sequence *sequence) {
    for (uint32_t at = 1; at + 1 < sequence->cells.count; at++) {
        TRY(keep_going(context, 1));
        uint32_t left = symbol_at(sequence, at), right = symbol_at(sequence, at + 1);
        if (left == GAP || right == GAP) continue;
        Pair *pair = find_pair(pairs, pair_key(left, right));
        pair->count += weight_at(sequence, at);
        pair->list++;
        if (LIKELY(pair->key)) continue;
        pair->key = pair_key(left, right);
        pairs->used++;
        TRY(reserve_slots(context, pairs, 1));
    }
    return true;
}

static bool reserve_first_lists(Context *context, PairIndex *pairs, const Sequence *sequence,
                                size_t pair_count) {
    return RESERVE(context, pairs->fresh, pair_count) &&
           RESERVE(context, pairs->lists, LIST_HEADER * pair_count + sequence->cells.count * 5 / 4);
}

/* Each list is filled from its end, which leaves `list` at its start. */
static bool list_first_pairs(Context *context, PairIndex *pairs, const Sequence *sequence) {
    TRY(reserve_first_lists(context, pairs, sequence, pairs->used));
    for (Pair *pair = pairs->slots; pair < pairs->slots + pairs->slot_count; pair++) {
        if (!pair->key) continue;
        open_list(pairs, pair, (uint32_t)pair->list);
        pair->list = pairs->lists.count;
    }
    for (uint32_t at = (uint32_t)sequence->cells.count - 1; at-- > 0;) {
        TRY(keep_going(context, 1));
        uint32_t left = symbol_at(sequence, at), right = symbol_at(sequence, at + 1);
        if (left != GAP && right != GAP)
            pairs->lists.items[--find_pair(pairs, pair_key(left, right))->list] = at;
    }
    return true;
}

/* With an alphabet as small as the bytes, every pair can have a place of its own. The two passes
 * over the sequence then need no hash, and no branch for the gaps between words. */
typedef struct {
    uint64_t count;
    uint32_t size; /* later: 1, or 0 for a pair with a gap, whose positions go nowhere */
    uint32_t *cursor;
} DirectPair;

static bool open_direct_lists(Context *context, PairIndex *pairs, const Sequence *sequence,
                              DirectPair *direct, uint32_t *nowhere) {
    uint32_t width = (uint32_t)sequence->symbols.count;
    size_t pair_count = 0;
    for (uint32_t i = 0; i < width * width; i++) {
        if (i / width == GAP || i % width == GAP) direct[i] = (DirectPair){.cursor = nowhere};
        pair_count += direct[i].size > 0;
    }
    TRY(reserve_slots(context, pairs, pair_count) &&
        reserve_first_lists(context, pairs, sequence, pair_count));
    for (uint32_t i = 0; i < width * width; i++) {
        if (!direct[i].size) continue;
        PairKey key = pair_key(i / width, i % width);
        Pair *pair = find_pair(pairs, key);
        *pair = (Pair){.key = key, .count = direct[i].count};
        pairs->used++;
        direct[i].cursor = open_list(pairs, pair, direct[i].size);
        direct[i].size = 1;
    }
    return true;
}

static bool index_directly(Context *context, PairIndex *pairs, const Sequence *sequence,
                           DirectPair *direct) {
    const Sequence own = *sequence; /* a copy, which the compiler knows that no store changes */
    size_t width = own.symbols.count;
    uint32_t last = (uint32_t)own.cells.count - 1, nowhere;
    for (uint32_t first = 0, end; first < last; first = end) {
        end = first + MIN(last - first, WORK_BETWEEN_CHECKS);
        for (uint32_t at = first; at < end; at++) {
            DirectPair *pair = direct + symbol_at(&own, at) * width + symbol_at(&own, at + 1);
            pair->count += weight_at(&own, at);
            pair->size++;
        }
        TRY(keep_going(context, end - first));
    }
    TRY(open_direct_lists(context, pairs, sequence, direct, &nowhere));
    for (uint32_t first = 0, end; first < last; first = end) {
        end = first + MIN(last - first, WORK_BETWEEN_CHECKS);
        for (uint32_t at = first; at < end; at++) {
            DirectPair *pair = direct + symbol_at(&own, at) * width + symbol_at(&own, at + 1);
            *pair->cursor = at;
            pair->cursor += pair->size;
        }
        TRY(keep_going(context, end - first));
    }
    return true;
}

bool pb_index_fill(Context *context, PairIndex *pairs, const Sequence *sequence, uint64_t floor,
                   uint64_t min_count) {
    pairs->multiplier = pb_hash_seed().low | 1;
    pairs->min_count = min_count;
    pairs->floor = MAX(MIN(floor, MAX_FLOOR), min_count);
    uint64_t places = (uint64_t)sequence->symbols.count * sequence->symbols.count;
    if (places > MIN(MOST_DIRECT_PAIRS, sequence->cells.count))
        return reserve_slots(context, pairs, 1) && count_first_pairs(context, pairs, sequence) &&
               list_first_pairs(context, pairs, sequence);
    DirectPair *direct = pb_allocate_zeroed(context, places, sizeof *direct);
    bool ok = direct && index_directly(context, pairs, sequence, direct);
    pb_free(context, direct);
    return ok;
}

void pb_index_free(Context *context, PairIndex *pairs) {
    pb_free_table(context, pairs->slots);
    pairs->slots = NULL;
    RELEASE(context, pairs->lists);
    RELEASE(context, pairs->parked);
    RELEASE(context, pairs->fresh);
}
