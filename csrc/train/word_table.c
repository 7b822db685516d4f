#include "train/word_table.h"

#include "train/word_counts.h"

static inline Entry *entry_of(const WordTable *table, WordSlot slot) {
    return (Entry *)(table->entries.items + slot.place - 1);
}

/* The word's slot, or the empty one where it belongs. */
static inline WordSlot *find_slot(const WordTable *table, pybpe_bytes word, uint32_t hash) {
    for (size_t index = hash;; index++) {
        WordSlot *slot = table->slots + (index & (table->slot_count - 1));
        if (!slot->place) return slot;
        if (slot->hash != hash) continue;
        const Entry *entry = entry_of(table, *slot);
        if (entry->size == word.size && memcmp(entry->bytes, word.data, word.size) == 0)
            return slot;
    }
}

static void place_slot(WordSlot *slots, size_t slot_count, WordSlot slot) {
    size_t index = slot.hash;
    while (slots[index & (slot_count - 1)].place) index++;
    slots[index & (slot_count - 1)] = slot;
}

static bool reserve_slots(Context *context, WordTable *table, size_t word_count) {
    size_t needed = word_count + word_count / 2 + 1;
    if (needed <= table->slot_count) return true;
    size_t slot_count = power_of_two_at_least(needed);
    WordSlot *slots = pb_allocate_table(context, slot_count, sizeof *slots, 0);
    TRY(slots);
    for (size_t old = 0; old < table->slot_count; old++) {
        if (!keep_going(context, 1)) {
            pb_free_table(context, slots);
            return false;
        }
        if (table->slots[old].place) place_slot(slots, slot_count, table->slots[old]);
    }
    pb_free_table(context, table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    return true;
}

bool pb_word_table_add(Context *context, WordTable *table, U64Array *entries) {
    if (table->entries.count + entries->count >= UINT32_MAX)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED, "the corpus has too many distinct words");
    TRY(reserve_slots(context, table, table->word_count + entries->count / entry_units(0)));
    TRY(RESERVE(context, table->entries, entries->count));

    /* Two passes prefetch the slots and then the entries, so that the third seldom waits. */
    const Entry *entry;
    size_t mask = table->slot_count - 1;
    FOR_EACH_ENTRY(entry, *entries) __builtin_prefetch(table->slots + (entry->hash & mask));
    FOR_EACH_ENTRY(entry, *entries)
    __builtin_prefetch(table->entries.items + table->slots[entry->hash & mask].place);
    FOR_EACH_ENTRY(entry, *entries) {
        WordSlot *slot = find_slot(table, (pybpe_bytes){entry->bytes, entry->size}, entry->hash);
        if (slot->place) {
            uint64_t *value = &entry_of(table, *slot)->value;
            if (__builtin_add_overflow(*value, entry->value, value)) *value = UINT64_MAX;
            continue;
        }
        *slot = (WordSlot){entry->hash, (uint32_t)table->entries.count + 1};
        memcpy(entry_of(table, *slot), entry, entry_units(entry->size) * sizeof(uint64_t));
        table->entries.count += entry_units(entry->size);
        table->word_count++;
    }
    entries->count = 0;
    return true;
}

void pb_word_table_reindex(WordTable *table) {
    if (!table->slot_count) return;
    memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    table->word_count = 0;
    const Entry *entry;
    FOR_EACH_ENTRY(entry, table->entries) {
        size_t first_unit = (size_t)((const uint64_t *)entry - table->entries.items);
        place_slot(table->slots, table->slot_count,
                   (WordSlot){entry->hash, (uint32_t)first_unit + 1});
        table->word_count++;
    }
}

uint64_t pb_word_table_get(const WordTable *table, pybpe_bytes word, uint32_t hash) {
    if (!table->slot_count) return 0;
    WordSlot slot = *find_slot(table, word, hash);
    return slot.place ? entry_of(table, slot)->value : 0;
}

void pb_word_table_free(Context *context, WordTable *table) {
    RELEASE(context, table->entries);
    pb_free_table(context, table->slots);
    *table = (WordTable){0};
}
