/* The word cache: word -> ids. It belongs to one thread, grows with the text up to a bound, and
 * starts afresh when it gets there. */
#pragma once

#include "model/model.h"

enum {
    INLINE_IDS = 3,
    IDS_PER_COPY = 8, /* this many can be read from cached_ids, whatever the count */
    WORDS_PER_ROUND = 4096
};

/* A word of up to 15 bytes is its own key, with its size in the last byte. A longer one is keyed by
 * its hash, its size and the place of its text in the pool. */
typedef struct {
    uint32_t ids[INLINE_IDS]; /* if there are more, ids[0] is their place in the pool */
    uint32_t count;           /* or NOT_CACHEABLE */
    uint64_t key[2];
} Slot;

typedef struct {
    size_t bound; /* in bytes: half for the slots, half for the pool */
    HashSeed seed;
    Slot *slots; /* one more than the mask covers, which stands for any word too long to cache */
    size_t mask, used;
    U32Array pool;

    /* For the round in hand. */
    Tokens fresh;
    uint32_t found[WORDS_PER_ROUND]; /* each word's slot */
    uint32_t pending[WORDS_PER_ROUND + 1], long_words[WORDS_PER_ROUND + 1];
    uint64_t hashes[WORDS_PER_ROUND];
    WordJob misses[WORDS_PER_ROUND];
    uint32_t claimed[WORDS_PER_ROUND]; /* each miss's slot */
    size_t miss_count;
} Cache;

void pb_cache_start(Cache *cache, size_t bound);
void pb_cache_free(Context *context, Cache *cache);

/* Sizes the cache for a text of `length`, to spare it some rounds of growing. */
bool pb_cache_expect(Context *context, Cache *cache, size_t length);

/* Fills cache->found for up to WORDS_PER_ROUND words, asking the model for those that are new. */
bool pb_cache_find(Context *context, Cache *cache, const Model *model, ModelScratch *scratch,
                   const Words *words);

ALWAYS_INLINE const uint32_t *cached_ids(const uint32_t *pool, const Slot *slot) {
    uintptr_t pooled = (uintptr_t)pool + slot->ids[0] * sizeof *pool;
    uintptr_t is_pooled = -(uintptr_t)(slot->count > INLINE_IDS); /* a branch would mispredict */
    return (const uint32_t *)((uintptr_t)slot ^ (((uintptr_t)slot ^ pooled) & is_pooled));
}
