/* Words are looked up in short runs: one pass makes their keys and asks for their slots, and by the
 * time a second pass compares them, the slots have arrived. New words go to the model together. */
#include "engine/cache.h"

enum {
    LONGEST_CACHED = 255,
    SMALLEST_TABLE = 512,
    GROWTH = 4,
    WORDS_PER_RUN = 512,
    MOST_LAST_WORDS = 48,
    TEXT_PER_SLOT = 16,
    LARGEST_GUESS = 1 << 18, /* beyond this, fresh pages cost more than growing by small steps */
    TAG_SHIFT = 56
};

#define LONG_TAG (UINT64_C(0xFF) << TAG_SHIFT)

/* ---- The table ------------------------------------------------------------------------------- */

static bool is_empty(const Slot *slot) { return slot->key[1] == 0; }

static Slot *next_slot(const Cache *cache, const Slot *slot) {
    return &cache->slots[(size_t)(slot + 1 - cache->slots) & cache->mask];
}

/* The mask is scaled to bytes beforehand, which saves the hot loop a shift. */
ALWAYS_INLINE Slot *slot_at(Slot *slots, size_t byte_mask, uint64_t hash) {
    return (Slot *)((char *)slots + (hash & byte_mask));
}

static Slot *home_of(const Cache *cache, Key key) {
    uint64_t hash = key[1] >= LONG_TAG ? key[0] : hash_mix(key[0], key[1]);
    return slot_at(cache->slots, cache->mask * sizeof(Slot), hash);
}

static size_t largest_table(const Cache *cache) {
    return MAX(power_of_two_at_least(cache->bound / 2 / sizeof(Slot) + 1) / 2, 4 * WORDS_PER_ROUND);
}

static bool resize(Context *context, Cache *cache, size_t slot_count) {
    Slot *old = cache->slots, *slots = pb_allocate_table(context, slot_count + 1, sizeof *slots, 0);
    TRY(slots);
    size_t old_count = old ? cache->mask + 1 : 0;
    cache->slots = slots, cache->mask = slot_count - 1;
    slots[slot_count].count = NOT_CACHEABLE;
    for (size_t i = 0; i < old_count; i++) {
        if (is_empty(&old[i])) continue;
        Slot *slot = home_of(cache, old[i].key);
        while (!is_empty(slot)) slot = next_slot(cache, slot);
        *slot = old[i];
    }
    pb_free_table(context, old);
    return true;
}

static bool has_room(size_t slot_count, size_t words) { return words <= slot_count / 2; }

/* A table is worth growing large only for at least as much text as it has bytes. */
static size_t useful_table(const Cache *cache) {
    size_t earned = power_of_two_at_least(cache->text_seen / sizeof(Slot) + 1) / 2;
    return MIN(MAX(earned, LARGEST_GUESS), largest_table(cache));
}

static bool make_room(Context *context, Cache *cache, size_t words) {
    bool pool_is_full = cache->pool.count * sizeof(uint32_t) > cache->bound / 2;
    size_t slot_count = cache->slots ? cache->mask + 1 : 0;
    if (LIKELY(has_room(slot_count, cache->used + words) && !pool_is_full)) return true;
    if (pool_is_full || !has_room(useful_table(cache), cache->used + words)) {
        memset(cache->slots, 0, slot_count * sizeof(Slot));
        cache->used = cache->pool.count = 0;
    }
    size_t grown = MAX(slot_count, SMALLEST_TABLE);
    while (!has_room(grown, cache->used + words))
        grown *= grown * GROWTH <= LARGEST_GUESS ? GROWTH : 2;
    return grown == slot_count || resize(context, cache, MIN(grown, useful_table(cache)));
}

void pb_cache_start(Cache *cache, size_t bound) {
    cache->bound = MIN(bound, UINT32_MAX);
    cache->seed = pb_hash_seed();
    for (size_t size = 0; size <= KEY_BYTES; size++) {
        KeyForm *form = &cache->forms[size];
        uint64_t tag = 0x80 | size; /* neither zero nor LONG_TAG */
        memset(&form->keep, 0xFF, size % KEY_BYTES);
        form->flip = (Key){cache->seed.low, (cache->seed.high & ~LONG_TAG) | tag << TAG_SHIFT};
    }
}

void pb_cache_free(Context *context, Cache *cache) {
    pb_free_table(context, cache->slots);
    RELEASE(context, cache->pool);
    tokens_free(context, &cache->fresh);
}

bool pb_cache_expect(Context *context, Cache *cache, size_t length) {
    size_t wanted = MIN(MIN(length / TEXT_PER_SLOT, LARGEST_GUESS), largest_table(cache));
    return wanted <= GROWTH * MAX(cache->mask, SMALLEST_TABLE) ||
           resize(context, cache, power_of_two_at_least(wanted));
}

/* Until the model has answered, the slot says that the word is not cached, which is never wrong. */
static void claim(Cache *cache, Slot *slot, Key key, Passage word) {
    *slot = (Slot){.count = NOT_CACHEABLE, .key = key};
    cache->used++;
    cache->misses[cache->miss_count] = (WordJob){word.bytes, (uint32_t)word.size, 0, 0};
    cache->claimed[cache->miss_count++] = slot;
}

static bool add_to_pool(Context *context, Cache *cache, const void *bytes, size_t size,
                        uint32_t *place) {
    size_t cells = (size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    TRY(RESERVE(context, cache->pool, cells + IDS_PER_COPY));
    *place = (uint32_t)cache->pool.count;
    memcpy(cache->pool.items + *place, bytes, size);
    cache->pool.count += cells;
    return true;
}

/* ---- Short words ----------------------------------------------------------------------------- */

ALWAYS_INLINE bool holds(const Slot *slot, Key key) {
    return vectors_equal((Vector)slot->key, (Vector)key);
}

NEVER_INLINE void find_away_from_home(Cache *cache, const Words *words, size_t index, Key key) {
    if (key[1] == cache->forms[KEY_BYTES].flip[1]) {
        cache->long_words[cache->long_count++] = (uint32_t)index;
        return;
    }
    Slot *slot = cache->found[index];
    while (!is_empty(slot) && !holds(slot, key)) slot = next_slot(cache, slot);
    if (is_empty(slot)) claim(cache, slot, key, word_at(words, index));
    cache->found[index] = slot;
}

ALWAYS_INLINE uint32_t form_offset(uint32_t size) { return MIN(size, KEY_BYTES) * sizeof(KeyForm); }

/* Reads KEY_BYTES at `word`, whatever its size. */
ALWAYS_INLINE Key make_key(const Cache *cache, const uint8_t *word, size_t form_offset) {
    const KeyForm *form = (const KeyForm *)((const char *)cache->forms + form_offset);
    return ((Key)vector_load(word) & form->keep) ^ form->flip;
}

/* Half of all encoding time is spent here. */
NEVER_INLINE void find_run(Cache *cache, const Words *words, size_t first, size_t count) {
    const uint32_t *starts = words->starts + first, *ends = words->ends + first;
    const uint8_t *text = words->text.bytes;
    Slot *slots = cache->slots, **found = cache->found + first;
    size_t byte_mask = cache->mask * sizeof(Slot);
    uint32_t forms[WORDS_PER_RUN];
    Key keys[WORDS_PER_RUN];
    for (size_t i = 0; i < count; i++) forms[i] = form_offset(ends[i] - starts[i]);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        Key key = keys[i] = make_key(cache, text + starts[i], forms[i]);
        __builtin_prefetch(found[i] = slot_at(slots, byte_mask, hash_mix(key[0], key[1])));
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        if (UNLIKELY(!holds(found[i], keys[i])))
            find_away_from_home(cache, words, first + i, keys[i]);
}

/* The same in fewer loops, for a short text or the last words of a long one, which may be too near
 * the end to read a key. */
static void find_last(Cache *cache, const Words *words, size_t first) {
    const uint8_t *text = words->text.bytes;
    size_t size = words->text.size, tail_start = size - MIN(size, KEY_BYTES),
           count = words->count - first;
    uint8_t tail[2 * KEY_BYTES] = {0};
    if (LIKELY(size >= KEY_BYTES)) memcpy(tail, text + tail_start, KEY_BYTES);
    else memcpy(tail, text, size);
    uintptr_t bases[2] = {(uintptr_t)text, (uintptr_t)tail - tail_start};
    Slot **found = cache->found + first;
    Key keys[MOST_LAST_WORDS];
    for (size_t i = 0; i < count; i++) {
        uint32_t start = words->starts[first + i];
        const uint8_t *word = (const uint8_t *)(bases[start >= tail_start] + start);
        keys[i] = make_key(cache, word, form_offset(words->ends[first + i] - start));
        __builtin_prefetch(found[i] = home_of(cache, keys[i]));
    }
    for (size_t i = 0; i < count; i++)
        if (!holds(found[i], keys[i])) find_away_from_home(cache, words, first + i, keys[i]);
}

static void find_short_words(Cache *cache, const Words *words) {
    size_t in_runs = words->count > MOST_LAST_WORDS ? words->count - KEY_BYTES : 0;
    for (size_t first = 0; first < in_runs; first += WORDS_PER_RUN)
        find_run(cache, words, first, MIN(WORDS_PER_RUN, in_runs - first));
    find_last(cache, words, in_runs);
}

/* ---- Long words ------------------------------------------------------------------------------ */

static bool find_long_word(Context *context, Cache *cache, Passage word, uint64_t hash,
                           Slot **found) {
    Key key = {hash, LONG_TAG | (uint64_t)word.size << 32};
    Slot *slot = home_of(cache, key);
    for (; !is_empty(*found = slot); slot = next_slot(cache, slot))
        if (slot->key[0] == hash && slot->key[1] >> 32 == key[1] >> 32 &&
            memcmp(cache->pool.items + (uint32_t)slot->key[1], word.bytes, word.size) == 0)
            return true;
    uint32_t place;
    TRY(add_to_pool(context, cache, word.bytes, word.size, &place));
    claim(cache, slot, (Key){hash, key[1] | place}, word);
    return true;
}

/* In three passes, so that slots and then texts are on their way before they are needed. */
static bool find_long_words(Context *context, Cache *cache, const Words *words) {
    size_t count = cache->long_count;
    for (size_t i = 0; i < count; i++) {
        Passage word = word_at(words, cache->long_words[i]);
        cache->hashes[i] = hash_bytes(cache->seed, word.bytes, MIN(word.size, LONGEST_CACHED));
        __builtin_prefetch(home_of(cache, (Key){cache->hashes[i], LONG_TAG}));
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t place = (uint32_t)home_of(cache, (Key){cache->hashes[i], LONG_TAG})->key[1];
        __builtin_prefetch((const void *)((uintptr_t)cache->pool.items + place * sizeof(uint32_t)));
    }
    for (size_t i = 0; i < count; i++) {
        Passage word = word_at(words, cache->long_words[i]);
        Slot **found = &cache->found[cache->long_words[i]];
        if (word.size > LONGEST_CACHED) *found = &cache->slots[cache->mask + 1];
        else TRY(find_long_word(context, cache, word, cache->hashes[i], found));
    }
    return true;
}

/* ---- New words ------------------------------------------------------------------------------- */

static bool fill_claimed(Context *context, Cache *cache, const Model *model,
                         ModelScratch *scratch) {
    tokens_clear(&cache->fresh);
    TRY(pb_model_encode_many(context, model, scratch, cache->misses, cache->miss_count,
                             &cache->fresh));
    TRY(RESERVE(context, cache->fresh.ids, INLINE_IDS));
    for (size_t i = 0; i < cache->miss_count; i++) {
        const WordJob *miss = &cache->misses[i];
        const uint32_t *ids = cache->fresh.ids.items + miss->first;
        Slot *slot = cache->claimed[i];
        memcpy(slot->ids, ids, sizeof slot->ids);
        if (miss->count > INLINE_IDS && miss->count != NOT_CACHEABLE)
            TRY(add_to_pool(context, cache, ids, miss->count * sizeof *ids, &slot->ids[0]));
        slot->count = miss->count;
    }
    return true;
}

bool pb_cache_find(Context *context, Cache *cache, const Model *model, ModelScratch *scratch,
                   const Words *words) {
    cache->text_seen += words->ends[words->count - 1] - words->starts[0];
    TRY(make_room(context, cache, words->count));
    cache->miss_count = cache->long_count = 0;
    find_short_words(cache, words);
    TRY(find_long_words(context, cache, words));
    return cache->miss_count == 0 || fill_claimed(context, cache, model, scratch);
}
