/* Nearly every word is short and in its home slot. A first pass settles those without a branch that
 * depends on the word, and lists the rest; so the CPU can wait for many slots at once. */
#include "engine/cache.h"

enum {
    KEY_BYTES = 16,
    LONGEST_CACHED = 255,
    SMALLEST_TABLE = 512,
    GROWTH = 4,
    WORDS_PER_PREFETCH = 128,
    TEXT_PER_SLOT = 32,
    LARGEST_GUESS = 1 << 18
};

#define LONG_KEY (UINT64_C(0xFF) << 56)

typedef struct {
    uint64_t low, high;
} Key;

/* ---- The table ------------------------------------------------------------------------------- */

ALWAYS_INLINE uint64_t hash_key(HashSeed seed, Key key) {
    return hash_mix(key.low ^ seed.low, key.high ^ seed.high);
}

static bool is_empty(const Slot *slot) { return slot->key[1] == 0; }

static size_t home_of(const Cache *cache, const Slot *slot) {
    Key key = {slot->key[0], slot->key[1]};
    return (key.high >= LONG_KEY ? key.low : hash_key(cache->seed, key)) & cache->mask;
}

static size_t largest_table(const Cache *cache) {
    return MAX(power_of_two_at_least(cache->bound / 2 / sizeof(Slot) + 1) / 2, 2 * WORDS_PER_ROUND);
}

static bool resize(Context *context, Cache *cache, size_t slot_count) {
    Slot *old = cache->slots, *slots = pb_allocate_table(context, slot_count + 1, sizeof *slots, 0);
    TRY(slots);
    size_t old_count = old ? cache->mask + 1 : 0;
    cache->slots = slots, cache->mask = slot_count - 1;
    slots[slot_count].count = NOT_CACHEABLE;
    for (size_t i = 0; i < old_count; i++) {
        if (is_empty(&old[i])) continue;
        size_t at = home_of(cache, &old[i]);
        while (!is_empty(&slots[at])) at = (at + 1) & cache->mask;
        slots[at] = old[i];
    }
    pb_free_table(context, old);
    return true;
}

static bool has_room(size_t slot_count, size_t words) { return words <= slot_count / 8 * 5; }

static bool make_room(Context *context, Cache *cache, size_t words) {
    bool pool_is_full = cache->pool.count * sizeof(uint32_t) > cache->bound / 2;
    size_t slot_count = cache->slots ? cache->mask + 1 : 0;
    if (LIKELY(has_room(slot_count, cache->used + words) && !pool_is_full)) return true;
    if (pool_is_full || !has_room(largest_table(cache), cache->used + words)) {
        memset(cache->slots, 0, slot_count * sizeof(Slot));
        cache->used = cache->pool.count = 0;
    }
    size_t grown = MAX(slot_count, SMALLEST_TABLE);
    while (!has_room(grown, cache->used + words)) grown *= GROWTH;
    return grown == slot_count || resize(context, cache, MIN(grown, largest_table(cache)));
}

void pb_cache_start(Cache *cache, size_t bound) {
    cache->bound = MIN(bound, UINT32_MAX);
    cache->seed = pb_hash_seed();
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

/* ---- Finding words --------------------------------------------------------------------------- */

#define LOW_BYTES(count) ((count) >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * ((count) & 7)) - 1)
#define KEY_FORM(size)                                                                             \
    {{LOW_BYTES(size), (size) > 8 ? LOW_BYTES((size) - 8) : 0}, (uint64_t)(size) << 56, 0}

/* By a word's size: which bytes are its key, and the tag to add. No slot has the last one's tag. */
static const struct {
    uint64_t keep[2], tag, padding;
} key_forms[KEY_BYTES + 1] = {KEY_FORM(0),
                              KEY_FORM(1),
                              KEY_FORM(2),
                              KEY_FORM(3),
                              KEY_FORM(4),
                              KEY_FORM(5),
                              KEY_FORM(6),
                              KEY_FORM(7),
                              KEY_FORM(8),
                              KEY_FORM(9),
                              KEY_FORM(10),
                              KEY_FORM(11),
                              KEY_FORM(12),
                              KEY_FORM(13),
                              KEY_FORM(14),
                              KEY_FORM(15),
                              {{0, 0}, (uint64_t)KEY_BYTES << 56, 0}};

/* Reads KEY_BYTES from `word`, whatever its size. */
ALWAYS_INLINE Key read_key(const uint8_t *word, size_t size) {
    size = MIN(size, KEY_BYTES);
    return (Key){load64(word) & key_forms[size].keep[0],
                 (load64(word + 8) & key_forms[size].keep[1]) | key_forms[size].tag};
}

ALWAYS_INLINE bool holds(const Slot *slot, Key key) {
    return ((slot->key[0] ^ key.low) | (slot->key[1] ^ key.high)) == 0;
}

/* The first pass. `text` must be readable for KEY_BYTES from each word's start, less `shift`. */
static size_t find_at_home(Cache *cache, const Words *words, size_t from, size_t to,
                           const uint8_t *text, uint32_t shift, size_t pending_count) {
    const Slot *slots = cache->slots;
    const uint32_t *starts = words->starts, *ends = words->ends;
    uint32_t *restrict found = cache->found, *restrict pending = cache->pending;
    HashSeed seed = cache->seed;
    size_t mask = cache->mask;
    for (size_t first = from; first < to; first += WORDS_PER_PREFETCH) {
        Key keys[WORDS_PER_PREFETCH];
        size_t end = MIN(first + WORDS_PER_PREFETCH, to);
        for (size_t i = first; i < end; i++) {
            Key key = keys[i - first] = read_key(text + (starts[i] - shift), ends[i] - starts[i]);
            size_t home = hash_key(seed, key) & mask;
            found[i] = (uint32_t)home;
            __builtin_prefetch(&slots[home]);
        }
        for (size_t i = first; i < end; i++) {
            pending[pending_count] = (uint32_t)i;
            pending_count += !holds(&slots[found[i]], keys[i - first]);
        }
    }
    return pending_count;
}

/* Until the model has answered, the slot says that the word is not cached, which is never wrong. */
static void claim(Cache *cache, size_t at, Key key, const uint8_t *word, uint32_t size) {
    cache->slots[at] = (Slot){.count = NOT_CACHEABLE, .key = {key.low, key.high}};
    cache->used++;
    cache->misses[cache->miss_count] = (WordJob){word, size, 0, 0};
    cache->claimed[cache->miss_count++] = (uint32_t)at;
}

static void find_short(Cache *cache, const Words *words, size_t index) {
    Passage word = word_at(words, index);
    uint8_t padded[KEY_BYTES] = {0};
    bool is_near_end = words->starts[index] + KEY_BYTES > words->text.size;
    Key key = read_key(is_near_end ? memcpy(padded, word.bytes, word.size) : word.bytes, word.size);
    size_t at = cache->found[index];
    while (!holds(&cache->slots[at], key) && !is_empty(&cache->slots[at]))
        at = (at + 1) & cache->mask;
    if (is_empty(&cache->slots[at])) claim(cache, at, key, word.bytes, (uint32_t)word.size);
    cache->found[index] = (uint32_t)at;
}

/* Makes room in the pool, where ids are read IDS_PER_COPY at a time. */
static bool pool_append(Context *context, Cache *cache, const void *bytes, size_t size,
                        uint32_t *place) {
    size_t cells = (size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    TRY(RESERVE(context, cache->pool, cells + IDS_PER_COPY));
    *place = (uint32_t)cache->pool.count;
    memcpy(cache->pool.items + *place, bytes, size);
    cache->pool.count += cells;
    return true;
}

static bool find_long(Context *context, Cache *cache, Passage word, uint64_t hash,
                      uint32_t *found) {
    uint64_t tag = LONG_KEY | (uint64_t)word.size << 32;
    size_t at = hash & cache->mask;
    for (; !is_empty(&cache->slots[at]); at = (at + 1) & cache->mask) {
        const Slot *slot = &cache->slots[at];
        if (slot->key[0] == hash && slot->key[1] >> 32 == tag >> 32 &&
            memcmp(cache->pool.items + (uint32_t)slot->key[1], word.bytes, word.size) == 0)
            break;
    }
    *found = (uint32_t)at;
    if (!is_empty(&cache->slots[at])) return true;
    uint32_t place;
    TRY(pool_append(context, cache, word.bytes, word.size, &place));
    claim(cache, at, (Key){hash, tag | place}, word.bytes, (uint32_t)word.size);
    return true;
}

/* In three passes, so that slots and then texts are on their way before they are needed. */
static bool find_long_words(Context *context, Cache *cache, const Words *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Passage word = word_at(words, cache->long_words[i]);
        cache->hashes[i] = hash_bytes(cache->seed, word.bytes, MIN(word.size, LONGEST_CACHED));
        __builtin_prefetch(&cache->slots[cache->hashes[i] & cache->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t place = (uint32_t)cache->slots[cache->hashes[i] & cache->mask].key[1];
        __builtin_prefetch((const void *)((uintptr_t)cache->pool.items + place * sizeof(uint32_t)));
    }
    for (size_t i = 0; i < count; i++) {
        Passage word = word_at(words, cache->long_words[i]);
        uint32_t *found = &cache->found[cache->long_words[i]];
        if (word.size > LONGEST_CACHED) *found = (uint32_t)cache->mask + 1;
        else TRY(find_long(context, cache, word, cache->hashes[i], found));
    }
    return true;
}

static bool fill_claimed(Context *context, Cache *cache, const Model *model,
                         ModelScratch *scratch) {
    tokens_clear(&cache->fresh);
    TRY(pb_model_encode_many(context, model, scratch, cache->misses, cache->miss_count,
                             &cache->fresh));
    TRY(RESERVE(context, cache->fresh.ids, INLINE_IDS));
    for (size_t i = 0; i < cache->miss_count; i++) {
        const WordJob *miss = &cache->misses[i];
        const uint32_t *ids = cache->fresh.ids.items + miss->first;
        Slot *slot = &cache->slots[cache->claimed[i]];
        memcpy(slot->ids, ids, sizeof slot->ids);
        if (miss->count > INLINE_IDS && miss->count != NOT_CACHEABLE)
            TRY(pool_append(context, cache, ids, miss->count * sizeof *ids, &slot->ids[0]));
        slot->count = miss->count;
    }
    return true;
}

bool pb_cache_find(Context *context, Cache *cache, const Model *model, ModelScratch *scratch,
                   const Words *words) {
    TRY(make_room(context, cache, words->count));
    /* The last few words are read from a padded copy. */
    size_t safe = words->count, size = words->text.size;
    while (safe > 0 && words->starts[safe - 1] + KEY_BYTES > size) safe--;
    size_t pending = find_at_home(cache, words, 0, safe, words->text.bytes, 0, 0);
    if (safe < words->count) {
        uint8_t tail[2 * KEY_BYTES] = {0};
        uint32_t shift = words->starts[safe];
        memcpy(tail, words->text.bytes + shift, size - shift);
        pending = find_at_home(cache, words, safe, words->count, tail, shift, pending);
    }

    size_t short_count = 0, long_count = 0;
    for (size_t i = 0; i < pending; i++) {
        uint32_t index = cache->pending[short_count] = cache->long_words[long_count] =
            cache->pending[i];
        bool is_long = words->ends[index] - words->starts[index] >= KEY_BYTES;
        short_count += !is_long, long_count += is_long;
    }
    cache->miss_count = 0;
    for (size_t i = 0; i < short_count; i++) find_short(cache, words, cache->pending[i]);
    TRY(find_long_words(context, cache, words, long_count));
    return cache->miss_count == 0 || fill_claimed(context, cache, model, scratch);
}
