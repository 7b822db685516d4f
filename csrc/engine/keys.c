#include "engine/keys.h"

/* By a word's size: which bits of the 16 bytes at its start the key keeps, and which it adds. */
typedef struct {
    uint64_t keep[2], add;
    uint64_t padding;
} KeyForm;

#define LOW_BYTES(count) ((UINT64_C(1) << 4 * (count) << 4 * (count)) - 1)
#define FORM(size)                                                                                 \
    {{LOW_BYTES(MIN(size, 8)), LOW_BYTES(MIN(MAX(size, 8), SHORT_WORD_BYTES) - 8)},                \
     (uint64_t)(size) << KEY_SIZE_SHIFT,                                                           \
     0}

static const KeyForm FORMS[KEY_BYTES + 1] = {
    FORM(0), FORM(1),  FORM(2),  FORM(3),  FORM(4),  FORM(5),  FORM(6),  FORM(7), FORM(8),
    FORM(9), FORM(10), FORM(11), FORM(12), FORM(13), FORM(14), FORM(15), FORM(16)};

/* Does words[first .. end). `bytes` has the text from `offset` on, and room to read each key. */
ALWAYS_INLINE void make_keys_from(const uint8_t *bytes, size_t offset, const Words *words,
                                  size_t first, size_t end, HashSeed seed, const CacheTable *table,
                                  RoundWords *round) {
    const uint32_t *starts = words->starts, *ends = words->ends;
    Slot *index = table->index;
    uint32_t index_mask = table->index_mask;
    size_t long_count = round->long_words.count;
    for (size_t i = first; i < end; i++) {
        size_t size = MIN(ends[i] - starts[i], KEY_BYTES);
        const uint8_t *word = bytes + (starts[i] - offset);
        uint64_t low = load64(word) & FORMS[size].keep[0];
        uint64_t high = (load64(word + 8) & FORMS[size].keep[1]) | FORMS[size].add;
        round->keys[i][0] = low;
        round->keys[i][1] = high;
        round->hashes[i] = (uint32_t)hash_mix(low ^ seed.low, high ^ seed.high);
        round->homes[i] = round->hashes[i] & index_mask;
        __builtin_prefetch(slot_at(index, round->homes[i]));
        round->long_words.items[long_count] = (uint32_t)i;
        long_count += size / KEY_BYTES;
    }
    round->long_words.count = long_count;
}

static void make_keys(const Words *words, const HashSeed *seed, const CacheTable *table,
                      RoundWords *round) {
    TextTail tail;
    copy_text_tail(words->text, &tail);
    size_t in_place = words->count;
    while (in_place > 0 && words->starts[in_place - 1] >= tail.start) in_place--;
    round->long_words.count = 0;
    clear_last_homes(words->count, round);
    make_keys_from(words->text.bytes, 0, words, 0, in_place, *seed, table, round);
    make_keys_from(tail.bytes, tail.start, words, in_place, words->count, *seed, table, round);
}

static void compare_keys(const uint8_t *records, size_t count, RoundWords *round) {
    size_t deferred_count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const Record *record = (const Record *)(records + round->records[i]);
        round->deferred.items[deferred_count] = (uint32_t)i;
        deferred_count += !vectors_equal((Vector)record->key, (Vector)round->keys[i]);
    }
    round->deferred.count = deferred_count;
}

static void list_unfinished(size_t count, RoundWords *round) {
    size_t listed = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        round->unfinished.items[listed] = (uint32_t)i;
        listed += round->places[i + 1] - round->places[i] > FIRST_IDS;
    }
    round->unfinished.count = listed;
}

KeyPasses pb_key_passes(CpuLevel level) {
#ifdef __x86_64__
    if (level == CPU_AVX512)
        return (KeyPasses){pb_make_keys_avx512, pb_compare_keys_avx512, pb_list_unfinished_avx512};
    if (level == CPU_AVX2)
        return (KeyPasses){pb_make_keys_avx2, pb_compare_keys_avx2, pb_list_unfinished_avx2};
#endif
    (void)level;
    return (KeyPasses){make_keys, compare_keys, list_unfinished};
}
