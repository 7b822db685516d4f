#define _POSIX_C_SOURCE 200809L
#include "base/parallel.h"

#include <stdatomic.h>
#include <time.h>

#include "base/thread.h"

enum { POLL_NANOSECONDS = 10 * 1000 * 1000, NANOSECONDS = 1000 * 1000 * 1000 };

/* `lock` guards all that follows it. */
typedef struct {
    const Job *job;
    pthread_t caller;
    pybpe_allocator allocator;
    size_t window; /* how many tasks may be started but not collected */
    atomic_bool interrupted;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t started, collected, helpers_done;
    bool collecting;
    bool finished[MAX_THREADS * TASKS_AHEAD_PER_THREAD + MORE_TASKS_AHEAD]; /* by task % window */
    size_t failed_task; /* SIZE_MAX while all is well */
    pybpe_error error;
} Crew;

typedef struct {
    Crew *crew;
    size_t number;
    pthread_t thread;
} Helper;

static void record_failure(Crew *crew, const Context *context, size_t task) {
    bool interrupted = context->error.status == PYBPE_INTERRUPTED;
    if (interrupted) atomic_store(&crew->interrupted, true);
    if (interrupted || task < crew->failed_task) {
        crew->failed_task = interrupted ? 0 : task;
        crew->error = context->error;
    }
    pthread_cond_broadcast(&crew->changed);
}

/* Wakes now and then, because only the calling thread can notice an interruption. */
static void wait_for_change(Crew *crew, Context *context) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + POLL_NANOSECONDS) / NANOSECONDS;
    until.tv_nsec = (until.tv_nsec + POLL_NANOSECONDS) % NANOSECONDS;
    if (pthread_cond_timedwait(&crew->changed, &crew->lock, &until) == 0) return;
    if (atomic_load(&crew->interrupted)) return;
    pthread_mutex_unlock(&crew->lock);
    bool going = pb_keep_going(context);
    pthread_mutex_lock(&crew->lock);
    if (!going) record_failure(crew, context, 0);
}

static void collect_finished(Crew *crew, Context *context) {
    crew->collecting = true;
    while (crew->failed_task == SIZE_MAX && crew->finished[crew->collected % crew->window]) {
        size_t task = crew->collected;
        pthread_mutex_unlock(&crew->lock);
        bool succeeded = crew->job->collect(context, crew->job->user, task);
        pthread_mutex_lock(&crew->lock);
        if (!succeeded) record_failure(crew, context, task);
        crew->finished[crew->collected++ % crew->window] = false;
        pthread_cond_broadcast(&crew->changed);
    }
    crew->collecting = false;
}

/* Called, and returns, with the lock held. */
static void work(Crew *crew, Context *context, size_t thread) {
    const Job *job = crew->job;
    while (crew->failed_task == SIZE_MAX && crew->started < job->task_count) {
        if (job->collect && crew->started == crew->collected + crew->window) {
            wait_for_change(crew, context);
            continue;
        }
        size_t task = crew->started++;
        pthread_mutex_unlock(&crew->lock);
        bool succeeded = pb_keep_going(context) && job->run(context, job->user, thread, task);
        pthread_mutex_lock(&crew->lock);
        if (!succeeded) record_failure(crew, context, task);
        crew->finished[task % crew->window] = succeeded;
        if (job->collect && !crew->collecting) collect_finished(crew, context);
    }
}

static int crew_is_interrupted(void *crew) { return atomic_load(&((Crew *)crew)->interrupted); }

static void *help(void *argument) {
    Helper *helper = argument;
    Crew *crew = helper->crew;
    pb_let_thread_roam(crew->caller);
    Context context = {.allocator = crew->allocator, .interrupt = {crew_is_interrupted, crew}};
    pthread_mutex_lock(&crew->lock);
    work(crew, &context, helper->number);
    crew->helpers_done++;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

bool pb_run_job(Context *context, const Job *job) {
    size_t thread_count = MIN(MAX(job->thread_count, 1), MAX_THREADS), helper_count = 0;
    Helper helpers[MAX_THREADS];
    Crew crew = {.job = job,
                 .caller = pthread_self(),
                 .allocator = context->allocator,
                 .window = most_tasks_ahead(thread_count),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .failed_task = SIZE_MAX};

    for (; helper_count + 1 < MIN(thread_count, job->task_count); helper_count++) {
        Helper *helper = &helpers[helper_count];
        *helper = (Helper){.crew = &crew, .number = helper_count + 1};
        if (!pb_start_thread(&helper->thread, help, helper)) break;
    }
    pthread_mutex_lock(&crew.lock);
    work(&crew, context, 0);
    while (crew.helpers_done < helper_count) wait_for_change(&crew, context);
    pthread_mutex_unlock(&crew.lock);
    for (size_t i = 0; i < helper_count; i++) pthread_join(helpers[i].thread, NULL);
    pthread_cond_destroy(&crew.changed);
    pthread_mutex_destroy(&crew.lock);

    if (crew.failed_task == SIZE_MAX) return true;
    context->error = crew.error;
    return false;
}
