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

/* A word whose ids were not to hand when its turn came. */
typedef struct {
    uint32_t word;
    uint32_t place; /* where its ids belong among the ready ones */
    const Slot *slot;
} Latecomer;

typedef struct {
    SlotTable table;
    HashSeed seed;
    KeyForm forms[KEY_BYTES + 1]; /* the last, for all longer words, matches no slot */
    Tokens fresh;

    /* For the round in hand. */
    const Words *words;
    size_t late_count, long_count, miss_count;
    bool left_some_out;
    uint8_t tail[SHORT_TEXT + KEY_BYTES]; /* the text's end, with room to read a key */
    uint32_t counts[WORDS_PER_ROUND];     /* of each word's ids, or NOT_CACHEABLE */
    Latecomer latecomers[WORDS_PER_ROUND];
    Latecomer *long_words[WORDS_PER_ROUND];
    uint64_t hashes[WORDS_PER_ROUND]; /* of each long word */
    WordQuery misses[WORDS_PER_ROUND];
    Slot *claimed[WORDS_PER_ROUND]; /* by each miss */
    uint32_t ready[WORDS_PER_ROUND * IDS_PER_COPY + IDS_PER_MOVE];
} Cache;

void pb_cache_start(Cache *cache, size_t bound);
void pb_cache_free(Context *context, Cache *cache);

/* Appends the ids of 1 to WORDS_PER_ROUND words, asking the model for those that are new, and sets
 * `counts`. Words that cannot be cached are left out, and then `left_some_out` is set. */
bool pb_cache_encode(Context *context, Cache *cache, const Model *model, ModelScratch *scratch,
                     const Words *words, U32Array *ids);
