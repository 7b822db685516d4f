#include "train/counter.h"

#include "base/platform.h"
#include "train/rare_words.h"

enum {
    KEY_BYTES = 24,
    CACHE_BITS = 15,
    WORDS_A_ROUND = 128,
    MOST_CACHED_REPEATS = 1 << 20, /* so that a cached count cannot overflow */
    QUEUE_UNITS = 512,             /* a queue this long goes to its shard */
    SHARDS_A_THREAD = 8,
    MAX_SHARDS = 256
};

/* A word's bytes, then zeros, then its size in the last byte. */
typedef struct {
    uint64_t parts[KEY_BYTES / 8];
} CountKey;

typedef struct {
    CountKey key;
    uint64_t count; /* that the shared table has yet to hear of */
} CachedWord;

typedef struct {
    CachedWord *cache;
    U64Array *queues; /* of entries, one a shard */
} ThreadCounts;

typedef struct {
    Mutex lock;
    WordTable table;
} Shard;

struct Counter {
    HashSeed seed;
    CountKey masks[KEY_BYTES], tags[KEY_BYTES]; /* by size: what a key keeps, and what it adds */
    ThreadCounts *threads;
    Shard *shards;
    size_t thread_count, shard_count;
};

bool pb_counter_new(Context *context, size_t thread_count, Counter **result) {
    TRY(*result = pb_allocate_zeroed(context, 1, sizeof **result));
    Counter *counter = *result;
    counter->seed = pb_hash_seed();
    for (size_t size = 0; size < KEY_BYTES; size++) {
        memset(&counter->masks[size], 0xFF, size);
        ((uint8_t *)&counter->tags[size])[KEY_BYTES - 1] = (uint8_t)size;
    }
    size_t shard_count = thread_count > 1 ? MIN(thread_count * SHARDS_A_THREAD, MAX_SHARDS) : 1;
    if (!(counter->threads = pb_allocate_zeroed(context, thread_count, sizeof(ThreadCounts))) ||
        !(counter->shards = pb_allocate_zeroed(context, shard_count, sizeof(Shard)))) {
        pb_counter_free(context, counter);
        *result = NULL;
        return false;
    }
    counter->thread_count = thread_count;
    counter->shard_count = shard_count;
    for (size_t i = 0; i < shard_count; i++) pb_mutex_init(&counter->shards[i].lock);
    return true;
}

static void free_thread_counts(Context *context, const Counter *counter, ThreadCounts *own) {
    for (size_t i = 0; own->queues && i < counter->shard_count; i++)
        RELEASE(context, own->queues[i]);
    pb_free(context, own->queues);
    pb_free_table(context, own->cache);
    *own = (ThreadCounts){0};
}

void pb_counter_free(Context *context, Counter *counter) {
    if (!counter) return;
    for (size_t i = 0; i < counter->thread_count; i++)
        free_thread_counts(context, counter, counter->threads + i);
    for (size_t i = 0; i < counter->shard_count; i++) {
        pb_mutex_destroy(&counter->shards[i].lock);
        pb_word_table_free(context, &counter->shards[i].table);
    }
    pb_free(context, counter->threads);
    pb_free(context, counter->shards);
    pb_free(context, counter);
}

static bool deliver(Context *context, Shard *shard, U64Array *queue) {
    pb_mutex_lock(&shard->lock);
    bool ok = pb_word_table_add(context, &shard->table, queue);
    pb_mutex_unlock(&shard->lock);
    return ok;
}

bool pb_count_word(Context *context, Counter *counter, size_t thread, pybpe_bytes word,
                   uint64_t count) {
    ThreadCounts *own = counter->threads + thread;
    if (!own->queues)
        TRY(own->queues = pb_allocate_zeroed(context, counter->shard_count, sizeof(U64Array)));
    uint64_t hash = hash_bytes(counter->seed, word.data, word.size);
    size_t shard = (hash >> 32) * counter->shard_count >> 32;
    U64Array *queue = own->queues + shard;
    if (queue->count >= QUEUE_UNITS) TRY(deliver(context, counter->shards + shard, queue));
    return append_entry(context, queue, word, (uint32_t)hash, count);
}

static bool write_back(Context *context, Counter *counter, size_t thread, CachedWord *cached) {
    if (!cached->count) return true;
    const char *bytes = (const char *)&cached->key;
    TRY(pb_count_word(context, counter, thread, (pybpe_bytes){bytes, (size_t)bytes[KEY_BYTES - 1]},
                      cached->count));
    cached->count = 0;
    return true;
}

/* A word that is too long gets a key that no slot of the cache ever holds. */
ALWAYS_INLINE CountKey make_key(const Counter *counter, const uint8_t *bytes, size_t size) {
    size = size < KEY_BYTES ? size : 0;
    CountKey key;
    for (size_t i = 0; i < COUNT_OF(key.parts); i++)
        key.parts[i] =
            (load64(bytes + 8 * i) & counter->masks[size].parts[i]) | counter->tags[size].parts[i];
    return key;
}

ALWAYS_INLINE bool keys_equal(CountKey a, CountKey b) {
    return !((a.parts[0] ^ b.parts[0]) | (a.parts[1] ^ b.parts[1]) | (a.parts[2] ^ b.parts[2]));
}

/* Words that collide only cost a visit to the shared table, so this hash need not be strong. */
ALWAYS_INLINE size_t cache_index(CountKey key) {
    uint64_t tail = (key.parts[1] + key.parts[2] * 31) * UINT64_C(0xBF58476D1CE4E5B9);
    return (key.parts[0] * GOLDEN_RATIO + tail) >> (64 - CACHE_BITS);
}

static inline pybpe_bytes word_in(const Words *words, size_t i) {
    return (pybpe_bytes){(const char *)words->text.bytes + words->starts[i],
                         words->ends[i] - words->starts[i]};
}

/* Counts words[first .. end), each of which starts at least KEY_BYTES before the text's end. */
static bool count_round(Context *context, Counter *counter, size_t thread, const Words *words,
                        size_t first, size_t end, uint64_t repeats) {
    CachedWord *cache = counter->threads[thread].cache, *slots[WORDS_A_ROUND];
    CountKey keys[WORDS_A_ROUND];
    ASSERT(end - first <= WORDS_A_ROUND &&
           words->starts[end - 1] + (size_t)KEY_BYTES <= words->text.size);
    size_t count = end - first, misses[WORDS_A_ROUND], miss_count = 0;
    for (size_t i = 0; i < count; i++) {
        pybpe_bytes word = word_in(words, first + i);
        keys[i] = make_key(counter, (const uint8_t *)word.data, word.size);
        slots[i] = cache + cache_index(keys[i]);
        __builtin_prefetch(slots[i], 1);
    }
    for (size_t i = 0; i < count; i++) {
        bool hit = keys_equal(slots[i]->key, keys[i]);
        slots[i]->count += hit * repeats;
        misses[miss_count] = i;
        miss_count += !hit;
    }
    for (size_t miss = 0; miss < miss_count; miss++) {
        size_t i = misses[miss];
        pybpe_bytes word = word_in(words, first + i);
        TRY(pb_count_word(context, counter, thread, word, repeats));
        if (word.size >= KEY_BYTES) continue;
        TRY(write_back(context, counter, thread, slots[i]));
        slots[i]->key = keys[i];
    }
    return true;
}

bool pb_count_words(Context *context, Counter *counter, size_t thread, const Words *words,
                    uint64_t repeats) {
    size_t cached = repeats <= MOST_CACHED_REPEATS ? words->count : 0;
    while (cached && words->text.size - words->starts[cached - 1] < KEY_BYTES) cached--;
    ThreadCounts *own = counter->threads + thread;
    if (cached && !own->cache) {
        TRY(own->cache = pb_allocate_table(context, 1 << CACHE_BITS, sizeof(CachedWord), 0));
        own->cache[0].key.parts[0] = 1; /* where the key of a word that is too long leads */
    }
    for (size_t first = 0; first < cached; first += WORDS_A_ROUND)
        TRY(count_round(context, counter, thread, words, first, MIN(cached, first + WORDS_A_ROUND),
                        repeats));
    for (size_t i = cached; i < words->count; i++)
        TRY(pb_count_word(context, counter, thread, word_in(words, i), repeats));
    return true;
}

static bool deliver_queues(Context *context, Counter *counter, ThreadCounts *own) {
    for (size_t i = 0; own->queues && i < counter->shard_count; i++)
        TRY(deliver(context, counter->shards + i, own->queues + i));
    return true;
}

static bool flush_threads(Context *context, Counter *counter) {
    for (size_t thread = 0; thread < counter->thread_count; thread++) {
        ThreadCounts *own = counter->threads + thread;
        for (size_t i = 0; own->cache && i < 1 << CACHE_BITS; i++)
            TRY(write_back(context, counter, thread, own->cache + i));
        TRY(deliver_queues(context, counter, own));
        free_thread_counts(context, counter, own);
        TRY(keep_going(context, 1 << CACHE_BITS));
    }
    return true;
}

bool pb_counter_bound(Context *context, Counter *counter, size_t most_bytes, uint64_t *dropped) {
    /* A word is queued before it enters a cache, so after this the shards hold every word. */
    for (size_t thread = 0; thread < counter->thread_count; thread++)
        TRY(deliver_queues(context, counter, counter->threads + thread));
    WordTable *tables[MAX_SHARDS];
    size_t bytes = 0;
    for (size_t i = 0; i < counter->shard_count; i++) {
        tables[i] = &counter->shards[i].table;
        bytes += pb_word_table_bytes(tables[i]);
    }
    return bytes <= most_bytes ||
           (flush_threads(context, counter) &&
            pb_drop_rarest(context, tables, counter->shard_count, most_bytes / 2, dropped));
}

bool pb_counter_list(Context *context, Counter *counter, WordList *list) {
    TRY(flush_threads(context, counter));
    const Entry *entry;
    size_t word_count = 0, byte_count = 0;
    double total = 0;
    for (size_t i = 0; i < counter->shard_count; i++)
        FOR_EACH_ENTRY(entry, counter->shards[i].table.entries) {
            TRY(keep_going(context, 1));
            word_count++;
            byte_count += entry->size;
            total += (double)entry->value * (entry->size + 1.0);
        }
    if (total >= 0x1p63)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the word counts add up to more than 2^63 bytes of text");
    TRY(pb_word_list_reserve(context, list, word_count, byte_count));
    for (size_t i = 0; i < counter->shard_count; i++)
        FOR_EACH_ENTRY(entry, counter->shards[i].table.entries) {
            TRY(keep_going(context, 1));
            word_list_push(list, (pybpe_bytes){entry->bytes, entry->size}, entry->value);
        }
    return true;
}
