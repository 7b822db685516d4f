/* Counts words on many threads. Each thread tallies common words in a small cache of its own, and
 * queues the rest for a shared table, which is cut into shards that are locked one at a time.
 * Memory therefore grows with the distinct words, and not with their number times the threads. */
#pragma once

#include "text/words.h"
#include "train/word_counts.h"

typedef struct Counter Counter;

bool pb_counter_new(Context *context, size_t thread_count, Counter **counter);
void pb_counter_free(Context *context, Counter *counter);

/* Counts each word `repeats` times. Different threads may call these two at once. */
bool pb_count_words(Context *context, Counter *counter, size_t thread, const Words *words,
                    uint64_t repeats);
bool pb_count_word(Context *context, Counter *counter, size_t thread, pybpe_bytes word,
                   uint64_t count);

/* If the words take more than `most_bytes`, drops the rarest until they take half as much, and adds
 * their counts to `dropped`. No thread may be counting. */
bool pb_counter_bound(Context *context, Counter *counter, size_t most_bytes, uint64_t *dropped);

/* Fills a zeroed list with all that was counted. */
bool pb_counter_list(Context *context, Counter *counter, WordList *list);
