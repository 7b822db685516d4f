/* A hash table from byte strings to 64-bit numbers, which keeps them in the order of arrival. */
#pragma once

#include "base/array.h"
#include "base/hash.h"

/* Entries lie end to end, each padded to whole 64-bit units. */
typedef struct {
    uint64_t value;
    uint32_t hash, size;
    char bytes[];
} Entry;

typedef struct {
    uint32_t hash;
    uint32_t place; /* one more than the entry's first unit; 0 in an empty slot */
} WordSlot;

/* A zeroed one is empty. */
typedef struct {
    U64Array entries;
    WordSlot *slots;
    size_t slot_count, word_count;
} WordTable;

static inline size_t entry_units(size_t size) { return (sizeof(Entry) + size + 7) / 8; }

#define FOR_EACH_ENTRY(entry, array)                                                               \
    for (size_t unit = 0; unit < (array).count; unit += entry_units(entry->size))                  \
        if ((entry = (const Entry *)((array).items + unit)))

static inline bool append_entry(Context *context, U64Array *entries, pybpe_bytes word,
                                uint32_t hash, uint64_t value) {
    TRY(RESERVE(context, *entries, entry_units(word.size)));
    Entry *entry = (Entry *)(entries->items + entries->count);
    *entry = (Entry){value, hash, (uint32_t)word.size};
    memcpy(entry->bytes, word.data, word.size);
    entries->count += entry_units(word.size);
    return true;
}

/* Adds each entry's value to its word's, and empties `entries`. A failure changes nothing. */
bool pb_word_table_add(Context *context, WordTable *table, U64Array *entries);
/* Makes the slots anew, after entries were taken out. */
void pb_word_table_reindex(WordTable *table);
/* A word's value, or 0. */
uint64_t pb_word_table_get(const WordTable *table, pybpe_bytes word, uint32_t hash);
void pb_word_table_free(Context *context, WordTable *table);
