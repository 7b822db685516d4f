/* An encoder: a worker for each thread that it has used, kept so that their caches stay warm. */
#pragma once

#include <stdatomic.h>

#include "base/parallel.h"
#include "engine/tasks.h"
#include "engine/worker.h"

/* Where a task's tokens wait for their turn. */
typedef struct {
    Rows rows;
    atomic_bool is_taken;
} TaskBuffer;

struct pybpe_encoder {
    const pybpe_tokenizer *tokenizer;
    Context context;
    size_t cache_bytes;
    Worker *workers[MAX_THREADS]; /* only the first always exists */
    Rows rows;                    /* for pybpe_encode */
    TaskBounds tasks;
    ARRAY(TaskBuffer) buffers;
    ARRAY(TaskBuffer *) buffer_of_task;
};

/* Replaces `rows` by those of the request, on as many threads as pay. */
bool pb_encode_request(pybpe_encoder *encoder, const Request *request, Rows *rows);
