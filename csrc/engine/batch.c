/* Sharing a call's texts among threads. Each task is encoded into a buffer of its own, and the
 * buffers are appended to the result in order. */
#include "engine/encoder.h"

enum {
    SMALLEST_TASK = 16 << 10,
    LARGEST_TASK = 64 << 10,
    TASKS_PER_THREAD = 8,
    IDS_PER_UNIT = 2, /* what a task's buffer has room for, since growing touches fresh pages */
    LEAST_PER_THREAD = 24 << 10, /* starting a thread takes as long as encoding about this much */
    LARGEST_GUESS = 64 << 20 /* of ids. One a code unit is generous, but untouched pages are free */
};

typedef struct {
    pybpe_encoder *encoder;
    const Request *request;
    Rows *rows;
    size_t buffer_count, share, task_size;
} EncodeJob;

static Workload workload_of(const Request *request) {
    size_t max_length = request->options.max_length;
    bool stops_early = max_length && max_length < SIZE_MAX / MOST_UNITS_PER_TOKEN &&
                       !(request->options.flags & PYBPE_KEEP_OVERFLOW);
    return (Workload){.texts = request->texts,
                      .pairs = request->pairs,
                      .count = request->count,
                      .most_read = stops_early ? max_length * MOST_UNITS_PER_TOKEN : SIZE_MAX,
                      .can_cut = request->is_plain && request->can_start_anywhere,
                      .reach = BETWEEN_TOKENS};
}

static bool encode_task(Context *context, Worker *worker, const Request *request,
                        const Cursor task[2], Rows *rows) {
    for (size_t index = task[0].index; index < task_texts_end(task); index++) {
        TextPart part = task_part(request->texts, task, index);
        TRY(pb_encode_row(context, worker, request, index, part.start, part.end, rows));
    }
    return true;
}

/* A task's tokens are copied once more, which does not pay if it is nearly all the work. */
static bool is_one_task(const Workload *work, const TaskBounds *tasks, size_t total) {
    for (const Cursor *task = tasks->items; task + 1 < tasks->items + tasks->count; task++) {
        size_t cost = task[1].position - task[0].position;
        for (size_t index = task[0].index; index < task[1].index; index++)
            cost += text_cost(work, index);
        if (cost > total - total / 8) return true;
    }
    return false;
}

/* Each thread keeps to a few buffers while it can, since its core's cache has those. One is
 * always free, as there are as many as tasks that may have started and not been collected. */
static TaskBuffer *take_buffer(const EncodeJob *job, size_t thread) {
    for (size_t at = thread * TASKS_AHEAD_PER_THREAD;; at = (at + 1) % job->buffer_count) {
        TaskBuffer *buffer = &job->encoder->buffers.items[at];
        if (!atomic_exchange(&buffer->is_taken, true)) return buffer;
    }
}

static bool run_task(Context *context, void *user, size_t thread, size_t task) {
    const EncodeJob *job = user;
    pybpe_encoder *encoder = job->encoder;
    Worker **worker = &encoder->workers[thread];
    TaskBuffer *buffer = take_buffer(job, thread);
    encoder->buffer_of_task.items[task] = buffer;
    TRY(*worker || pb_worker_new(context, encoder->tokenizer, encoder->cache_bytes, worker));
    TRY(pb_slots_expect(context, &(*worker)->cache->table, job->share));
    TRY(pb_rows_start(context, &buffer->rows, job->request->columns));
    TRY(RESERVE(context, buffer->rows.ids, IDS_PER_UNIT * job->task_size));
    return encode_task(context, *worker, job->request, encoder->tasks.items + task, &buffer->rows);
}

static bool collect_task(Context *context, void *user, size_t task) {
    const EncodeJob *job = user;
    TaskBuffer *buffer = job->encoder->buffer_of_task.items[task];
    ASSERT(atomic_load(&buffer->is_taken));
    TRY(pb_rows_append(context, job->rows, &buffer->rows));
    if (pb_rows_held_bytes(&buffer->rows) > KEPT_SCRATCH_BYTES)
        pb_rows_free(context, &buffer->rows);
    atomic_store(&buffer->is_taken, false);
    return true;
}

/* Buffers stay for the next call, but together no more than they take for ordinary tasks' ids. */
static void trim_buffers(pybpe_encoder *encoder, size_t buffer_count) {
    size_t left = buffer_count * LARGEST_TASK * IDS_PER_UNIT * sizeof(uint32_t);
    for (size_t i = 0; i < encoder->buffers.count; i++) {
        Rows *rows = &encoder->buffers.items[i].rows;
        if (pb_rows_held_bytes(rows) > left) pb_rows_free(&encoder->context, rows);
        left -= pb_rows_held_bytes(rows);
    }
}

bool pb_encode_request(pybpe_encoder *encoder, const Request *request, Rows *rows) {
    Context *context = &encoder->context;
    Workload work = workload_of(request);
    size_t total = 0;
    for (size_t index = 0; index < request->count; index++) total += text_cost(&work, index);
    TRY(pb_rows_start(context, rows, request->columns));
    if (!(request->columns & PYBPE_COUNT_ONLY))
        TRY(RESERVE(context, rows->ids, MIN(total, LARGEST_GUESS)));

    size_t threads = MIN(MIN(request->options.threads, MAX_THREADS), total / LEAST_PER_THREAD);
    size_t task_size = 0;
    if (threads > 1) {
        task_size = MIN(MAX(total / threads / TASKS_PER_THREAD, SMALLEST_TASK), LARGEST_TASK);
        TRY(pb_plan_tasks(context, encoder->tokenizer, &work, task_size, &encoder->tasks));
        threads =
            is_one_task(&work, &encoder->tasks, total) ? 1 : MIN(threads, encoder->tasks.count - 1);
    }
    if (threads <= 1)
        return (total < LEAST_PER_THREAD ||
                pb_slots_expect(context, &encoder->workers[0]->cache->table, total)) &&
               encode_task(context, encoder->workers[0], request,
                           (Cursor[]){{0, 0}, {request->count, 0}}, rows);

    EncodeJob job = {encoder, request, rows, most_tasks_ahead(threads), total / threads, task_size};
    while (encoder->buffers.count < job.buffer_count)
        TRY(PUSH(context, encoder->buffers, (TaskBuffer){0}));
    for (size_t i = 0; i < job.buffer_count; i++)
        atomic_store(&encoder->buffers.items[i].is_taken, false);
    TRY(RESET(context, encoder->buffer_of_task, encoder->tasks.count));
    bool succeeded = pb_run_job(
        context, &(Job){encoder->tasks.count - 1, threads, &job, run_task, collect_task});
    trim_buffers(encoder, job.buffer_count);
    return succeeded;
}
