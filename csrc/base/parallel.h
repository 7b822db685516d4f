/* Runs numbered tasks on the calling thread and on helpers from the pool. */
#pragma once

#include "base/pool.h"

typedef struct {
    size_t task_count;
    size_t thread_count; /* the caller is thread 0; fewer run if the others are busy or come late */
    void *user;
    /* Does one task, with a context that belongs to `thread`. Tasks start in order. */
    bool (*run)(Context *context, void *user, size_t thread, size_t task);
    /* Optional: the last thing that each thread does, even if it ran no task or the job failed. */
    bool (*finish)(Context *context, void *user, size_t thread);
} Job;

/* Fails as the earliest failing task did, or when `context` is interrupted. */
bool pb_run_job(Context *context, const Job *job);
