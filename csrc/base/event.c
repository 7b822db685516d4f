#include "base/event.h"

enum {
    SPIN_NANOSECONDS = 60 * 1000, /* about what falling asleep and being woken take */
    POLL_MILLISECONDS = 10
};

void pb_event_init(Event *event) {
    pb_mutex_init(&event->lock);
    pb_condition_init(&event->changed);
    atomic_init(&event->sleepers, 0);
}

void pb_event_destroy(Event *event) {
    pb_condition_destroy(&event->changed);
    pb_mutex_destroy(&event->lock);
}

/* A waiter counts itself before it looks, and a notifier looks after its change. So at least one of
 * them sees what the other did. */
void pb_event_notify(Event *event) {
    if (atomic_load(&event->sleepers) == 0) return;
    pb_mutex_lock(&event->lock);
    pb_condition_broadcast(&event->changed);
    pb_mutex_unlock(&event->lock);
}

bool pb_event_wait(Context *context, Event *event, bool (*is_over)(void *user), void *user) {
    uint64_t start = pb_clock_nanoseconds();
    while (!is_over(user)) {
        if (pb_clock_nanoseconds() - start < SPIN_NANOSECONDS) continue;
        TRY(pb_check_interrupt(context));
        pb_mutex_lock(&event->lock);
        atomic_fetch_add(&event->sleepers, 1);
        if (!is_over(user)) pb_condition_wait_for(&event->changed, &event->lock, POLL_MILLISECONDS);
        atomic_fetch_sub(&event->sleepers, 1);
        pb_mutex_unlock(&event->lock);
    }
    return true;
}
