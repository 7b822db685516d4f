/* The word cache: word -> ids. It belongs to one thread, grows with the text up to a bound, and
 * starts afresh when it gets there. */
#pragma once

#include "base/vector.h"
#include "model/model.h"

enum {
    KEY_BYTES = 16,
    INLINE_IDS = 3,
    IDS_PER_COPY = 16, /* pooled ids may be read this many at a time, past their end */
    WORDS_PER_ROUND = 4096
};

/* A word of up to 15 bytes is its own key, with its size in the last byte and the seed mixed in. A
 * longer one is keyed by its hash, its size and the place of its text in the pool. */
typedef VectorHalves Key;

typedef struct {
    uint32_t ids[INLINE_IDS]; /* if there are more, ids[0] is their place in the pool */
    uint32_t count;           /* or NOT_CACHEABLE */
    Key key;                  /* zero in an empty slot */
} Slot;

/* Makes the key of a word of one size from the 16 bytes at its start: (bytes & keep) ^ flip. */
typedef struct {
    Key keep, flip;
} KeyForm;

typedef struct {
    size_t bound; /* in bytes: half for the slots, half for the pool */
    HashSeed seed;
    KeyForm forms[KEY_BYTES + 1]; /* the last, for all longer words, matches no slot */
    Slot *slots; /* one more than the mask covers, which stands for any word too long to cache */
    size_t mask, used, text_seen;
    U32Array pool;

    /* For the round in hand. */
    Tokens fresh;
    size_t miss_count, long_count;
    Slot *found[WORDS_PER_ROUND];
    uint32_t long_words[WORDS_PER_ROUND];
    uint64_t hashes[WORDS_PER_ROUND];
    WordJob misses[WORDS_PER_ROUND];
    Slot *claimed[WORDS_PER_ROUND]; /* by each miss */
} Cache;

void pb_cache_start(Cache *cache, size_t bound);
void pb_cache_free(Context *context, Cache *cache);

/* Sizes the cache for a text of `length`, to spare it some rounds of growing. */
bool pb_cache_expect(Context *context, Cache *cache, size_t length);

/* Fills cache->found for 1 to WORDS_PER_ROUND words, asking the model for those that are new. */
bool pb_cache_find(Context *context, Cache *cache, const Model *model, ModelScratch *scratch,
                   const Words *words);

static inline const uint32_t *cached_ids(const Cache *cache, const Slot *slot) {
    return slot->count <= INLINE_IDS ? slot->ids : cache->pool.items + slot->ids[0];
}
