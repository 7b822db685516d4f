/* The process's helper threads. They are started when first wanted, and parked between calls. */
#pragma once

#include <stdatomic.h>

#include "base/context.h"
#include "base/platform.h"

enum { MAX_THREADS = 256 };

/* Work that helpers may join while it is open. The caller sets the first three, and zeroes the
 * rest. Helpers may come late or never, so the caller must be able to do all of the work itself. */
typedef struct Invitation {
    size_t seats; /* below MAX_THREADS */
    /* Seats are numbered from 1. `helper` is the thread's lasting number, below MAX_THREADS. */
    void (*work)(void *user, size_t seat, size_t helper);
    void *user;

    size_t pool_size; /* how many helpers there may be in all */
    size_t invited, seated;
    atomic_size_t working;
    struct Invitation *next;
} Invitation;

void pb_pool_open(Invitation *invitation);

/* Lets no more helpers in. */
void pb_pool_close(Invitation *invitation);

/* Returns once those that came have left. False if `context` is interrupted first. */
bool pb_pool_wait(Context *context, Invitation *invitation);

/* One lock for all that is rare and brief. A fork takes it too, so a child finds whole whatever it
 * guards. Its holder must not allocate, wait or call back. */
void pb_lock_process(void);
void pb_unlock_process(void);

/* Rises in the child of each fork, from the first pb_lock_process on. It tells a mark that a thread
 * of this process made from one that nobody is left to remove. */
size_t pb_fork_count(void);
