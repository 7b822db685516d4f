/* One table of the word cache: word -> ids, for any number of threads at once, with no lock.
 *
 *   index     [   |   | * |   |   | * |   ]     4 bytes a slot; a word's hash chooses its slot
 *                       |           |
 *   records   [ " the" 262 ][ " cat" 3797 ][ free ...
 *
 * A record is written whole, and then published by one store to the index. It never changes or
 * moves, so whoever sees the slot may read it. Two threads that race for a slot can lose a word,
 * which is then encoded again. While a word is being encoded its slot holds a claim, so that other
 * threads do their other words first. A table has a fixed size; cache.h says what follows a full
 * one. */
#pragma once

#include <stdatomic.h>

#include "base/hash.h"
#include "base/vector.h"
#include "text/view.h"

enum {
    KEY_BYTES = 16,
    SHORT_WORD_BYTES = KEY_BYTES - 1,
    LONGEST_CACHED = 254,
    RECORD_ALIGNMENT = 32,
    FIRST_IDS = 3, /* that fit in a record of the smallest size */
    SLOTS_PER_LINE = CACHE_LINE / sizeof(uint32_t)
};

/* A word's first 15 bytes, padded, and then MIN(size, KEY_BYTES). So a short word is its
 * own key. The record of a long word has size + 1 there instead, and is never taken for a hit
 * before the rest is compared. */
typedef VectorHalves WordKey;

enum { KEY_SIZE_SHIFT = 56 }; /* in the key's second half */

/* A long word's bytes from SHORT_WORD_BYTES on follow the ids, or its last 16 if that is more. */
typedef struct {
    WordKey key;
    uint32_t count; /* or NO_IDS */
    uint32_t ids[];
} Record;

/* The model must be asked each time. Its low 16 bits are the true number of ids in the record. */
enum { NO_IDS = 1 << 16 };

/* Records are named by their offsets. Each table starts with two that match no word. */
enum { EMPTY_RECORD = 0, UNCACHED_RECORD = RECORD_ALIGNMENT, FIRST_RECORD = 2 * RECORD_ALIGNMENT };

/* A slot is zero, or a record's offset with the top five bits of its hash in the low bits. */
typedef _Atomic uint32_t Slot;

typedef struct CacheTable {
    Slot *index;
    uint8_t *records;
    uint32_t index_mask; /* scaled to bytes, which saves the hot loop a shift */
    size_t capacity;     /* of `records`, in bytes */
    struct CacheTable *next_retired;
    _Alignas(CACHE_LINE) atomic_size_t used;
} CacheTable;

ALWAYS_INLINE uint32_t tag_of_hash(uint32_t hash) { return hash >> 27; }
ALWAYS_INLINE uint32_t claim_of_hash(uint32_t hash) { return UNCACHED_RECORD | tag_of_hash(hash); }
ALWAYS_INLINE uint32_t record_in_slot(uint32_t slot) { return slot & -(uint32_t)RECORD_ALIGNMENT; }

/* A word's first slot, in bytes from the start of the index. */
ALWAYS_INLINE uint32_t home_of_hash(const CacheTable *table, uint32_t hash) {
    return hash & table->index_mask;
}

ALWAYS_INLINE Slot *slot_at(Slot *index, size_t offset) { return (Slot *)((char *)index + offset); }

/* A word lies within one cache line of the index: in its home slot, or in home XOR `tries`. */
ALWAYS_INLINE Slot *slot_of_hash(const CacheTable *table, uint32_t hash, size_t tries) {
    ASSERT(tries < SLOTS_PER_LINE);
    return slot_at(table->index, home_of_hash(table, hash) ^ tries * sizeof(Slot));
}

ALWAYS_INLINE const Record *record_at(const CacheTable *table, uint32_t offset) {
    ASSERT(offset % RECORD_ALIGNMENT == 0 && offset < table->capacity);
    return (const Record *)(table->records + offset);
}

static inline size_t tail_size(size_t word_size) {
    return word_size <= SHORT_WORD_BYTES ? 0 : MAX(word_size - SHORT_WORD_BYTES, sizeof(Vector));
}

static inline size_t record_size(size_t word_size, uint32_t count) {
    size_t size = offsetof(Record, ids) + (uint16_t)count * sizeof(uint32_t) + tail_size(word_size);
    return size + -size % RECORD_ALIGNMENT;
}

ALWAYS_INLINE WordKey key_in_record(WordKey key, size_t word_size) {
    uint64_t added = word_size <= SHORT_WORD_BYTES ? 0 : word_size + 1 - KEY_BYTES;
    return key + (WordKey){0, added << KEY_SIZE_SHIFT};
}

/* `key` is from key_in_record. */
ALWAYS_INLINE bool record_holds(const Record *record, WordKey key, TextView word) {
    if (!vectors_equal((Vector)record->key, (Vector)key)) return false;
    size_t size = tail_size(word.size);
    const uint8_t *stored = (const uint8_t *)(record->ids + (uint16_t)record->count);
    const uint8_t *tail = word.bytes + word.size - size;
    for (size_t done = 0; done < size; done += sizeof(Vector)) {
        size_t at = MIN(done, size - sizeof(Vector));
        if (!vectors_equal(vector_load(stored + at), vector_load(tail + at))) return false;
    }
    return true;
}

/* Fetches the record that table_find will most likely read. */
ALWAYS_INLINE void table_prefetch(const CacheTable *table, uint32_t hash) {
    uint32_t likely = EMPTY_RECORD;
#pragma GCC unroll 4
    for (size_t tries = 4; tries-- > 0;) {
        uint32_t slot =
            atomic_load_explicit(slot_of_hash(table, hash, tries), memory_order_relaxed);
        likely = slot % RECORD_ALIGNMENT == tag_of_hash(hash) ? slot : likely;
        __asm__("" : "+r"(likely)); /* keeps this from becoming a branch */
    }
    __builtin_prefetch(table->records + likely);
    __builtin_prefetch(table->records + likely + RECORD_ALIGNMENT);
}

/* Returns the word's record, or EMPTY_RECORD. Then `*free_slot` is where to publish one: an empty
 * slot, one that is claimed for such a hash or, if the line is full, another word's. */
ALWAYS_INLINE uint32_t table_find(const CacheTable *table, uint32_t hash, WordKey key,
                                  TextView word, Slot **free_slot) {
    ASSERT(word.size <= LONGEST_CACHED);
    for (size_t tries = 0; tries < SLOTS_PER_LINE; tries++) {
        *free_slot = slot_of_hash(table, hash, tries);
        uint32_t slot = atomic_load_explicit(*free_slot, memory_order_acquire);
        if (slot == 0 || slot == claim_of_hash(hash)) break;
        if (slot % RECORD_ALIGNMENT == tag_of_hash(hash) &&
            record_holds(record_at(table, record_in_slot(slot)), key_in_record(key, word.size),
                         word))
            return record_in_slot(slot);
    }
    return EMPTY_RECORD;
}

static inline size_t table_used(const CacheTable *table) {
    return atomic_load_explicit(&table->used, memory_order_relaxed);
}

/* Takes `size` bytes for records. Returns their offset, or EMPTY_RECORD if the table is full. */
static inline uint32_t table_reserve(CacheTable *table, size_t size) {
    size_t offset = atomic_fetch_add_explicit(&table->used, size, memory_order_relaxed);
    return offset + size <= table->capacity ? (uint32_t)offset : EMPTY_RECORD;
}

/* Writes a word's record at an offset that was reserved, and publishes it unless another thread has
 * been quicker. FIRST_IDS can be read at `ids` whatever the count. */
ALWAYS_INLINE void table_add(CacheTable *table, uint32_t offset, uint32_t hash, WordKey key,
                             TextView word, const uint32_t *ids, uint32_t count) {
    Record *record = (Record *)(table->records + offset);
    size_t id_count = (uint16_t)count, tail = tail_size(word.size);
    record->key = key_in_record(key, word.size);
    record->count = count;
    memcpy(record->ids, ids, FIRST_IDS * sizeof *ids);
    if (id_count > FIRST_IDS) copy_few(record->ids, ids, id_count * sizeof *ids);
    if (tail > 0) copy_few(record->ids + id_count, word.bytes + word.size - tail, tail);
    Slot *slot;
    if (table_find(table, hash, key, word, &slot) == EMPTY_RECORD)
        atomic_store_explicit(slot, offset | tag_of_hash(hash), memory_order_release);
}
