/* The platform layer on Linux, macOS and other POSIX systems. */
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include "base/platform.h"

#ifndef _WIN32

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS_A_SECOND = 1000 * 1000 * 1000, NANOSECONDS_A_MILLISECOND = 1000 * 1000 };

/* ---- Threads --------------------------------------------------------------------------------- */

bool pb_start_thread(Thread *thread, void *(*run)(void *), void *argument) {
    /* The default is 128 KiB with musl, which is less than the core is tested with. */
    enum { LEAST_STACK_SIZE = 1 << 20 };
    pthread_attr_t attributes;
    size_t stack_size;
    if (pthread_attr_init(&attributes) != 0) return false;
    if (pthread_attr_getstacksize(&attributes, &stack_size) == 0 && stack_size < LEAST_STACK_SIZE)
        pthread_attr_setstacksize(&attributes, LEAST_STACK_SIZE);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

void pb_join_thread(Thread thread) { pthread_join(thread, NULL); }

/* A thread starts with the signal mask of its parent. */
bool pb_start_background_thread(Thread *thread, void *(*run)(void *), void *argument) {
    /* Crash reporters and profilers need these in the thread that caused them. */
    static const int OWN_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
    sigset_t blocked, usual;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof OWN_SIGNALS / sizeof *OWN_SIGNALS; i++)
        sigdelset(&blocked, OWN_SIGNALS[i]);

    pthread_sigmask(SIG_BLOCK, &blocked, &usual);
    bool started = pb_start_thread(thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return started;
}

size_t pb_allowed_cores(void) {
#ifdef __linux__
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) return (size_t)CPU_COUNT(&cores);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

void pb_yield_thread(void) { sched_yield(); }
void pb_run_once(Once *once, void (*run)(void)) { pthread_once(once, run); }

bool pb_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    return pthread_atfork(before, in_parent, in_child) == 0;
}

/* A shared library's exit handlers run when it is unloaded. */
bool pb_on_unload(void (*run)(void)) { return atexit(run) == 0; }

/* ---- Mutexes and condition variables --------------------------------------------------------- */

void pb_mutex_init(Mutex *mutex) { pthread_mutex_init(mutex, NULL); }
void pb_mutex_destroy(Mutex *mutex) { pthread_mutex_destroy(mutex); }
void pb_mutex_lock(Mutex *mutex) { pthread_mutex_lock(mutex); }
bool pb_mutex_try_lock(Mutex *mutex) { return pthread_mutex_trylock(mutex) == 0; }
void pb_mutex_unlock(Mutex *mutex) { pthread_mutex_unlock(mutex); }

void pb_condition_init(Condition *condition) { pthread_cond_init(condition, NULL); }
void pb_condition_destroy(Condition *condition) { pthread_cond_destroy(condition); }
void pb_condition_signal(Condition *condition) { pthread_cond_signal(condition); }
void pb_condition_broadcast(Condition *condition) { pthread_cond_broadcast(condition); }
void pb_condition_wait(Condition *condition, Mutex *mutex) { pthread_cond_wait(condition, mutex); }

bool pb_condition_wait_for(Condition *condition, Mutex *mutex, uint32_t milliseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + (int64_t)milliseconds * NANOSECONDS_A_MILLISECOND;
    until.tv_sec += (time_t)(nanoseconds / NANOSECONDS_A_SECOND);
    until.tv_nsec = (long)(nanoseconds % NANOSECONDS_A_SECOND);
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}

/* ---- The clock ------------------------------------------------------------------------------- */

uint64_t pb_clock_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_A_SECOND + (uint64_t)now.tv_nsec;
}

/* ---- Pages of memory ------------------------------------------------------------------------- */

void *pb_map_pages(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void pb_unmap_pages(void *pages, size_t size) { munmap(pages, size); }

void *pb_remap_pages(void *pages, size_t size, size_t new_size) {
#ifdef __linux__
    void *moved = mremap(pages, size, new_size, MREMAP_MAYMOVE);
    return moved == MAP_FAILED ? NULL : moved;
#else
    (void)pages;
    (void)size;
    (void)new_size;
    return NULL;
#endif
}

void pb_prefer_huge_pages(void *block, size_t size) {
#ifdef MADV_HUGEPAGE
    madvise(block, size, MADV_HUGEPAGE);
#else
    (void)block;
    (void)size;
#endif
}

/* ---- Files ----------------------------------------------------------------------------------- */

static bool require_regular_file(const struct stat *status) {
    if (S_ISREG(status->st_mode)) return true;
    errno = S_ISDIR(status->st_mode) ? EISDIR : ESPIPE;
    return false;
}

FILE *pb_open_file(const char *path) { return fopen(path, "rb"); }

bool pb_file_size(FILE *stream, uint64_t *size) {
    struct stat status;
    if (fstat(fileno(stream), &status) != 0 || !require_regular_file(&status)) return false;
    *size = (uint64_t)status.st_size;
    return true;
}

FILE *pb_create_file(const char *path) { return fopen(path, "wbx"); }
bool pb_sync_file(FILE *stream) { return fflush(stream) == 0 && fsync(fileno(stream)) == 0; }

bool pb_replace_file(const char *from, const char *to) {
    struct stat old;
    bool exists = stat(to, &old) == 0;
    if (exists && (!require_regular_file(&old) || chmod(from, old.st_mode & 0777) != 0))
        return false;
    return rename(from, to) == 0;
}

void pb_remove_file(const char *path) { remove(path); }

#endif
