/* Words to ids, through the cache. A Lookup belongs to one thread. */
#pragma once

#include "engine/cache.h"
#include "engine/keys.h"
#include "model/model.h"

/* Enough for the model to overlap its waits, and few enough that other threads soon see them. */
enum { MISSES_PER_BATCH = 128 };

/* Two equal words of a round, by number. */
typedef struct {
    uint16_t word, earlier;
} RepeatedWord;
_Static_assert(WORDS_PER_ROUND <= UINT16_MAX, "they fit");

typedef struct {
    RoundWords round;
    uint32_t counts[WORDS_PER_ROUND]; /* see pb_look_up */
    bool has_uncached;

    /* Optional: the addresses of text that will soon be read. Rounds prefetch it bit by bit. */
    uintptr_t upcoming, upcoming_end;

    Cache *cache;
    CacheReader reader;
    KeyPasses passes;

    /* For the round in hand. */
    const Words *words;
    CacheTable *young, *old;
    bool is_full; /* some words did not fit in `young` */
    size_t miss_count;
    uint32_t misses[MISSES_PER_BATCH];
    uint16_t latest_of_hash[1024]; /* the last deferred word that had such a hash */
    size_t repeat_count;
    RepeatedWord repeats[WORDS_PER_ROUND];
    Tokens miss_tokens;
} Lookup;

bool pb_lookup_new(Context *context, Cache *cache, CpuLevel level, Lookup **lookup);
void pb_lookup_free(Context *context, Lookup *lookup);

/* Appends the ids of 1 to WORDS_PER_ROUND words, and has the model encode those that are new. Words
 * that cannot be cached are left out, and set `has_uncached`. In that case, or `with_counts`, it
 * sets `counts` to the number of each word's ids, or to NOT_CACHEABLE. */
bool pb_look_up(Context *context, Lookup *lookup, const Model *model, ModelScratch *scratch,
                const Words *words, bool with_counts, U32Array *ids);
