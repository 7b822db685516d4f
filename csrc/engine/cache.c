/* Readers hold tables by hazard pointers: a reader names the tables that it will use, and then
 * checks that they are still the cache's. Whoever drops a table does so first, and then looks for
 * readers that name it. So one of the two always sees the other. Nobody waits for a reader, since
 * that may be waiting for its caller, or may not exist in the child of a fork. */
#include "engine/cache.h"

#include "base/pool.h"

enum {
    SMALLEST_TABLE = 256 << 10, /* holds a round of ordinary words that are all new */
    SECOND_TABLE = 8 << 20, /* a long step, since each makes the words that recur slow once more */
    LARGEST_GUESS = 16 << 20,
    LARGEST_TABLE = 1 << 30,
    GROWTH = 4,
    TABLE_BYTES_PER_UNIT = 16, /* of a text that is expected */
    TABLE_BYTES_PER_SLOT = 24  /* at most; this keeps about two thirds of the slots empty */
};

void pb_cache_start(Cache *cache, size_t bound) {
    size_t largest = MIN(MAX(bound / 2, SMALLEST_TABLE), LARGEST_TABLE);
    *cache = (Cache){.young_size = SMALLEST_TABLE, .largest_size = largest, .seed = pb_hash_seed()};
}

/* The table, its index and its records are one block. */
static CacheTable *new_table(Context *context, size_t size) {
    size_t index_size = power_of_two_at_least(size / TABLE_BYTES_PER_SLOT) * sizeof(Slot);
    uint8_t *block = pb_allocate_table(context, size, 1, 0);
    if (!block) return NULL;
    CacheTable *table = (CacheTable *)block;
    table->index = (Slot *)(table + 1);
    table->index_mask = (uint32_t)(index_size - sizeof(Slot));
    table->records = block + sizeof *table + index_size;
    table->capacity = size - sizeof *table - index_size;
    atomic_init(&table->used, FIRST_RECORD);
    ((Record *)(table->records + UNCACHED_RECORD))->count = NO_IDS;
    return table;
}

/* ---- Dropping tables ------------------------------------------------------------------------- */

static bool is_held(const Cache *cache, const CacheTable *table) {
    for (CacheReader *reader = cache->readers; reader; reader = reader->next)
        if (atomic_load(&reader->young) == table || atomic_load(&reader->old) == table) return true;
    return false;
}

/* Called with the process's lock held, which it releases before it frees. */
static void unlock_and_free_retired(Context *context, Cache *cache) {
    CacheTable *unused = NULL;
    for (CacheTable **link = &cache->retired; *link;) {
        CacheTable *table = *link;
        if (is_held(cache, table)) {
            link = &table->next_retired;
            continue;
        }
        *link = table->next_retired;
        table->next_retired = unused;
        unused = table;
    }
    pb_unlock_process();
    while (unused) {
        CacheTable *table = unused;
        unused = table->next_retired;
        pb_free_table(context, table);
    }
}

/* Called with the process's lock held. */
static void age(Cache *cache, size_t next_size) {
    CacheTable *young = atomic_exchange(&cache->young, NULL);
    CacheTable *dropped = atomic_exchange(&cache->old, young);
    atomic_store(&cache->young_size, MIN(next_size, cache->largest_size));
    if (!dropped) return;
    dropped->next_retired = cache->retired;
    cache->retired = dropped;
}

void pb_cache_age(Context *context, Cache *cache, const CacheTable *full) {
    pb_lock_process();
    if (atomic_load(&cache->young) == full)
        age(cache, MAX(atomic_load(&cache->young_size) * GROWTH, SECOND_TABLE));
    unlock_and_free_retired(context, cache);
}

void pb_cache_clear(Context *context, Cache *cache) {
    pb_lock_process();
    age(cache, SMALLEST_TABLE);
    age(cache, SMALLEST_TABLE);
    unlock_and_free_retired(context, cache);
}

void pb_cache_expect(Context *context, Cache *cache, size_t length) {
    size_t wanted = power_of_two_at_least(MIN(length, LARGEST_GUESS / TABLE_BYTES_PER_UNIT)) *
                    TABLE_BYTES_PER_UNIT;
    wanted = MIN(wanted, cache->largest_size);
    if (wanted < GROWTH * atomic_load(&cache->young_size)) return;
    pb_lock_process();
    if (wanted > atomic_load(&cache->young_size)) age(cache, wanted);
    unlock_and_free_retired(context, cache);
}

/* ---- Readers --------------------------------------------------------------------------------- */

void pb_cache_add_reader(Cache *cache, CacheReader *reader) {
    atomic_init(&reader->young, NULL);
    atomic_init(&reader->old, NULL);
    pb_lock_process();
    reader->next = cache->readers;
    cache->readers = reader;
    pb_unlock_process();
}

void pb_cache_remove_reader(Cache *cache, CacheReader *reader) {
    pb_lock_process();
    CacheReader **link = &cache->readers;
    while (*link != reader) link = &(*link)->next;
    *link = reader->next;
    pb_unlock_process();
}

static bool make_young_table(Context *context, Cache *cache) {
    size_t size = atomic_load(&cache->young_size);
    CacheTable *table = new_table(context, size);
    TRY(table);
    pb_lock_process();
    bool is_current = atomic_load(&cache->young_size) == size;
    if (is_current) atomic_store(&cache->young, table);
    pb_unlock_process();
    if (!is_current) pb_free_table(context, table);
    return true;
}

/* One thread at a time, or many tables at once would pass the bound. The caller must look again. */
static bool provide_young_table(Context *context, Cache *cache) {
    size_t mark = pb_fork_count() + 1;
    if (atomic_exchange(&cache->maker, mark) == mark) {
        pb_yield_thread();
        return true;
    }
    bool succeeded = atomic_load(&cache->young) || make_young_table(context, cache);
    atomic_store(&cache->maker, 0);
    return succeeded;
}

/* Holds two tables in the place of any others. Returns whether they are still the cache's. */
static bool hold_and_check(Cache *cache, CacheReader *reader, CacheTable *young, CacheTable *old) {
    atomic_store_explicit(&reader->young, young, memory_order_release);
    atomic_store_explicit(&reader->old, old, memory_order_release);
    atomic_thread_fence(memory_order_seq_cst);
    return atomic_load(&cache->young) == young && atomic_load(&cache->old) == old;
}

bool pb_cache_hold(Context *context, Cache *cache, CacheReader *reader) {
    for (;;) {
        CacheTable *young = atomic_load(&cache->young), *old = atomic_load(&cache->old);
        if (UNLIKELY(!young)) TRY(provide_young_table(context, cache));
        else if (LIKELY(hold_and_check(cache, reader, young, old))) return true;
        else pb_cache_release(context, cache, reader);
    }
}

/* With no fence here, a table that is dropped at this very moment may stay until the next one is.
 * That is rare and harmless, and a fence would be a part of each short call. */
void pb_cache_release(Context *context, Cache *cache, CacheReader *reader) {
    const CacheTable *young = atomic_load_explicit(&reader->young, memory_order_relaxed);
    const CacheTable *old = atomic_load_explicit(&reader->old, memory_order_relaxed);
    atomic_store_explicit(&reader->young, NULL, memory_order_release);
    atomic_store_explicit(&reader->old, NULL, memory_order_release);
    if (LIKELY(atomic_load(&cache->young) == young && atomic_load(&cache->old) == old)) return;
    pb_lock_process();
    unlock_and_free_retired(context, cache);
}
