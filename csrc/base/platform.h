/* All that the core asks of the operating system. platform_posix.c and platform_windows.c are the
 * only files that include the system's own headers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef _WIN32
/* Each of these is one pointer in Windows, which keeps windows.h and its macros out of the core. */
typedef struct {
    void *pointer;
} WindowsObject;
typedef WindowsObject Thread;
typedef WindowsObject Mutex;
typedef WindowsObject Condition;
typedef WindowsObject Once;
#define MUTEX_INITIALIZER {0}
#define CONDITION_INITIALIZER {0}
#define ONCE_INITIALIZER {0}
#else
#include <pthread.h>
typedef pthread_t Thread;
typedef pthread_mutex_t Mutex;
typedef pthread_cond_t Condition;
typedef pthread_once_t Once;
#define MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define CONDITION_INITIALIZER PTHREAD_COND_INITIALIZER
#define ONCE_INITIALIZER PTHREAD_ONCE_INIT
#endif

/* ---- Threads --------------------------------------------------------------------------------- */

/* False if the system has no thread to give. Otherwise the thread must be joined. */
bool pb_start_thread(Thread *thread, void *(*run)(void *), void *argument);
void pb_join_thread(Thread thread);

/* The same, for a thread that may last as long as the process. Signals that are sent to the
 * process, such as Ctrl-C, go to the program's own threads and never to this one. */
bool pb_start_background_thread(Thread *thread, void *(*run)(void *), void *argument);

/* How many cores the calling thread may run on: at least 1. */
size_t pb_allowed_cores(void);

/* Lets another thread that is ready run on this core. */
void pb_yield_thread(void);

/* The first caller runs `run`. Every caller returns only after it has finished. */
void pb_run_once(Once *once, void (*run)(void));

/* From now on every fork calls these: the last in the child's only thread. False if memory ran out.
 * Windows has no fork, so there this does nothing. */
bool pb_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* `run` is called before this library is unloaded. Windows does not unload one that has started a
 * background thread, so there this does nothing. */
bool pb_on_unload(void (*run)(void));

/* ---- Mutexes and condition variables --------------------------------------------------------- */

/* A mutex is not recursive. The init functions do what the initializers do, at run time. The child
 * of a fork may call them to reset an object, whatever state its parent's threads left it in. */
void pb_mutex_init(Mutex *mutex);
void pb_mutex_destroy(Mutex *mutex);
void pb_mutex_lock(Mutex *mutex);
bool pb_mutex_try_lock(Mutex *mutex);
void pb_mutex_unlock(Mutex *mutex);

void pb_condition_init(Condition *condition);
void pb_condition_destroy(Condition *condition);
void pb_condition_signal(Condition *condition);
void pb_condition_broadcast(Condition *condition);

/* Both may wake for no reason. The second is false if the time ran out. */
void pb_condition_wait(Condition *condition, Mutex *mutex);
bool pb_condition_wait_for(Condition *condition, Mutex *mutex, uint32_t milliseconds);

/* ---- The clock ------------------------------------------------------------------------------- */

/* Counts from an arbitrary moment, and never goes back. */
uint64_t pb_clock_nanoseconds(void);

/* ---- Pages of memory ------------------------------------------------------------------------- */

/* Zeroed pages straight from the system, or NULL. They are unmapped whole, with the same size. */
void *pb_map_pages(size_t size);
void pb_unmap_pages(void *pages, size_t size);

/* Grows mapped pages, and may move them, without copying. NULL if the system cannot. */
void *pb_remap_pages(void *pages, size_t size, size_t new_size);

/* Only a hint, which Linux alone takes. It outlives `block`, so that must be mapped pages. */
void pb_prefer_huge_pages(void *block, size_t size);

/* ---- Files ----------------------------------------------------------------------------------- */

/* Paths are UTF-8, and streams are binary. On failure these set errno: to EISDIR for a folder, and
 * to ESPIPE for a pipe or a device. */

FILE *pb_open_file(const char *path);
bool pb_file_size(FILE *stream, uint64_t *size);

/* Opens a new file for writing. Fails if `path` exists. */
FILE *pb_create_file(const char *path);

/* Returns when all that was written is on the disk. */
bool pb_sync_file(FILE *stream);

/* Renames a file in one step. `to` must be a file or nothing; on POSIX it keeps its permissions. */
bool pb_replace_file(const char *from, const char *to);
void pb_remove_file(const char *path);
