/* Waking a thread takes some microseconds and starting one takes tens, so the caller invites only a
 * few helpers before it sets to work. Each of those invites a few more. */
#include "base/pool.h"

#include "base/cores.h"
#include "base/event.h"

enum { INVITED_BY_EACH = 4 };

typedef enum { ABSENT, PARKED, INVITED, WORKING, LEAVING } HelperState;

typedef struct {
    HelperState state;
    bool is_joinable; /* whoever started it has written `thread` */
    Thread thread;
    Condition wake;
} Helper;

static Once once = ONCE_INITIALIZER;
static bool is_fork_safe;
static Event helper_left;
static size_t fork_count; /* changes only in a new child, which has one thread */

/* `lock` guards all that follows it, and the counts of the open invitations. */
static Mutex lock = MUTEX_INITIALIZER;
static Helper helpers[MAX_THREADS - 1];
static Invitation *invitations;

static void *serve(void *argument);

static void start_helper(Helper *helper) {
    Thread thread;
    bool started = pb_start_background_thread(&thread, serve, helper);
    pb_mutex_lock(&lock);
    if (started) helper->thread = thread;
    else helper->state = ABSENT;
    helper->is_joinable = started;
    pb_mutex_unlock(&lock);
}

/* Takes the lowest numbers, so that small calls keep to the same warm threads. Called with the lock
 * held, which it releases before it does anything slow. */
static void invite_and_unlock(Invitation *invitation) {
    size_t wanted = MIN(INVITED_BY_EACH, invitation->seats - invitation->invited), count = 0;
    Helper *chosen[INVITED_BY_EACH];
    bool is_new[INVITED_BY_EACH];
    for (size_t i = 0; i < invitation->pool_size && count < wanted; i++) {
        if (helpers[i].state != ABSENT && helpers[i].state != PARKED) continue;
        chosen[count] = &helpers[i];
        is_new[count] = helpers[i].state == ABSENT;
        helpers[i].state = INVITED;
        count++;
    }
    invitation->invited += count;
    pb_mutex_unlock(&lock);
    for (size_t i = 0; i < count; i++) {
        if (is_new[i]) start_helper(chosen[i]);
        else pb_condition_signal(&chosen[i]->wake);
    }
}

static void *serve(void *argument) {
    Helper *self = argument;
    pb_mutex_lock(&lock);
    while (self->state != LEAVING) {
        Invitation *invitation = invitations;
        while (invitation && invitation->seated == invitation->seats) invitation = invitation->next;
        if (!invitation) {
            self->state = PARKED;
            pb_condition_wait(&self->wake, &lock);
            continue;
        }
        self->state = WORKING;
        invitation->seated++;
        size_t seat = invitation->seated;
        atomic_fetch_add(&invitation->working, 1);
        invite_and_unlock(invitation);
        invitation->work(invitation->user, seat, (size_t)(self - helpers) + 1);
        pb_mutex_lock(&lock);
        /* After this, the invitation may be gone. */
        if (atomic_fetch_sub(&invitation->working, 1) == 1) pb_event_notify(&helper_left);
    }
    pb_mutex_unlock(&lock);
    return NULL;
}

/* ---- Forking and unloading ------------------------------------------------------------------- */

/* Before a fork too, since Python warns a program that forks while it has other threads. */
static void stop_idle_helpers(void) {
    pb_mutex_lock(&lock);
    for (Helper *helper = helpers; helper < helpers + COUNT_OF(helpers); helper++) {
        if (!helper->is_joinable || helper->state == WORKING) continue;
        helper->state = LEAVING;
        helper->is_joinable = false;
        pb_mutex_unlock(&lock);
        pb_condition_signal(&helper->wake);
        pb_join_thread(helper->thread);
        pb_mutex_lock(&lock);
        helper->state = ABSENT;
    }
    pb_mutex_unlock(&lock);
}

static void before_fork(void) {
    stop_idle_helpers();
    pb_mutex_lock(&lock);
}

static void empty_pool(void) {
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        helpers[i] = (Helper){.state = ABSENT};
        pb_condition_init(&helpers[i].wake);
    }
    invitations = NULL;
    pb_event_init(&helper_left);
}

static void in_child(void) {
    fork_count++;
    is_fork_safe = true;
    empty_pool();
    pb_mutex_unlock(&lock);
}

/* If a fork interrupts this, the child runs it again, and may have the handlers already. */
static void set_up(void) {
    if (is_fork_safe) return;
    empty_pool();
    is_fork_safe =
        pb_on_unload(stop_idle_helpers) && pb_on_fork(before_fork, pb_unlock_process, in_child);
}

/* ---- The caller's side ----------------------------------------------------------------------- */

size_t pb_fork_count(void) { return fork_count; }

void pb_lock_process(void) {
    pb_run_once(&once, set_up);
    pb_mutex_lock(&lock);
}

void pb_unlock_process(void) { pb_mutex_unlock(&lock); }

/* Callers share the helpers, so that many of them at once do not start many times the cores. */
void pb_pool_open(Invitation *invitation) {
    ASSERT(invitation->seats < MAX_THREADS);
    size_t cores = pb_usable_cores();
    pb_lock_process();
    if (is_fork_safe) invitation->pool_size = MAX(invitation->seats, MIN(cores, MAX_THREADS) - 1);
    Invitation **last = &invitations;
    while (*last) last = &(*last)->next;
    *last = invitation;
    invite_and_unlock(invitation);
}

void pb_pool_close(Invitation *invitation) {
    pb_mutex_lock(&lock);
    Invitation **link = &invitations;
    while (*link && *link != invitation) link = &(*link)->next;
    if (*link) *link = invitation->next;
    pb_mutex_unlock(&lock);
}

static bool all_have_left(void *invitation) {
    return atomic_load(&((Invitation *)invitation)->working) == 0;
}

bool pb_pool_wait(Context *context, Invitation *invitation) {
    return pb_event_wait(context, &helper_left, all_have_left, invitation);
}
