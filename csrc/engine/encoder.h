/* An encoder: what one caller keeps from call to call. */
#pragma once

#include "base/parallel.h"
#include "engine/tasks.h"
#include "engine/worker.h"

/* What all the encoders that share a cache have in common. */
typedef struct {
    atomic_size_t encoder_count;
    Cache cache;
    /* By the number of the pool's helper that last used it, and NULL while one does. So there are
     * as many as there are helpers, however many callers those serve. */
    _Atomic(Worker *) spare_workers[MAX_THREADS];
} EncoderGroup;

struct pybpe_encoder {
    const pybpe_tokenizer *tokenizer;
    Context context;
    EncoderGroup *group;
    Worker *worker; /* the calling thread's; NULL until the first call */
    Rows rows;      /* for pybpe_encode */
    TaskBounds tasks;
};

/* Starts each call. */
static inline bool pb_encoder_start(pybpe_encoder *encoder, const pybpe_text *texts,
                                    const pybpe_text *pairs, size_t count,
                                    const pybpe_encode_options *options, Request *request) {
    Context *context = &encoder->context;
    return pb_request_start(context, encoder->tokenizer, texts, pairs, count, options, request) &&
           (encoder->worker ||
            pb_worker_new(context, encoder->tokenizer, &encoder->group->cache, &encoder->worker));
}

/* Replaces `rows` by those of the request, on as many threads as pay. */
bool pb_encode_request(pybpe_encoder *encoder, const Request *request, Rows *rows);
