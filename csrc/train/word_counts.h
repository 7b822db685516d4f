/* The distinct words of a corpus, and how often each came. */
#pragma once

#include "base/array.h"

/* Loops may read this many bytes past the last word of a trainer's pybpe_word_counts. */
enum { WORD_BYTES_PADDING = 32 };

/* For keep_going: what a call of the user's token filter counts as, since it may be slow. */
enum { WORK_PER_FILTER = 128 };

typedef struct {
    ByteArray bytes;
    U32Array bounds;
    U64Array counts;
} WordList;

static inline pybpe_bytes counted_word(const pybpe_word_counts *words, size_t index) {
    const uint32_t *bounds = words->bounds + index;
    return (pybpe_bytes){words->bytes + bounds[0], bounds[1] - bounds[0]};
}

static inline pybpe_word_counts words_of(const WordList *list) {
    return (pybpe_word_counts){list->counts.count, (const char *)list->bytes.items,
                               list->bounds.items, list->counts.items};
}

static inline int compare_bytes(pybpe_bytes a, pybpe_bytes b) {
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Gives a zeroed list room for exactly this much. */
bool pb_word_list_reserve(Context *context, WordList *list, size_t word_count, size_t byte_count);
void pb_word_list_free(Context *context, WordList *list);
/* Fills a zeroed list with `words` in the order of their bytes. */
bool pb_sort_words(Context *context, const pybpe_word_counts *words, WordList *sorted);

/* Needs room in the list. */
static inline void word_list_push(WordList *list, pybpe_bytes word, uint64_t count) {
    memcpy(list->bytes.items + list->bytes.count, word.data, word.size);
    list->bytes.count += word.size;
    list->bounds.items[list->bounds.count++] = (uint32_t)list->bytes.count;
    list->counts.items[list->counts.count++] = count;
}
