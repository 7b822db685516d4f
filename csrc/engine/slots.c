#include "engine/slots.h"

enum {
    SMALLEST_TABLE = 512,
    GROWTH = 4,
    TEXT_PER_SLOT = 16,
    POOL_PER_SLOT = 4,
    LARGEST_GUESS = 1 << 18 /* beyond this, fresh pages cost more than growing by small steps */
};

static size_t largest_table(const SlotTable *table) {
    return MAX(power_of_two_at_least(table->bound / 2 / sizeof(Slot) + 1) / 2, 4 * WORDS_PER_ROUND);
}

/* A table is worth growing large only for at least as much text as it has bytes. */
static size_t useful_table(const SlotTable *table) {
    size_t earned = power_of_two_at_least(table->text_seen / sizeof(Slot) + 1) / 2;
    return MIN(MAX(earned, LARGEST_GUESS), largest_table(table));
}

/* Common words move to their home slots, so crowding costs less than fresh pages do. */
static bool has_room(size_t slot_count, size_t words) { return words <= slot_count / 4 * 3; }

static bool resize(Context *context, SlotTable *table, size_t slot_count) {
    Slot *old = table->slots, *slots = pb_allocate_table(context, slot_count, sizeof *slots, 0);
    TRY(slots);
    ASSERT(slot_count == power_of_two_at_least(slot_count) && table->used < slot_count);
    size_t old_count = old ? table->mask + 1 : 0;
    table->slots = slots;
    table->mask = slot_count - 1;
    for (size_t i = 0; i < old_count; i++) {
        if (slot_is_empty(&old[i])) continue;
        SlotKey key = old[i].key;
        Slot *home = slot_of_hash(table, key[1] >= LONG_TAG ? key[0] : hash_mix(key[0], key[1]));
        size_t tries = 0;
        while (!slot_is_empty(slot_after(table, home, tries))) tries++;
        *slot_after(table, home, tries) = old[i];
    }
    pb_free_table(context, old);
    return true;
}

bool pb_slots_expect(Context *context, SlotTable *table, size_t length) {
    size_t wanted = MIN(MIN(length / TEXT_PER_SLOT, LARGEST_GUESS), largest_table(table));
    return wanted <= GROWTH * MAX(table->mask, SMALLEST_TABLE) ||
           (RESERVE(context, table->pool, wanted * POOL_PER_SLOT) &&
            resize(context, table, power_of_two_at_least(wanted)));
}

bool pb_slots_make_room(Context *context, SlotTable *table, size_t words) {
    bool pool_is_full = table->pool.count * sizeof(uint32_t) > table->bound / 2;
    size_t slot_count = table->slots ? table->mask + 1 : 0;
    if (LIKELY(has_room(slot_count, table->used + words) && !pool_is_full)) return true;
    if (pool_is_full || !has_room(useful_table(table), table->used + words)) {
        memset(table->slots, 0, slot_count * sizeof(Slot));
        table->used = table->pool.count = 0;
    }
    size_t grown = MAX(slot_count, SMALLEST_TABLE);
    while (!has_room(grown, table->used + words))
        grown *= grown * GROWTH <= LARGEST_GUESS ? GROWTH : 2;
    return grown == slot_count || resize(context, table, MIN(grown, useful_table(table)));
}

bool pb_slots_add_to_pool(Context *context, SlotTable *table, const void *bytes, size_t size,
                          uint32_t *place) {
    size_t cells = (size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    TRY(RESERVE(context, table->pool, cells + IDS_PER_COPY));
    *place = (uint32_t)table->pool.count;
    memcpy(table->pool.items + *place, bytes, size);
    table->pool.count += cells;
    return true;
}

void pb_slots_free(Context *context, SlotTable *table) {
    pb_free_table(context, table->slots);
    RELEASE(context, table->pool);
}
