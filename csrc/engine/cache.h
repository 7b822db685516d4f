/* The word cache: word -> ids. It belongs to one thread. */
#pragma once

#include "engine/slots.h"
#include "model/model.h"

enum {
    KEY_BYTES = 16,
    SHORT_TEXT = 256,
    IDS_PER_MOVE = 32 /* runs of ids are moved this many at a time, past their end */
};

/* Makes the key of a word of one size from the 16 bytes at its start: (bytes & keep) ^ flip. */
typedef struct {
    SlotKey keep, flip;
} KeyForm;

/* A word whose ids could not be copied when its turn came: a miss, a long word, or one with more
 * than IDS_PER_COPY ids. */
typedef struct {
    uint32_t word;
    uint32_t place; /* where its ids belong in `hit_ids` */
    const Slot *slot;
} DeferredWord;

/* The lists of one call of pb_cache_encode. They are large and are never cleared: each call writes
 * an item before it reads it. */
typedef struct {
    const Words *words;
    size_t deferred_count, long_count, miss_count;
    bool has_uncacheable;
    uint32_t counts[WORDS_PER_ROUND];       /* of each word's ids, or NOT_CACHEABLE */
    DeferredWord deferred[WORDS_PER_ROUND]; /* in the order of the words */
    DeferredWord *long_words[WORDS_PER_ROUND];
    uint64_t hashes[WORDS_PER_ROUND]; /* of each long word */
    WordQuery misses[WORDS_PER_ROUND];
    Slot *claimed[WORDS_PER_ROUND];                                  /* by each miss */
    uint32_t hit_ids[WORDS_PER_ROUND * IDS_PER_COPY + IDS_PER_MOVE]; /* of all words not deferred */
} CacheRound;

typedef struct {
    SlotTable table;
    HashSeed seed;
    KeyForm forms[KEY_BYTES + 1]; /* the last, for all longer words, matches no slot */
    Tokens miss_tokens;
    uint8_t tail[SHORT_TEXT + KEY_BYTES]; /* the text's end, with room to read a key */
    CacheRound round;
} Cache;

/* `bound` is in bytes. */
bool pb_cache_new(Context *context, size_t bound, Cache **cache);
void pb_cache_free(Context *context, Cache *cache);

/* Appends the ids of 1 to WORDS_PER_ROUND words, asking the model for the misses, and sets
 * `round.counts`. Words that cannot be cached are left out, and set `round.has_uncacheable`. */
bool pb_cache_encode(Context *context, Cache *cache, const Model *model, ModelScratch *scratch,
                     const Words *words, U32Array *ids);
