/* The two passes of a look-up that vector code does best: making each word's key, and comparing
 * those with the records that the index names. Each CPU level has its own hash. */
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

/* For each word of a round. These are large and never cleared: each is written before it is read.
 */
typedef struct {
    _Alignas(CACHE_LINE) WordKey keys[WORDS_PER_ROUND];
    uint32_t hashes[WORDS_PER_ROUND];
    uint32_t records[WORDS_PER_ROUND + WORDS_PER_GROUP];
    WordNumbers long_words, deferred;
} RoundWords;

typedef struct {
    /* Sets `keys` and `hashes`, the latter to the end of the last group, and lists `long_words`. */
    void (*make)(const Words *words, HashSeed seed, RoundWords *round);
    /* Lists as `deferred` those of `count` words whose `records` have another key. */
    void (*compare)(const uint8_t *records, size_t count, RoundWords *round);
} KeyPasses;

KeyPasses pb_key_passes(CpuLevel level);

/* In keys_avx512.c. */
void pb_make_keys_avx512(const Words *words, HashSeed seed, RoundWords *round);
void pb_compare_keys_avx512(const uint8_t *records, size_t count, RoundWords *round);
