/* A round of words takes four passes:
 *
 *   copy_hits        copies the ids of the short words that the table has, and defers the others
 *   find_long_words  looks up the long words among those
 *   fill_claimed     has the model encode all the misses together
 *   write_in_order   puts the ids of the deferred words between those of the hits
 *
 * A deferred word points at its slot from the first pass to the last. So the table is neither
 * resized nor emptied during a round, and a slot that may be pointed at never moves. */
#include "engine/cache.h"

enum { LONGEST_CACHED = 255, WORDS_AHEAD = 64 };

static const Slot too_long = {.count = NOT_CACHEABLE};

bool pb_cache_new(Context *context, size_t bound, Cache **result) {
    TRY(*result = pb_allocate(context, 1, sizeof **result));
    Cache *cache = *result;
    cache->table = (SlotTable){.bound = MIN(bound, UINT32_MAX)};
    cache->miss_tokens = (Tokens){0};
    memset(cache->tail, 0, sizeof cache->tail);
    cache->seed = pb_hash_seed();
    for (size_t size = 0; size <= KEY_BYTES; size++) {
        KeyForm *form = &cache->forms[size];
        uint64_t tag = 0x80 | size; /* neither zero nor LONG_TAG */
        form->keep = (SlotKey){0, 0};
        memset(&form->keep, 0xFF, size % KEY_BYTES);
        form->flip = (SlotKey){cache->seed.low, (cache->seed.high & ~LONG_TAG) | tag << TAG_SHIFT};
    }
    return true;
}

void pb_cache_free(Context *context, Cache *cache) {
    if (!cache) return;
    pb_slots_free(context, &cache->table);
    tokens_free(context, &cache->miss_tokens);
    pb_free(context, cache);
}

/* Until the model has answered, the slot says that the word is not cached, which is never wrong. */
static void claim(Cache *cache, Slot *slot, SlotKey key, TextView word) {
    CacheRound *round = &cache->round;
    ASSERT(slot_is_empty(slot) && round->miss_count < round->words->count);
    *slot = (Slot){.count = NOT_CACHEABLE, .key = key};
    cache->table.used++;
    round->misses[round->miss_count] = (WordQuery){word.bytes, (uint32_t)word.size, 0, 0};
    round->claimed[round->miss_count] = slot;
    round->miss_count++;
}

/* ---- Short words ----------------------------------------------------------------------------- */

/* A ring of the words whose home slots are on their way from memory. */
typedef struct {
    SlotKey keys[WORDS_AHEAD];
    Slot *homes[WORDS_AHEAD];
} Prefetched;

/* Where a word's KeyForm is, in bytes, which saves the hot loop a shift. */
ALWAYS_INLINE uint32_t form_offset(const Words *words, size_t word) {
    return MIN(words->ends[word] - words->starts[word], KEY_BYTES) * sizeof(KeyForm);
}

/* The text from `start` on, in which KEY_BYTES can be read at the start of each word. */
typedef struct {
    const uint8_t *bytes;
    size_t start, end;
} KeySource;

ALWAYS_INLINE void prefetch(const Cache *cache, const SlotTable *table, KeySource source, size_t at,
                            size_t form_offset, Prefetched *ring, size_t index) {
    ASSERT(at >= source.start && at + KEY_BYTES <= source.end);
    const KeyForm *form = (const KeyForm *)((const char *)cache->forms + form_offset);
    SlotKey key =
        ((SlotKey)vector_load(source.bytes + (at - source.start)) & form->keep) ^ form->flip;
    Slot *home = slot_of_hash(table, hash_mix(key[0], key[1]));
    ring->keys[index] = key;
    ring->homes[index] = home;
    __builtin_prefetch(home);
}

static DeferredWord *defer(CacheRound *round, size_t word, const Slot *slot, const uint32_t *out) {
    ASSERT(round->deferred_count <= word);
    DeferredWord *deferred = &round->deferred[round->deferred_count++];
    *deferred = (DeferredWord){(uint32_t)word, (uint32_t)(out - round->hit_ids), slot};
    return deferred;
}

/* Copies a fixed number of ids, and steps on by the true one. */
ALWAYS_INLINE uint32_t *copy_ids(Cache *cache, size_t word, const Slot *slot, uint32_t *out) {
    ASSERT((size_t)(out - cache->round.hit_ids) <= word * IDS_PER_COPY);
    size_t count = slot->count;
    cache->round.counts[word] = (uint32_t)count;
    if (LIKELY(count <= INLINE_IDS)) {
        memcpy(out, slot, sizeof slot->ids + sizeof slot->count); /* one vector */
    } else if (count <= IDS_PER_COPY) {
        memcpy(out, slot_ids(&cache->table, slot), IDS_PER_COPY * sizeof *out);
    } else {
        defer(&cache->round, word, slot, out);
        return out;
    }
    return out + count;
}

NEVER_INLINE uint32_t *probe(Cache *cache, size_t word, SlotKey key, Slot *home, uint32_t *out) {
    CacheRound *round = &cache->round;
    bool is_long = key[1] == cache->forms[KEY_BYTES].flip[1];
    if (is_long) {
        DeferredWord *deferred = defer(round, word, &too_long, out);
        round->long_words[round->long_count++] = deferred;
        return out;
    }
    Slot *slot = home;
    for (size_t tries = 1; !slot_holds(slot, key); tries++) {
        if (slot_is_empty(slot)) {
            claim(cache, slot, key, word_at(round->words, word));
            defer(round, word, slot, out);
            return out;
        }
        slot = slot_after(&cache->table, home, tries);
    }
    out = copy_ids(cache, word, slot, out);
    /* Words come in bursts, so this one moves home. In this pass, deferred words point only at
     * slots that count more than IDS_PER_COPY, as a claimed one does, and those stay where they
     * are. At worst the word that makes way is lost, and is encoded again. */
    if (MAX(home->count, slot->count) <= IDS_PER_COPY) {
        Slot displaced = *home;
        *home = *slot;
        *slot = displaced;
    }
    return out;
}

ALWAYS_INLINE uint32_t *look_up(Cache *cache, size_t word, const Prefetched *ring, size_t index,
                                uint32_t *out) {
    Slot *home = ring->homes[index];
    return LIKELY(slot_holds(home, ring->keys[index]))
               ? copy_ids(cache, word, home, out)
               : probe(cache, word, ring->keys[index], home, out);
}

/* Half of all encoding time is spent here. Each word's slot is prefetched WORDS_AHEAD words before
 * it is read: the first loop fills the ring, the second turns it whole, and the third drains it. */
NEVER_INLINE uint32_t *look_up_all(Cache *cache, const KeySource *shared, size_t first, size_t end,
                                   uint32_t *out) {
    const Words words = *cache->round.words; /* copies, so that no store can alias them */
    const SlotTable table = cache->table;
    const KeySource source = *shared;
    Prefetched ring;
    for (size_t word = first; word < MIN(first + WORDS_AHEAD, end); word++)
        prefetch(cache, &table, source, words.starts[word], form_offset(&words, word), &ring,
                 word - first);
    for (; first + 2 * WORDS_AHEAD <= end; first += WORDS_AHEAD) {
        size_t next = first + WORDS_AHEAD;
        uint32_t forms[WORDS_AHEAD];
        for (size_t i = 0; i < WORDS_AHEAD; i++) forms[i] = form_offset(&words, next + i);
#pragma GCC unroll 4
        for (size_t i = 0; i < WORDS_AHEAD; i++) {
            out = look_up(cache, first + i, &ring, i, out);
            prefetch(cache, &table, source, words.starts[next + i], forms[i], &ring, i);
        }
    }
    for (size_t i = 0; first + i < end; i++) {
        size_t next = first + WORDS_AHEAD + i;
        out = look_up(cache, first + i, &ring, i % WORDS_AHEAD, out);
        if (next < end)
            prefetch(cache, &table, source, words.starts[next], form_offset(&words, next), &ring,
                     i);
    }
    return out;
}

/* Words too near the text's end to read a key from are read from a copy. Returns the ids' count. */
static size_t copy_hits(Cache *cache, const Words *words) {
    TextView text = words->text;
    size_t tail_start = text.size <= SHORT_TEXT ? 0 : text.size - KEY_BYTES;
    size_t first_in_tail = tail_start ? words->count : 0;
    while (first_in_tail > 0 && words->starts[first_in_tail - 1] >= tail_start) first_in_tail--;
    copy_few(cache->tail, text.bytes + tail_start, text.size - tail_start);
    const KeySource in_place = {text.bytes, 0, text.size};
    const KeySource tail = {cache->tail, tail_start, tail_start + sizeof cache->tail};
    uint32_t *out = cache->round.hit_ids;
    if (first_in_tail > 0) out = look_up_all(cache, &in_place, 0, first_in_tail, out);
    out = look_up_all(cache, &tail, first_in_tail, words->count, out);
    return (size_t)(out - cache->round.hit_ids);
}

/* ---- Long words, misses, and the result --------------------------------------------------- */

static bool find_long_word(Context *context, Cache *cache, TextView word, uint64_t hash,
                           const Slot **found) {
    SlotTable *table = &cache->table;
    SlotKey key = {hash, LONG_TAG | (uint64_t)word.size << 32};
    Slot *home = slot_of_hash(table, hash), *slot = home;
    for (size_t tries = 1; !slot_is_empty(slot); tries++) {
        if (slot->key[0] == hash && slot->key[1] >> 32 == key[1] >> 32 &&
            memcmp(table->pool.items + (uint32_t)slot->key[1], word.bytes, word.size) == 0)
            break;
        slot = slot_after(table, home, tries);
    }
    *found = slot;
    if (!slot_is_empty(slot)) return true;
    uint32_t place;
    TRY(pb_slots_add_to_pool(context, table, word.bytes, word.size, &place));
    claim(cache, slot, (SlotKey){hash, key[1] | place}, word);
    return true;
}

/* In three passes, so that slots and then texts are on their way before they are needed. */
static bool find_long_words(Context *context, Cache *cache) {
    const SlotTable *table = &cache->table;
    size_t count = cache->round.long_count;
    for (size_t i = 0; i < count; i++) {
        TextView word = word_at(cache->round.words, cache->round.long_words[i]->word);
        cache->round.hashes[i] =
            hash_bytes(cache->seed, word.bytes, MIN(word.size, LONGEST_CACHED));
        __builtin_prefetch(slot_of_hash(table, cache->round.hashes[i]));
    }
    for (size_t i = 0; i < count && table->pool.count > 0; i++) {
        /* If the slot holds a short word, this is no place but some of its bytes. */
        uint32_t place = (uint32_t)slot_of_hash(table, cache->round.hashes[i])->key[1];
        __builtin_prefetch(table->pool.items + MIN(place, table->pool.count));
    }
    for (size_t i = 0; i < count; i++) {
        DeferredWord *deferred = cache->round.long_words[i];
        TextView word = word_at(cache->round.words, deferred->word);
        TRY(word.size > LONGEST_CACHED ||
            find_long_word(context, cache, word, cache->round.hashes[i], &deferred->slot));
    }
    return true;
}

static bool fill_claimed(Context *context, Cache *cache, const Model *model,
                         ModelScratch *scratch) {
    tokens_clear(&cache->miss_tokens);
    TRY(pb_model_encode_many(context, model, scratch, cache->round.misses, cache->round.miss_count,
                             &cache->miss_tokens));
    TRY(RESERVE(context, cache->miss_tokens.ids, INLINE_IDS));
    for (size_t i = 0; i < cache->round.miss_count; i++) {
        const WordQuery *miss = &cache->round.misses[i];
        const uint32_t *ids = cache->miss_tokens.ids.items + miss->first;
        Slot *slot = cache->round.claimed[i];
        ASSERT(slot->count == NOT_CACHEABLE); /* it has not moved since it was claimed */
        memcpy(slot->ids, ids, sizeof slot->ids);
        if (miss->count > INLINE_IDS && miss->count != NOT_CACHEABLE)
            TRY(pb_slots_add_to_pool(context, &cache->table, ids, miss->count * sizeof *ids,
                                     &slot->ids[0]));
        slot->count = miss->count;
    }
    return true;
}

/* Sets the deferred words' counts, and returns their sum. */
static size_t count_deferred_ids(Cache *cache) {
    size_t total = 0;
    for (size_t i = 0; i < cache->round.deferred_count; i++) {
        const Slot *slot = cache->round.deferred[i].slot;
        cache->round.counts[cache->round.deferred[i].word] = slot->count;
        if (slot->count == NOT_CACHEABLE) {
            cache->round.has_uncacheable = true;
            continue;
        }
        total += slot->count;
        __builtin_prefetch(slot_ids(&cache->table, slot));
    }
    return total;
}

/* Whole steps take fewer unpredictable branches than an exact copy. Both arrays must have room
 * for a step more. */
ALWAYS_INLINE uint32_t *move_ids(uint32_t *out, const uint32_t *ids, size_t count, size_t step) {
    size_t done = 0;
    do {
        memcpy(out + done, ids + done, step * sizeof *ids);
        done += step;
    } while (done < count);
    return out + count;
}

NEVER_INLINE bool write_in_order(Context *context, Cache *cache, size_t hit_count, U32Array *ids) {
    size_t total = hit_count + count_deferred_ids(cache);
    TRY(RESERVE(context, *ids, total + IDS_PER_MOVE));
    uint32_t *out = ids->items + ids->count;
    size_t moved = 0;
    for (size_t i = 0; i < cache->round.deferred_count; i++) {
        const DeferredWord *deferred = &cache->round.deferred[i];
        const Slot *slot = deferred->slot;
        ASSERT(moved <= deferred->place && deferred->place <= hit_count);
        if (slot->count == NOT_CACHEABLE) continue;
        out = move_ids(out, cache->round.hit_ids + moved, deferred->place - moved, IDS_PER_MOVE);
        out = move_ids(out, slot_ids(&cache->table, slot), slot->count, sizeof *slot / sizeof *out);
        moved = deferred->place;
    }
    out = move_ids(out, cache->round.hit_ids + moved, hit_count - moved, IDS_PER_MOVE);
    ids->count += total;
    ASSERT(out == ids->items + ids->count);
    return true;
}

bool pb_cache_encode(Context *context, Cache *cache, const Model *model, ModelScratch *scratch,
                     const Words *words, U32Array *ids) {
    ASSERT(words->count > 0 && words->count <= WORDS_PER_ROUND);
    cache->table.text_seen += words->ends[words->count - 1] - words->starts[0];
    TRY(pb_slots_make_room(context, &cache->table, words->count));
    ASSERT(cache->table.used + words->count <= cache->table.mask); /* so every probe ends */
    cache->round.words = words;
    cache->round.deferred_count = cache->round.long_count = cache->round.miss_count = 0;
    cache->round.has_uncacheable = false;
    size_t hit_count = copy_hits(cache, words);
    TRY(find_long_words(context, cache));
    TRY(cache->round.miss_count == 0 || fill_claimed(context, cache, model, scratch));
    return write_in_order(context, cache, hit_count, ids);
}
