/* The word cache's hash table. It grows with the text that it has seen, up to a bound, and starts
 * afresh when it is full and may not grow. */
#pragma once

#include "base/array.h"
#include "base/hash.h"
#include "base/vector.h"

enum {
    INLINE_IDS = 3,
    IDS_PER_COPY = 16, /* pooled ids may be read this many at a time, past their end */
    WORDS_PER_ROUND = 4096,
    TAG_SHIFT = 56
};

/* A word of up to 15 bytes is its own key, with its size in the last byte and the seed mixed in. A
 * longer one is keyed by its hash, then LONG_TAG, its size and the place of its text in the pool.
 */
typedef VectorHalves SlotKey;

#define LONG_TAG (UINT64_C(0xFF) << TAG_SHIFT)

typedef struct {
    uint32_t ids[INLINE_IDS]; /* if there are more, ids[0] is their place in the pool */
    uint32_t count;           /* or NOT_CACHEABLE */
    SlotKey key;              /* zero in an empty slot */
} Slot;

typedef struct {
    size_t bound; /* in bytes: half for the slots, half for the pool */
    Slot *slots;
    size_t mask, used, text_seen;
    U32Array pool;
} SlotTable;

/* Sizes the table for a text of `length`, to spare it some rounds of growing. */
bool pb_slots_expect(Context *context, SlotTable *table, size_t length);

/* Makes room for up to WORDS_PER_ROUND new words, if need be by forgetting all others. */
bool pb_slots_make_room(Context *context, SlotTable *table, size_t words);

bool pb_slots_add_to_pool(Context *context, SlotTable *table, const void *bytes, size_t size,
                          uint32_t *place);
void pb_slots_free(Context *context, SlotTable *table);

static inline bool slot_is_empty(const Slot *slot) { return slot->key[1] == 0; }

ALWAYS_INLINE bool slot_holds(const Slot *slot, SlotKey key) {
    return vectors_equal((Vector)slot->key, (Vector)key);
}

/* The mask is scaled to bytes, which saves the hot loop a shift. */
ALWAYS_INLINE Slot *slot_of_hash(const SlotTable *table, uint64_t hash) {
    return (Slot *)((char *)table->slots + (hash & table->mask * sizeof(Slot)));
}

/* Probing by XOR tries the home slot's own cache line first. */
static inline Slot *slot_after(const SlotTable *table, const Slot *home, size_t tries) {
    ASSERT(tries <= table->mask);
    return &table->slots[(size_t)(home - table->slots) ^ tries];
}

static inline const uint32_t *slot_ids(const SlotTable *table, const Slot *slot) {
    ASSERT(slot->count <= INLINE_IDS || (size_t)slot->ids[0] + slot->count <= table->pool.count);
    return slot->count <= INLINE_IDS ? slot->ids : table->pool.items + slot->ids[0];
}
