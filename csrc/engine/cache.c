/* One loop copies the ids of the words that the table has, while it asks memory for the slots of
 * those to come. Long words and new ones are latecomers: they are dealt with together afterwards,
 * and their ids are put in between. */
#include "engine/cache.h"

enum { LONGEST_CACHED = 255, WORDS_AHEAD = 64 };

static const Slot too_long = {.count = NOT_CACHEABLE};

void pb_cache_start(Cache *cache, size_t bound) {
    cache->table.bound = MIN(bound, UINT32_MAX);
    cache->seed = pb_hash_seed();
    for (size_t size = 0; size <= KEY_BYTES; size++) {
        KeyForm *form = &cache->forms[size];
        uint64_t tag = 0x80 | size; /* neither zero nor LONG_TAG */
        memset(&form->keep, 0xFF, size % KEY_BYTES);
        form->flip = (SlotKey){cache->seed.low, (cache->seed.high & ~LONG_TAG) | tag << TAG_SHIFT};
    }
}

void pb_cache_free(Context *context, Cache *cache) {
    pb_slots_free(context, &cache->table);
    tokens_free(context, &cache->fresh);
}

/* Until the model has answered, the slot says that the word is not cached, which is never wrong. */
static void claim(Cache *cache, Slot *slot, SlotKey key, TextView word) {
    *slot = (Slot){.count = NOT_CACHEABLE, .key = key};
    cache->table.used++;
    cache->misses[cache->miss_count] = (WordQuery){word.bytes, (uint32_t)word.size, 0, 0};
    cache->claimed[cache->miss_count++] = slot;
}

/* ---- Short words ----------------------------------------------------------------------------- */

typedef struct {
    SlotKey keys[WORDS_AHEAD];
    Slot *homes[WORDS_AHEAD];
} Asked;

ALWAYS_INLINE uint32_t form_offset(const Words *words, size_t word) {
    return MIN(words->ends[word] - words->starts[word], KEY_BYTES) * sizeof(KeyForm);
}

/* Reads KEY_BYTES at `bytes`, whatever the word's size. */
ALWAYS_INLINE void ask(const Cache *cache, const SlotTable *table, const uint8_t *bytes,
                       size_t form_offset, Asked *asked, size_t turn) {
    const KeyForm *form = (const KeyForm *)((const char *)cache->forms + form_offset);
    SlotKey key = asked->keys[turn] = ((SlotKey)vector_load(bytes) & form->keep) ^ form->flip;
    __builtin_prefetch(asked->homes[turn] = slot_of_hash(table, hash_mix(key[0], key[1])));
}

static Latecomer *add_latecomer(Cache *cache, size_t word, const Slot *slot, const uint32_t *out) {
    Latecomer *latecomer = &cache->latecomers[cache->late_count++];
    *latecomer = (Latecomer){(uint32_t)word, (uint32_t)(out - cache->ready), slot};
    return latecomer;
}

/* Copies a fixed number of ids, and steps on by the true one. */
ALWAYS_INLINE uint32_t *copy_ids(Cache *cache, size_t word, const Slot *slot, uint32_t *out) {
    size_t count = cache->counts[word] = slot->count;
    if (LIKELY(count <= INLINE_IDS)) memcpy(out, slot, offsetof(Slot, key));
    else if (count > IDS_PER_COPY) return add_latecomer(cache, word, slot, out), out;
    else memcpy(out, slot_ids(&cache->table, slot), IDS_PER_COPY * sizeof *out);
    return out + count;
}

NEVER_INLINE uint32_t *take_away_from_home(Cache *cache, size_t word, SlotKey key, Slot *home,
                                           uint32_t *out) {
    if (key[1] == cache->forms[KEY_BYTES].flip[1]) {
        cache->long_words[cache->long_count++] = add_latecomer(cache, word, &too_long, out);
        return out;
    }
    Slot *slot = home;
    for (size_t tries = 1; !slot_holds(slot, key); tries++) {
        if (slot_is_empty(slot)) {
            claim(cache, slot, key, word_at(cache->words, word));
            return add_latecomer(cache, word, slot, out), out;
        }
        slot = slot_after(&cache->table, home, tries);
    }
    out = copy_ids(cache, word, slot, out);
    /* Words come in bursts, so this one moves home, unless a latecomer may point at either slot.
     * At worst the word that makes way is lost, and is encoded again. */
    if (MAX(home->count, slot->count) <= IDS_PER_COPY) {
        Slot displaced = *home;
        *home = *slot, *slot = displaced;
    }
    return out;
}

ALWAYS_INLINE uint32_t *take(Cache *cache, size_t word, const Asked *asked, size_t turn,
                             uint32_t *out) {
    Slot *home = asked->homes[turn];
    return LIKELY(slot_holds(home, asked->keys[turn]))
               ? copy_ids(cache, word, home, out)
               : take_away_from_home(cache, word, asked->keys[turn], home, out);
}

/* Half of all encoding time is spent here. */
NEVER_INLINE uint32_t *take_run(Cache *cache, const uint8_t *text, size_t first, size_t end,
                                uint32_t *out) {
    const Words words = *cache->words; /* copies, so that no store can alias them */
    const SlotTable table = cache->table;
    Asked asked;
    for (size_t word = first; word < MIN(first + WORDS_AHEAD, end); word++)
        ask(cache, &table, text + words.starts[word], form_offset(&words, word), &asked,
            word - first);
    for (size_t next; (next = first + WORDS_AHEAD) + WORDS_AHEAD <= end; first = next) {
        uint32_t forms[WORDS_AHEAD];
        for (size_t i = 0; i < WORDS_AHEAD; i++) forms[i] = form_offset(&words, next + i);
#pragma GCC unroll 4
        for (size_t i = 0; i < WORDS_AHEAD; i++) {
            out = take(cache, first + i, &asked, i, out);
            ask(cache, &table, text + words.starts[next + i], forms[i], &asked, i);
        }
    }
    for (size_t i = 0, next = first + WORDS_AHEAD; first + i < end; i++, next++) {
        out = take(cache, first + i, &asked, i % WORDS_AHEAD, out);
        if (next < end)
            ask(cache, &table, text + words.starts[next], form_offset(&words, next), &asked, i);
    }
    return out;
}

/* Words too near the text's end to read a key from are read from a copy. Returns the ids' count. */
static size_t take_ready(Cache *cache, const Words *words) {
    TextView text = words->text;
    size_t tail_start = text.size <= SHORT_TEXT ? 0 : text.size - KEY_BYTES;
    size_t first_in_tail = tail_start ? words->count : 0;
    while (first_in_tail > 0 && words->starts[first_in_tail - 1] >= tail_start) first_in_tail--;
    copy_few(cache->tail, text.bytes + tail_start, text.size - tail_start);
    uint32_t *out = cache->ready;
    if (first_in_tail > 0) out = take_run(cache, text.bytes, 0, first_in_tail, out);
    const uint8_t *as_text = (const uint8_t *)((uintptr_t)cache->tail - tail_start);
    return (size_t)(take_run(cache, as_text, first_in_tail, words->count, out) - cache->ready);
}

/* ---- Latecomers ------------------------------------------------------------------------------ */

static bool find_long_word(Context *context, Cache *cache, TextView word, uint64_t hash,
                           const Slot **found) {
    SlotTable *table = &cache->table;
    SlotKey key = {hash, LONG_TAG | (uint64_t)word.size << 32};
    Slot *home = slot_of_hash(table, hash), *slot = home;
    for (size_t tries = 1; !slot_is_empty(*found = slot); slot = slot_after(table, home, tries++))
        if (slot->key[0] == hash && slot->key[1] >> 32 == key[1] >> 32 &&
            memcmp(table->pool.items + (uint32_t)slot->key[1], word.bytes, word.size) == 0)
            return true;
    uint32_t place;
    TRY(pb_slots_add_to_pool(context, table, word.bytes, word.size, &place));
    claim(cache, slot, (SlotKey){hash, key[1] | place}, word);
    return true;
}

/* In three passes, so that slots and then texts are on their way before they are needed. */
static bool find_long_words(Context *context, Cache *cache) {
    const SlotTable *table = &cache->table;
    size_t count = cache->long_count;
    for (size_t i = 0; i < count; i++) {
        TextView word = word_at(cache->words, cache->long_words[i]->word);
        cache->hashes[i] = hash_bytes(cache->seed, word.bytes, MIN(word.size, LONGEST_CACHED));
        __builtin_prefetch(slot_of_hash(table, cache->hashes[i]));
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t place = (uint32_t)slot_of_hash(table, cache->hashes[i])->key[1];
        __builtin_prefetch((const void *)((uintptr_t)table->pool.items + place * sizeof(uint32_t)));
    }
    for (size_t i = 0; i < count; i++) {
        Latecomer *latecomer = cache->long_words[i];
        TextView word = word_at(cache->words, latecomer->word);
        TRY(word.size > LONGEST_CACHED ||
            find_long_word(context, cache, word, cache->hashes[i], &latecomer->slot));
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
        const WordQuery *miss = &cache->misses[i];
        const uint32_t *ids = cache->fresh.ids.items + miss->first;
        Slot *slot = cache->claimed[i];
        memcpy(slot->ids, ids, sizeof slot->ids);
        if (miss->count > INLINE_IDS && miss->count != NOT_CACHEABLE)
            TRY(pb_slots_add_to_pool(context, &cache->table, ids, miss->count * sizeof *ids,
                                     &slot->ids[0]));
        slot->count = miss->count;
    }
    return true;
}

/* Sets the latecomers' counts, and returns their sum. */
static size_t count_late_ids(Cache *cache) {
    size_t total = 0;
    for (size_t i = 0; i < cache->late_count; i++) {
        const Slot *slot = cache->latecomers[i].slot;
        cache->counts[cache->latecomers[i].word] = slot->count;
        if (slot->count == NOT_CACHEABLE) cache->left_some_out = true;
        else total += slot->count, __builtin_prefetch(slot_ids(&cache->table, slot));
    }
    return total;
}

/* Whole steps take fewer unpredictable branches than an exact copy. */
ALWAYS_INLINE uint32_t *move_ids(uint32_t *out, const uint32_t *ids, size_t count, size_t step) {
    size_t done = 0;
    do memcpy(out + done, ids + done, step * sizeof *ids);
    while ((done += step) < count);
    return out + count;
}

NEVER_INLINE bool write_in_order(Context *context, Cache *cache, size_t ready_count,
                                 U32Array *ids) {
    TRY(RESERVE(context, *ids, ready_count + count_late_ids(cache) + IDS_PER_MOVE));
    uint32_t *out = ids->items + ids->count;
    size_t moved = 0;
    for (size_t i = 0; i < cache->late_count; i++) {
        const Latecomer *latecomer = &cache->latecomers[i];
        const Slot *slot = latecomer->slot;
        if (slot->count == NOT_CACHEABLE) continue;
        out = move_ids(out, cache->ready + moved, latecomer->place - moved, IDS_PER_MOVE);
        out = move_ids(out, slot_ids(&cache->table, slot), slot->count, sizeof *slot / sizeof *out);
        moved = latecomer->place;
    }
    out = move_ids(out, cache->ready + moved, ready_count - moved, IDS_PER_MOVE);
    ids->count = (size_t)(out - ids->items);
    return true;
}

bool pb_cache_encode(Context *context, Cache *cache, const Model *model, ModelScratch *scratch,
                     const Words *words, U32Array *ids) {
    cache->table.text_seen += words->ends[words->count - 1] - words->starts[0];
    TRY(pb_slots_make_room(context, &cache->table, words->count));
    cache->words = words;
    cache->late_count = cache->long_count = cache->miss_count = 0;
    cache->left_some_out = false;
    size_t ready_count = take_ready(cache, words);
    TRY(find_long_words(context, cache));
    TRY(cache->miss_count == 0 || fill_claimed(context, cache, model, scratch));
    return write_in_order(context, cache, ready_count, ids);
}
