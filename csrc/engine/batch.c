/* Sharing a call's texts among threads. */
#include "engine/encoder.h"

enum {
    SHORT_TEXT = 1 << 10,
    LARGEST_TASK = 64 << 10,
    IDS_PER_UNIT = 2, /* what a task's buffer has room for, since growing touches fresh pages */
    KEPT_BUFFER_BYTES = 4 << 20, /* by each thread, between calls */
    LEAST_PER_THREAD = 32 << 10, /* a helper takes about as long to arrive as this does to encode */
    LARGEST_GUESS = 64 << 20 /* of ids. One a code unit is generous, but untouched pages are free */
};

typedef struct {
    pybpe_encoder *encoder;
    const Request *request;
    Gathering gathering;
    Worker *workers[MAX_THREADS]; /* by thread, from its first task on */
} EncodeJob;

static Workload workload_of(const Request *request) {
    return (Workload){.texts = request->texts,
                      .pairs = request->pairs,
                      .count = request->count,
                      .most_read = most_read(&request->options),
                      .can_cut = request->is_plain && request->can_start_anywhere,
                      .reach = BETWEEN_TOKENS};
}

/* A task's tokens are copied once more, which does not pay if it is nearly all the work. */
static bool is_one_task(const TaskBounds *tasks, size_t total) {
    for (const Cursor *task = tasks->items; task + 1 < tasks->items + tasks->count; task++)
        if (task[1].cost - task[0].cost > total - total / 8) return true;
    return false;
}

static bool take_worker(Context *context, const pybpe_encoder *encoder, Worker **worker) {
    EncoderGroup *group = encoder->group;
    *worker = atomic_exchange(&group->spare_workers[context->helper], NULL);
    return *worker || pb_worker_new(context, encoder->tokenizer, &group->cache, worker);
}

static bool encode_and_gather(Context *context, EncodeJob *job, size_t thread, size_t task) {
    TRY(job->workers[thread] || take_worker(context, job->encoder, &job->workers[thread]));
    Worker *worker = job->workers[thread];
    const Cursor *bounds = job->encoder->tasks.items + task;
    TaskBuffer *buffer = pb_free_buffer(&worker->buffers);
    TRY(pb_rows_start(context, &buffer->rows, job->request->columns));
    TRY(RESERVE(context, buffer->rows.ids,
                IDS_PER_UNIT * MIN(bounds[1].cost - bounds[0].cost, LARGEST_TASK)));
    TRY(pb_encode_task(context, worker, job->request, bounds, &buffer->rows));
    return pb_gather(context, &job->gathering, &worker->buffers, buffer, task);
}

static bool run_task(Context *context, void *user, size_t thread, size_t task) {
    EncodeJob *job = user;
    Worker *worker = job->workers[thread];
    /* Only if the gathering was abandoned, which an earlier task has then done. */
    if (worker && worker->buffers.waiting == BUFFERS_PER_THREAD) return true;
    if (encode_and_gather(context, job, thread, task)) return true;
    pb_gathering_abandon(&job->gathering);
    return false;
}

/* A helper puts its worker back itself, as it may go straight on to another caller's job. But not
 * after a failure, when another thread may still be reading a buffer that waits. */
static bool finish_thread(Context *context, void *user, size_t thread) {
    EncodeJob *job = user;
    Worker *worker = job->workers[thread];
    if (!worker) return true;
    if (!pb_gather_rest(context, &job->gathering, &worker->buffers)) {
        pb_gathering_abandon(&job->gathering);
        return false;
    }
    if (thread == 0 || worker->buffers.waiting > 0) return true;
    pb_trim_buffers(context, &worker->buffers, KEPT_BUFFER_BYTES);
    job->workers[thread] = NULL;
    pb_worker_free(context,
                   atomic_exchange(&job->encoder->group->spare_workers[context->helper], worker));
    return true;
}

static bool encode_on_threads(pybpe_encoder *encoder, const Request *request, size_t threads,
                              Rows *rows) {
    Context *context = &encoder->context;
    EncodeJob job = {.encoder = encoder, .request = request, .workers = {encoder->worker}};
    TRY(pb_gathering_start(context, &job.gathering, &encoder->tasks, rows));
    bool succeeded = pb_run_job(
        context, &(Job){encoder->tasks.count - 1, threads, &job, run_task, finish_thread});
    ASSERT(!succeeded || atomic_load(&job.gathering.copied) == encoder->tasks.count - 1);
    pb_gathering_free(context, &job.gathering);
    pb_trim_buffers(context, &encoder->worker->buffers, KEPT_BUFFER_BYTES);
    for (size_t thread = 1; thread < threads; thread++)
        pb_worker_free(context, job.workers[thread]);
    return succeeded;
}

/* This needs no planning, which would be a twentieth of its time. */
static bool is_one_short_text(const Request *request) {
    return request->count == 1 && !request->pairs && request->texts->length < SHORT_TEXT;
}

bool pb_encode_request(pybpe_encoder *encoder, const Request *request, Rows *rows) {
    Context *context = &encoder->context;
    TRY(pb_rows_start(context, rows, request->columns));
    if (is_one_short_text(request))
        return RESERVE(context, rows->ids, 0) &&
               pb_encode_alone(context, encoder->worker, request, rows);
    Workload work = workload_of(request);
    for (size_t index = 0; index < request->count; index++) work.total += text_cost(&work, index);
    if (!(request->columns & PYBPE_COUNT_ONLY))
        TRY(RESERVE(context, rows->ids, MIN(work.total, LARGEST_GUESS)));

    if (work.total >= LEAST_PER_THREAD) {
        pb_cache_expect(context, &encoder->group->cache, work.total);
        work.threads = MIN(request->options.threads, MAX_THREADS);
        work.threads = MIN(work.threads, work.total / LEAST_PER_THREAD);
    }
    if (work.threads > 1) {
        TRY(pb_plan_tasks(context, encoder->tokenizer, &work, LARGEST_TASK, &encoder->tasks));
        if (!is_one_task(&encoder->tasks, work.total))
            return encode_on_threads(encoder, request, work.threads, rows);
    }
    const Cursor everything[] = {{.index = 0}, {.index = request->count}};
    return pb_encode_task(context, encoder->worker, request, everything, rows);
}
