/* Runs numbered tasks on threads that live only as long as the call, so a fork finds none broken.
 */
#pragma once

#include "base/context.h"

enum {
    MAX_THREADS = 256,
    TASKS_AHEAD_PER_THREAD = 4,
    MORE_TASKS_AHEAD = 96 /* so that the others go on while another program holds one thread up */
};

static inline size_t most_tasks_ahead(size_t thread_count) {
    return thread_count * TASKS_AHEAD_PER_THREAD + MORE_TASKS_AHEAD;
}

typedef struct {
    size_t task_count;
    size_t thread_count; /* the caller is thread 0; fewer run if the system has no more to give */
    void *user;
    /* Does one task, with a context that belongs to `thread`. */
    bool (*run)(Context *context, void *user, size_t thread, size_t task);
    /* Optional: called for each task after `run`, in order and one at a time. No task starts
     * while most_tasks_ahead earlier ones wait for this. */
    bool (*collect)(Context *context, void *user, size_t task);
} Job;

/* Fails as the earliest failing task did, or when `context` is interrupted. */
bool pb_run_job(Context *context, const Job *job);
