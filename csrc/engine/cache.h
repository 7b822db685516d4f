/* The word cache, which all threads of one or more encoders share.
 *
 * It is two tables, young and old. Words are looked for in the young one; a word that only the old
 * one has is copied across. When the young table is full it becomes the old one, and a new table
 * follows it, larger if the bound allows. So common words stay, rare ones go, and there is never a
 * pause in which one thread rehashes or sweeps while the others wait. */
#pragma once

#include "engine/cache_table.h"

/* A thread's hold on the tables. One that is held is not freed, even after it has been dropped. */
typedef struct CacheReader {
    _Atomic(CacheTable *) young, old; /* both NULL between rounds */
    struct CacheReader *next;
} CacheReader;

/* The process's lock guards all changes. */
typedef struct {
    _Atomic(CacheTable *) young, old; /* either may be NULL */
    atomic_size_t young_size;         /* in bytes; if it is NULL, of the table to come */
    atomic_size_t maker;              /* pb_fork_count() + 1 while a thread makes that table */
    size_t largest_size;
    HashSeed seed;
    CacheTable *retired; /* dropped, but still held */
    CacheReader *readers;
} Cache;

/* `bound` is in bytes. No table is made until one is needed. */
void pb_cache_start(Cache *cache, size_t bound);

/* Drops both tables. They are freed at once, or as soon as the rounds that hold them end. */
void pb_cache_clear(Context *context, Cache *cache);

/* Sizes the young table for a text of `length`, to spare it some steps of growing. */
void pb_cache_expect(Context *context, Cache *cache, size_t length);

/* Makes a full table the old one, unless another thread has done so. */
void pb_cache_age(Context *context, Cache *cache, const CacheTable *full);

void pb_cache_add_reader(Cache *cache, CacheReader *reader);
void pb_cache_remove_reader(Cache *cache, CacheReader *reader);

/* Between these two, reader->young is a table, and reader->old is one or NULL. */
bool pb_cache_hold(Context *context, Cache *cache, CacheReader *reader);
void pb_cache_release(Context *context, Cache *cache, CacheReader *reader);
