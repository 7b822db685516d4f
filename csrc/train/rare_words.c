/* A word's rank is the class of its count, and then a hash of its bytes. The hash chooses among
 * words that are equally rare, so those that stay are a fair sample of them. Both parts are one
 * byte, and a histogram of each finds the rank below which words must go. */
#include "train/rare_words.h"

enum { SLOT_BYTES_A_WORD = 3 * sizeof(WordSlot), DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

size_t pb_word_table_bytes(const WordTable *table) {
    return table->entries.count * sizeof(uint64_t) + table->word_count * SLOT_BYTES_A_WORD;
}

static size_t entry_bytes(const Entry *entry) {
    return entry_units(entry->size) * sizeof(uint64_t) + SLOT_BYTES_A_WORD;
}

/* Counts up to 7 have a class each. Above, there are four classes to a power of two. */
static unsigned class_of_count(uint64_t count) {
    unsigned shift = 61 - (unsigned)__builtin_clzll(count | 4);
    return 4 * shift + (unsigned)(count >> shift);
}

/* The table's own hash has a random seed, and so would drop other words in each run. */
static unsigned lot_of(const Entry *entry) {
    const HashSeed fixed = {GOLDEN_RATIO, ~GOLDEN_RATIO};
    return (unsigned)(hash_bytes(fixed, entry->bytes, entry->size) >> (64 - DIGIT_BITS));
}

/* Takes the digits that fit out of `room`, from the highest down. Returns the first that does not.
 */
static unsigned first_without_room(const size_t sizes[DIGITS], size_t *room) {
    unsigned digit = DIGITS - 1;
    for (; digit > 0 && sizes[digit] <= *room; digit--) *room -= sizes[digit];
    return digit;
}

/* The highest rank that is dropped. */
typedef struct {
    unsigned class, lot;
} Cutoff;

static bool find_cutoff(Context *context, WordTable *const *tables, size_t table_count, size_t room,
                        Cutoff *cutoff) {
    size_t by_class[DIGITS] = {0}, by_lot[DIGITS] = {0};
    const Entry *entry;
    for (size_t i = 0; i < table_count; i++) FOR_EACH_ENTRY(entry, tables[i]->entries) {
            TRY(keep_going(context, 1));
            by_class[class_of_count(entry->value)] += entry_bytes(entry);
        }
    cutoff->class = first_without_room(by_class, &room);
    for (size_t i = 0; i < table_count; i++) FOR_EACH_ENTRY(entry, tables[i]->entries) {
            TRY(keep_going(context, 1));
            if (class_of_count(entry->value) == cutoff->class)
                by_lot[lot_of(entry)] += entry_bytes(entry);
        }
    cutoff->lot = first_without_room(by_lot, &room);
    return true;
}

/* Slides the entries that stay down over the others. The table is broken until this returns, so it
 * cannot be interrupted. */
static void drop_from(WordTable *table, Cutoff cutoff, uint64_t *dropped) {
    size_t kept = 0;
    for (size_t at = 0, units; at < table->entries.count; at += units) {
        const Entry *entry = (const Entry *)(table->entries.items + at);
        units = entry_units(entry->size);
        unsigned class = class_of_count(entry->value);
        if (class > cutoff.class || (class == cutoff.class && lot_of(entry) > cutoff.lot)) {
            memmove(table->entries.items + kept, entry, units * sizeof(uint64_t));
            kept += units;
        } else if (__builtin_add_overflow(*dropped, entry->value, dropped)) {
            *dropped = UINT64_MAX;
        }
    }
    table->entries.count = kept;
    pb_word_table_reindex(table);
}

bool pb_drop_rarest(Context *context, WordTable *const *tables, size_t table_count, size_t room,
                    uint64_t *dropped) {
    Cutoff cutoff;
    TRY(find_cutoff(context, tables, table_count, room, &cutoff));
    for (size_t i = 0; i < table_count; i++) {
        drop_from(tables[i], cutoff, dropped);
        TRY(keep_going(context, tables[i]->entries.count));
    }
    return true;
}
