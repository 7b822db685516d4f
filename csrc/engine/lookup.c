/* A round of words takes these passes:
 *
 *   make keys       a key and a hash for each word
 *   read_index      the record that each word's home slot names
 *   compare keys    defers the words for which that is another word's, and all long ones
 *   find_deferred   looks further for those, and adds records for the new ones
 *   copy_ids        from each word's record, in order
 *
 * Only find_deferred has a branch that depends on a word, and it sees a few words in a hundred. In
 * the other passes the CPU can wait for the memory of many words at once. */
#include "engine/lookup.h"

/* The address need not lie in any object. */
ALWAYS_INLINE void prefetch_beyond(const void *start, size_t distance) {
    __builtin_prefetch((const void *)((uintptr_t)start + distance));
}

bool pb_lookup_new(Context *context, Cache *cache, CpuLevel level, Lookup **result) {
    TRY(*result = pb_allocate_table(context, 1, sizeof **result, 0));
    Lookup *lookup = *result;
    lookup->cache = cache;
    lookup->passes = pb_key_passes(level);
    pb_cache_add_reader(cache, &lookup->reader);
    return true;
}

void pb_lookup_free(Context *context, Lookup *lookup) {
    if (!lookup) return;
    pb_cache_remove_reader(lookup->cache, &lookup->reader);
    tokens_free(context, &lookup->miss_tokens);
    pb_free_table(context, lookup);
}

/* ---- Hits ------------------------------------------------------------------------------------ */

/* Their keys would give all words with the same start one slot. */
static void hash_long_words(Lookup *lookup) {
    RoundWords *round = &lookup->round;
    for (size_t i = 0; i < round->long_words.count; i++) {
        uint32_t number = round->long_words.items[i];
        TextView word = word_at(lookup->words, number);
        uint32_t hash =
            (uint32_t)hash_bytes(lookup->cache->seed, word.bytes, MIN(word.size, LONGEST_CACHED));
        round->hashes[number] = hash;
        round->homes[number] = home_of_hash(lookup->young, hash);
        __builtin_prefetch(slot_of_hash(lookup->young, hash, 0));
    }
}

NEVER_INLINE void read_index(const CacheTable *table, size_t count, RoundWords *round) {
    Slot *index = table->index;
    const uint8_t *records = table->records;
    for (size_t first = 0; first < count; first += WORDS_PER_GROUP) {
#pragma GCC unroll 16
        for (size_t i = 0; i < WORDS_PER_GROUP; i++) {
            Slot *home = slot_at(index, round->homes[first + i]);
            uint32_t record = record_in_slot(atomic_load_explicit(home, memory_order_acquire));
            round->records[first + i] = record;
            __builtin_prefetch(records + record);
        }
    }
}

/* ---- Misses ---------------------------------------------------------------------------------- */

/* Where the ids of a word that the young table lacks are. */
typedef struct {
    const uint32_t *ids;
    uint32_t count; /* or NO_IDS */
} MissIds;

/* Takes each miss's ids from the old table, or else from the model. */
static bool answer_misses(Context *context, Lookup *lookup, const Model *model,
                          ModelScratch *scratch, MissIds *answers) {
    const RoundWords *round = &lookup->round;
    WordQuery queries[MISSES_PER_BATCH];
    MissIds *asked[MISSES_PER_BATCH];
    size_t query_count = 0;
    for (size_t i = 0; lookup->old && i < lookup->miss_count; i++)
        table_prefetch(lookup->old, round->hashes[lookup->misses[i]]);
    for (size_t i = 0; i < lookup->miss_count; i++) {
        uint32_t number = lookup->misses[i], found = EMPTY_RECORD;
        TextView word = word_at(lookup->words, number);
        Slot *unused;
        if (lookup->old)
            found =
                table_find(lookup->old, round->hashes[number], round->keys[number], word, &unused);
        if (found != EMPTY_RECORD) {
            const Record *record = record_at(lookup->old, found);
            answers[i] = (MissIds){record->ids, record->count};
            continue;
        }
        queries[query_count] = (WordQuery){word.bytes, (uint32_t)word.size, 0, 0};
        asked[query_count] = &answers[i];
        query_count++;
    }
    if (query_count == 0) return true;
    Tokens *tokens = &lookup->miss_tokens;
    tokens_clear(tokens);
    TRY(pb_model_encode_many(context, model, scratch, queries, query_count, tokens));
    TRY(RESERVE(context, tokens->ids, FIRST_IDS));
    for (size_t i = 0; i < query_count; i++) {
        bool fits = queries[i].count <= queries[i].size + 1; /* copy_ids counts on this */
        *asked[i] =
            (MissIds){tokens->ids.items + queries[i].first, fits ? queries[i].count : NO_IDS};
    }
    return true;
}

static bool add_misses(Context *context, Lookup *lookup, const Model *model,
                       ModelScratch *scratch) {
    RoundWords *round = &lookup->round;
    MissIds answers[MISSES_PER_BATCH];
    TRY(answer_misses(context, lookup, model, scratch, answers));
    size_t total = 0;
    for (size_t i = 0; i < lookup->miss_count; i++)
        total += record_size(word_at(lookup->words, lookup->misses[i]).size, answers[i].count);
    uint32_t offset = table_reserve(lookup->young, total);
    lookup->is_full = offset == EMPTY_RECORD;
    prefetch_beyond(lookup->young->records, offset + total + CACHE_LINE); /* for the next */
    for (size_t i = 0; i < lookup->miss_count && !lookup->is_full; i++) {
        uint32_t number = lookup->misses[i];
        TextView word = word_at(lookup->words, number);
        table_add(lookup->young, offset, round->hashes[number], round->keys[number], word,
                  answers[i].ids, answers[i].count);
        round->records[number] = offset;
        offset += (uint32_t)record_size(word.size, answers[i].count);
    }
    lookup->miss_count = 0;
    return true;
}

/* A new word tends to come again soon. This moves to `repeats` the deferred words that equal an
 * earlier one of the round. The keys decide, so an entry that an earlier round left does no harm.
 */
static void set_repeats_aside(Lookup *lookup) {
    RoundWords *round = &lookup->round;
    size_t kept = 0, repeat_count = 0;
    for (size_t i = 0, count = round->deferred.count; i < count; i++) {
        uint32_t number = round->deferred.items[i];
        uint16_t *latest =
            &lookup->latest_of_hash[round->hashes[number] % COUNT_OF(lookup->latest_of_hash)];
        WordKey key = round->keys[number];
        uint16_t earlier = *latest;
        size_t is_repeat = (earlier < number) & (key[1] >> KEY_SIZE_SHIFT < KEY_BYTES) &
                           vectors_equal((Vector)round->keys[earlier], (Vector)key);
        *latest = (uint16_t)number;
        lookup->repeats[repeat_count] = (RepeatedWord){(uint16_t)number, earlier};
        round->deferred.items[kept] = number;
        repeat_count += is_repeat;
        kept += !is_repeat;
    }
    round->deferred.count = kept;
    lookup->repeat_count = repeat_count;
}

static void list_miss(Lookup *lookup, uint32_t number) {
    if (lookup->old) __builtin_prefetch(slot_of_hash(lookup->old, lookup->round.hashes[number], 0));
    lookup->misses[lookup->miss_count++] = number;
}

/* False if another thread seems to be at the word. Nobody waits for a claim, so it is no harm if
 * one is lost, or is never followed by a record. */
static bool claim(Slot *slot, uint32_t hash) {
    if (atomic_load_explicit(slot, memory_order_relaxed) == claim_of_hash(hash)) return false;
    atomic_store_explicit(slot, claim_of_hash(hash), memory_order_relaxed);
    return true;
}

/* Gives each deferred word its record. One that is claimed, by this thread or another, is deferred
 * again for as long as there is other work to do meanwhile. */
NEVER_INLINE bool find_deferred(Context *context, Lookup *lookup, const Model *model,
                                ModelScratch *scratch) {
    RoundWords *round = &lookup->round;
    lookup->miss_count = 0;
    /* A word that has not come again by now is too rare to be worth a second look-up of each miss.
     */
    if (lookup->old && table_used(lookup->young) > 2 * lookup->old->capacity) lookup->old = NULL;
    set_repeats_aside(lookup);
    for (size_t i = 0; i < round->deferred.count; i++)
        table_prefetch(lookup->young, round->hashes[round->deferred.items[i]]);
    for (bool heeds_claims = true; round->deferred.count > 0;) {
        size_t count = round->deferred.count, again = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t number = round->deferred.items[i], hash = round->hashes[number];
            TextView word = word_at(lookup->words, number);
            round->records[number] = UNCACHED_RECORD;
            if (UNLIKELY(word.size > LONGEST_CACHED)) continue;
            Slot *slot;
            uint32_t found = table_find(lookup->young, hash, round->keys[number], word, &slot);
            if (found != EMPTY_RECORD) round->records[number] = found;
            if (found != EMPTY_RECORD || lookup->is_full) continue;
            if (claim(slot, hash) || !heeds_claims) list_miss(lookup, number);
            else round->deferred.items[again++] = number;
            if (lookup->miss_count == MISSES_PER_BATCH)
                TRY(add_misses(context, lookup, model, scratch));
        }
        TRY(lookup->miss_count == 0 || add_misses(context, lookup, model, scratch));
        heeds_claims = again < count;
        round->deferred.count = again;
    }
    for (const RepeatedWord *repeat = lookup->repeats;
         repeat < lookup->repeats + lookup->repeat_count; repeat++)
        round->records[repeat->word] = round->records[repeat->earlier];
    return true;
}

/* ---- The result ------------------------------------------------------------------------------ */

/* How many lines of the upcoming text each group asks for, so that a round fetches all of it. */
static size_t lines_to_prefetch(const Lookup *lookup) {
    enum { MOST_AT_ONCE = 8 };
    if (lookup->upcoming >= lookup->upcoming_end) return 0;
    size_t lines = (lookup->upcoming_end - lookup->upcoming) / CACHE_LINE;
    return MIN(lines * WORDS_PER_GROUP / lookup->words->count + 1, MOST_AT_ONCE);
}

/* Copies FIRST_IDS of every word and steps on by the true number. Returns the counts, ORed.
 * The words that fill up the last group have no ids. */
NEVER_INLINE uint32_t copy_first_ids(Lookup *lookup, uint32_t *out) {
    enum { IDS_PER_LINE = CACHE_LINE / sizeof *out, IDS_AHEAD = 32 * IDS_PER_LINE };
    const uint8_t *records = lookup->young->records;
    RoundWords *round = &lookup->round;
    size_t place = 0, first = 0, count = lookup->words->count;
    uint32_t count_bits = 0;
    uintptr_t upcoming = lookup->upcoming;
    size_t lines = lines_to_prefetch(lookup);
    for (; first < count; first += WORDS_PER_GROUP) {
        for (size_t line = 0; line < lines; line++, upcoming += CACHE_LINE)
            __builtin_prefetch((const void *)upcoming, 0, 2);
        prefetch_beyond(out + place, IDS_AHEAD * sizeof *out);
        prefetch_beyond(out + place, (IDS_AHEAD + IDS_PER_LINE) * sizeof *out);
#pragma GCC unroll 16
        for (size_t i = 0; i < WORDS_PER_GROUP; i++) {
            const Record *record = (const Record *)(records + round->records[first + i]);
            uint32_t id_count = record->count;
            /* The vector starts at the count, so that it ends inside the record. */
            FourNumbers ids =
                *(const FourNumbers *)__builtin_assume_aligned(&record->count, sizeof ids);
            *(FourNumbers *)(out + place) = (FourNumbers){ids[1], ids[2], ids[3], ids[0]};
            round->places[first + i] = (uint32_t)place;
            place += (uint16_t)id_count;
            count_bits |= id_count;
            __asm__("" : "+r"(count_bits)); /* or GCC saves up all the counts on the stack */
        }
    }
    round->places[first] = (uint32_t)place;
    lookup->upcoming = upcoming;
    return count_bits;
}

/* These copies are exact, since the next word's ids are in place. Most take one step. */
static void copy_further_ids(Lookup *lookup, uint32_t *out) {
    enum { STEP = sizeof(FourNumbers) / sizeof(uint32_t) };
    RoundWords *round = &lookup->round;
    const uint8_t *records = lookup->young->records;
    lookup->passes.list_unfinished(lookup->words->count, round);
    for (size_t i = 0, count = round->unfinished.count; i < count; i++) {
        uint32_t word = round->unfinished.items[i], *target = out + round->places[word];
        const Record *record = (const Record *)(records + round->records[word]);
        size_t id_count = record->count;
        for (size_t done = FIRST_IDS; done < id_count; done += 2 * STEP) {
            size_t first = MIN(done, id_count - STEP), second = MIN(done + STEP, id_count - STEP);
            *(FourNumbers *)(target + first) = *(const FourNumbers *)(record->ids + first);
            *(FourNumbers *)(target + second) = *(const FourNumbers *)(record->ids + second);
        }
    }
}

static bool copy_ids(Context *context, Lookup *lookup, bool with_counts, U32Array *ids) {
    const Words *words = lookup->words;
    size_t text_size = words->ends[words->count - 1] - words->starts[0];
    size_t most = MIN(text_size, words->count * LONGEST_CACHED) + words->count;
    TRY(RESERVE(context, *ids, most + FIRST_IDS + 1));
    uint32_t *out = ids->items + ids->count, *records = lookup->round.records;
    memset(records + words->count, EMPTY_RECORD, WORDS_PER_GROUP * sizeof *records);
    uint32_t count_bits = copy_first_ids(lookup, out);
    ids->count += lookup->round.places[words->count];
    ASSERT(ids->items + ids->count <= out + most);
    if (count_bits > FIRST_IDS) copy_further_ids(lookup, out);
    lookup->has_uncached = count_bits & NO_IDS;
    for (size_t i = 0; (with_counts || lookup->has_uncached) && i < words->count; i++) {
        uint32_t count = record_at(lookup->young, records[i])->count;
        lookup->counts[i] = count == NO_IDS ? NOT_CACHEABLE : count;
    }
    return true;
}

/* ---- A round --------------------------------------------------------------------------------- */

static bool find_records(Context *context, Lookup *lookup, const Model *model,
                         ModelScratch *scratch) {
    TRY(pb_cache_hold(context, lookup->cache, &lookup->reader));
    lookup->young = atomic_load_explicit(&lookup->reader.young, memory_order_relaxed);
    lookup->old = atomic_load_explicit(&lookup->reader.old, memory_order_relaxed);
    lookup->is_full = false;
    lookup->passes.make(lookup->words, &lookup->cache->seed, lookup->young, &lookup->round);
    hash_long_words(lookup);
    read_index(lookup->young, lookup->words->count, &lookup->round);
    lookup->passes.compare(lookup->young->records, lookup->words->count, &lookup->round);
    return lookup->round.deferred.count == 0 || find_deferred(context, lookup, model, scratch);
}

bool pb_look_up(Context *context, Lookup *lookup, const Model *model, ModelScratch *scratch,
                const Words *words, bool with_counts, U32Array *ids) {
    ASSERT(words->count > 0 && words->count <= WORDS_PER_ROUND);
    Cache *cache = lookup->cache;
    lookup->words = words;
    bool succeeded = find_records(context, lookup, model, scratch);
    if (UNLIKELY(succeeded && lookup->is_full)) {
        /* Once more with a new table. What does not fit in that one either stays uncached. */
        pb_cache_age(context, cache, lookup->young);
        pb_cache_release(context, cache, &lookup->reader);
        succeeded = find_records(context, lookup, model, scratch);
    }
    succeeded = succeeded && copy_ids(context, lookup, with_counts, ids);
    pb_cache_release(context, cache, &lookup->reader);
    return succeeded;
}
