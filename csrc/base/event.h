/* Waiting for other threads to change some atomics. */
#pragma once

#include <stdatomic.h>

#include "base/context.h"
#include "base/platform.h"

typedef struct {
    Mutex lock;
    Condition changed;
    atomic_size_t sleepers;
} Event;

void pb_event_init(Event *event);
void pb_event_destroy(Event *event);

/* Follows each change that may end a wait. It is one load if nobody sleeps. */
void pb_event_notify(Event *event);

/* Returns once `is_over(user)`, which must take no lock. False if `context` is interrupted first.
 */
bool pb_event_wait(Context *context, Event *event, bool (*is_over)(void *user), void *user);
