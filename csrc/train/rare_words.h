/* Keeps tables of word counts within a bound, by dropping the rarest words. */
#pragma once

#include "train/word_table.h"

/* The most memory that the words can take: their entries, and slots in a table that has just grown.
 */
size_t pb_word_table_bytes(const WordTable *table);

/* Keeps the commonest words that together take at most `room` bytes, and adds the counts of the
 * others to `dropped`. Which they are depends on neither their order nor their table. */
bool pb_drop_rarest(Context *context, WordTable *const *tables, size_t table_count, size_t room,
                    uint64_t *dropped);
