/* The passes of a look-up that vector code does best (see lookup.c). Each CPU level has its own
 * hash, and its own padding of keys. */
#pragma once

#include "base/cpu.h"
#include "engine/cache_table.h"
#include "text/words.h"

enum {
    WORDS_PER_ROUND = 4096,
    WORDS_PER_GROUP = 16 /* passes take whole groups, so that a short text has few branches */
};

/* Some of a round's words, by number. A whole group may be written past the end. */
typedef struct {
    size_t count;
    uint32_t items[WORDS_PER_ROUND + WORDS_PER_GROUP];
} WordNumbers;

/* For each word of a round. These are large, and are not cleared between rounds. */
typedef struct {
    _Alignas(CACHE_LINE) WordKey keys[WORDS_PER_ROUND];
    uint32_t hashes[WORDS_PER_ROUND];
    uint32_t homes[WORDS_PER_ROUND]; /* home_of_hash */
    uint32_t records[WORDS_PER_ROUND + WORDS_PER_GROUP];
    uint32_t places[WORDS_PER_ROUND + 1]; /* of each word's first id, and then their end */
    WordNumbers long_words, deferred, unfinished;
} RoundWords;

typedef struct {
    /* Sets `keys`, `hashes` and `homes`, the last to the end of the last group, and lists
     * `long_words`. It prefetches the homes, so that their wait overlaps its arithmetic. */
    void (*make)(const Words *words, const HashSeed *seed, const CacheTable *table,
                 RoundWords *round);
    /* Lists as `deferred`, in order, those of `count` words whose `records` have another key. */
    void (*compare)(const uint8_t *records, size_t count, RoundWords *round);
    /* Lists as `unfinished` those of `count` words whose `places` leave room for over FIRST_IDS. */
    void (*list_unfinished)(size_t count, RoundWords *round);
} KeyPasses;

KeyPasses pb_key_passes(CpuLevel level);

/* Words too near the text's end to read a key from are read from this copy. */
typedef struct {
    size_t start; /* in the text */
    uint8_t bytes[2 * KEY_BYTES];
} TextTail;

ALWAYS_INLINE void copy_text_tail(TextView text, TextTail *tail) {
    tail->start = MAX(text.size, KEY_BYTES) - KEY_BYTES;
    copy_padded(tail->bytes, sizeof tail->bytes, text.bytes + tail->start, text.size - tail->start);
}

/* For a `make` that does not work in whole groups. */
ALWAYS_INLINE void clear_last_homes(size_t count, RoundWords *round) {
    memset(round->homes + (count - 1) / WORDS_PER_GROUP * WORDS_PER_GROUP, 0,
           WORDS_PER_GROUP * sizeof *round->homes);
}

/* Asks for `count` homes from well before `first`, since the latest are still being worked out. */
ALWAYS_INLINE void prefetch_earlier_homes(Slot *index, const RoundWords *round, size_t first,
                                          size_t count) {
    enum { LAG = 2 * WORDS_PER_GROUP };
    if (first < LAG) return;
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(slot_at(index, round->homes[first - LAG + i]));
}

/* In keys_avx2.c and keys_avx512.c. */
void pb_make_keys_avx2(const Words *words, const HashSeed *seed, const CacheTable *table,
                       RoundWords *round);
void pb_compare_keys_avx2(const uint8_t *records, size_t count, RoundWords *round);
void pb_list_unfinished_avx2(size_t count, RoundWords *round);
void pb_make_keys_avx512(const Words *words, const HashSeed *seed, const CacheTable *table,
                         RoundWords *round);
void pb_compare_keys_avx512(const uint8_t *records, size_t count, RoundWords *round);
void pb_list_unfinished_avx512(size_t count, RoundWords *round);
