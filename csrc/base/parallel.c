#include "base/parallel.h"

#include <stdatomic.h>

#include "base/platform.h"

enum { POLL_MILLISECONDS = 10 };

/* `lock` guards all that follows it. */
typedef struct {
    const Job *job;
    pybpe_allocator allocator;
    size_t max_pending; /* how many tasks may be started but not collected */
    atomic_bool interrupted;

    Mutex lock;
    Condition changed;
    size_t started, collected, threads_done;
    bool collecting;
    /* By task % max_pending. */
    bool finished[MAX_THREADS * TASKS_AHEAD_PER_THREAD + MORE_TASKS_AHEAD];
    size_t failed_task; /* SIZE_MAX while all is well */
    pybpe_error error;
} ThreadPool;

typedef struct {
    ThreadPool *pool;
    size_t number;
    Thread thread;
} PoolThread;

static void record_failure(ThreadPool *pool, const Context *context, size_t task) {
    bool interrupted = context->error.status == PYBPE_INTERRUPTED;
    if (interrupted) atomic_store(&pool->interrupted, true);
    if (interrupted || task < pool->failed_task) {
        pool->failed_task = interrupted ? 0 : task;
        pool->error = context->error;
    }
    pb_condition_broadcast(&pool->changed);
}

/* Wakes now and then, because only the calling thread can notice an interruption. */
static void wait_for_change(ThreadPool *pool, Context *context) {
    if (pb_condition_wait_for(&pool->changed, &pool->lock, POLL_MILLISECONDS)) return;
    if (atomic_load(&pool->interrupted)) return;
    pb_mutex_unlock(&pool->lock);
    bool going = pb_check_interrupt(context);
    pb_mutex_lock(&pool->lock);
    if (!going) record_failure(pool, context, 0);
}

static void collect_finished(ThreadPool *pool, Context *context) {
    pool->collecting = true;
    while (pool->failed_task == SIZE_MAX && pool->finished[pool->collected % pool->max_pending]) {
        size_t task = pool->collected;
        pb_mutex_unlock(&pool->lock);
        bool succeeded = pool->job->collect(context, pool->job->user, task);
        pb_mutex_lock(&pool->lock);
        if (!succeeded) record_failure(pool, context, task);
        pool->finished[task % pool->max_pending] = false;
        pool->collected++;
        pb_condition_broadcast(&pool->changed);
    }
    pool->collecting = false;
}

/* Called, and returns, with the lock held. */
static void work(ThreadPool *pool, Context *context, size_t thread) {
    const Job *job = pool->job;
    while (pool->failed_task == SIZE_MAX && pool->started < job->task_count) {
        if (job->collect && pool->started == pool->collected + pool->max_pending) {
            wait_for_change(pool, context);
            continue;
        }
        size_t task = pool->started++;
        ASSERT(!job->collect || task - pool->collected < pool->max_pending);
        pb_mutex_unlock(&pool->lock);
        bool succeeded = pb_check_interrupt(context) && job->run(context, job->user, thread, task);
        pb_mutex_lock(&pool->lock);
        if (!succeeded) record_failure(pool, context, task);
        pool->finished[task % pool->max_pending] = succeeded;
        if (job->collect && !pool->collecting) collect_finished(pool, context);
    }
}

static int pool_is_interrupted(void *pool) {
    return atomic_load(&((ThreadPool *)pool)->interrupted);
}

static void *run_thread(void *argument) {
    PoolThread *member = argument;
    ThreadPool *pool = member->pool;
    Context context = {.allocator = pool->allocator, .interrupt = {pool_is_interrupted, pool}};
    pb_mutex_lock(&pool->lock);
    work(pool, &context, member->number);
    pool->threads_done++;
    pb_condition_broadcast(&pool->changed);
    pb_mutex_unlock(&pool->lock);
    return NULL;
}

bool pb_run_job(Context *context, const Job *job) {
    size_t thread_count = MIN(MAX(job->thread_count, 1), MAX_THREADS), started_count = 0;
    PoolThread members[MAX_THREADS];
    ThreadPool pool = {.job = job,
                       .allocator = context->allocator,
                       .max_pending = most_tasks_ahead(thread_count),
                       .lock = MUTEX_INITIALIZER,
                       .changed = CONDITION_INITIALIZER,
                       .failed_task = SIZE_MAX};

    for (; started_count + 1 < MIN(thread_count, job->task_count); started_count++) {
        PoolThread *member = &members[started_count];
        *member = (PoolThread){.pool = &pool, .number = started_count + 1};
        if (!pb_start_thread(&member->thread, run_thread, member)) break;
    }
    pb_mutex_lock(&pool.lock);
    work(&pool, context, 0);
    while (pool.threads_done < started_count) wait_for_change(&pool, context);
    pb_mutex_unlock(&pool.lock);
    for (size_t i = 0; i < started_count; i++) pb_join_thread(members[i].thread);
    pb_condition_destroy(&pool.changed);
    pb_mutex_destroy(&pool.lock);

    if (pool.failed_task == SIZE_MAX) return true;
    context->error = pool.error;
    return false;
}
