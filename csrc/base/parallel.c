#include "base/parallel.h"

typedef struct {
    const Job *job;
    pybpe_allocator allocator;
    atomic_bool has_failed, is_interrupted;
    /* The process's lock guards these two. */
    size_t failed_task;
    pybpe_error error;
    /* On a line of its own, since every thread writes it and polls the flags. */
    _Alignas(CACHE_LINE) atomic_size_t next_task;
} RunningJob;

/* An interruption comes before any other failure, as its caller may have an exception pending. */
static void record_failure(RunningJob *running, const Context *context, size_t task) {
    bool is_interrupted = context->error.status == PYBPE_INTERRUPTED;
    pb_lock_process();
    if (is_interrupted || task < running->failed_task) {
        running->failed_task = is_interrupted ? 0 : task;
        running->error = context->error;
    }
    pb_unlock_process();
    if (is_interrupted) atomic_store(&running->is_interrupted, true);
    atomic_store(&running->has_failed, true);
}

/* A task that is taken is always run, so a thread may wait for an earlier one. */
static void work(RunningJob *running, Context *context, size_t thread) {
    const Job *job = running->job;
    while (!atomic_load(&running->has_failed)) {
        size_t task = atomic_fetch_add(&running->next_task, 1);
        if (task >= job->task_count) break;
        if (!job->run(context, job->user, thread, task) || !pb_check_interrupt(context))
            record_failure(running, context, task);
    }
    if (job->finish && !job->finish(context, job->user, thread))
        record_failure(running, context, job->task_count);
}

/* Only the calling thread may ask the caller. */
static int job_is_interrupted(void *running) {
    return atomic_load(&((RunningJob *)running)->is_interrupted);
}

static void help(void *user, size_t seat, size_t helper) {
    RunningJob *running = user;
    Context context = {.allocator = running->allocator,
                       .interrupt = {job_is_interrupted, running},
                       .helper = helper};
    work(running, &context, seat);
}

bool pb_run_job(Context *context, const Job *job) {
    RunningJob running = {.job = job, .allocator = context->allocator, .failed_task = SIZE_MAX};
    size_t thread_count = MIN(MIN(job->thread_count, job->task_count), MAX_THREADS);
    Invitation invitation = {.seats = MAX(thread_count, 1) - 1, .work = help, .user = &running};
    if (invitation.seats > 0) pb_pool_open(&invitation);
    work(&running, context, 0);
    if (invitation.seats > 0) {
        pb_pool_close(&invitation);
        if (!job_is_interrupted(&running) && !pb_pool_wait(context, &invitation))
            record_failure(&running, context, 0);
        pb_pool_wait(&(Context){0}, &invitation);
    }
    if (!atomic_load(&running.has_failed)) return true;
    context->error = running.error;
    return false;
}
