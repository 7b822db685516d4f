#include "train/word_counts.h"

bool pb_word_list_reserve(Context *context, WordList *list, size_t word_count, size_t byte_count) {
    ASSERT(byte_count + 2 * word_count <= PYBPE_MAX_WORD_BYTES); /* by the counter's bound */
    TRY(RESERVE(context, list->bytes, byte_count + WORD_BYTES_PADDING) &&
        RESERVE(context, list->bounds, word_count + 1) &&
        RESERVE(context, list->counts, word_count));
    memset(list->bytes.items + byte_count, 0, WORD_BYTES_PADDING);
    return PUSH(context, list->bounds, 0);
}

void pb_word_list_free(Context *context, WordList *list) {
    RELEASE(context, list->bytes);
    RELEASE(context, list->bounds);
    RELEASE(context, list->counts);
}

/* A word's first bytes settle most comparisons without a visit to the word. */
typedef struct {
    uint64_t head;
    uint32_t index;
} SortKey;

static SortKey sort_key(const pybpe_word_counts *words, size_t index) {
    pybpe_bytes word = counted_word(words, index);
    SortKey key = {0, (uint32_t)index};
    for (size_t i = 0; i < sizeof key.head; i++)
        key.head = key.head << 8 | (i < word.size ? (uint8_t)word.data[i] : 0);
    return key;
}

static inline bool sorts_before(const pybpe_word_counts *words, SortKey a, SortKey b) {
    if (a.head != b.head) return a.head < b.head;
    return compare_bytes(counted_word(words, a.index), counted_word(words, b.index)) < 0;
}

/* A merge sort, because qsort cannot be interrupted. Both arrays start with the same keys. */
static bool sort_into(Context *context, const pybpe_word_counts *words, SortKey *keys,
                      SortKey *spare, size_t count) {
    if (count < 2) return true;
    size_t half = count / 2;
    TRY(sort_into(context, words, spare, keys, half) &&
        sort_into(context, words, spare + half, keys + half, count - half));
    for (size_t done = 0, left = 0, right = half; done < count; done++) {
        TRY(keep_going(context, 1));
        bool take_left =
            right == count || (left < half && sorts_before(words, spare[left], spare[right]));
        keys[done] = spare[take_left ? left++ : right++];
    }
    return true;
}

bool pb_sort_words(Context *context, const pybpe_word_counts *words, WordList *sorted) {
    size_t count = words->word_count;
    SortKey *keys = pb_allocate(context, count, 2 * sizeof *keys);
    TRY(keys);
    for (size_t i = 0; i < count; i++) keys[i] = keys[count + i] = sort_key(words, i);
    bool ok = sort_into(context, words, keys, keys + count, count) &&
              pb_word_list_reserve(context, sorted, count, words->bounds[count]);
    for (size_t i = 0; ok && i < count; i++) {
        word_list_push(sorted, counted_word(words, keys[i].index), words->counts[keys[i].index]);
        ok = keep_going(context, 1);
    }
    pb_free(context, keys);
    return ok;
}
