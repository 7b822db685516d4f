/* Sharing a call's texts among threads. Each task is a part of them, encoded into rows of its
 * own, which are then appended in order. */
#include "engine/encoder.h"

enum {
    ROW_COST = 32, /* what a row costs besides its text, in code units */
    SMALLEST_TASK = 16 << 10,
    LARGEST_TASK = 64 << 10,
    TASKS_PER_THREAD = 8,
    LEAST_PER_THREAD = 24 << 10, /* starting a thread takes as long as encoding about this much */
    LARGEST_GUESS = 64 << 20 /* of ids. One a code unit is generous, but untouched pages are free */
};

typedef struct {
    pybpe_encoder *encoder;
    const Request *request;
    Rows *rows;
    size_t buffer_count, share, task_size;
} EncodeJob;

static size_t row_cost(const Request *request, size_t index) {
    size_t length =
        request->texts[index].length + (request->pairs ? request->pairs[index].length : 0);
    bool stops_early =
        request->options.max_length && !(request->options.flags & PYBPE_KEEP_OVERFLOW);
    return ROW_COST + (stops_early && length / 8 > request->options.max_length
                           ? 8 * request->options.max_length
                           : length);
}

static bool encode_between(Context *context, Worker *worker, const Request *request, Cursor from,
                           Cursor to, Rows *rows) {
    for (; from.index < to.index; from = (Cursor){from.index + 1, 0}) {
        size_t length = request->texts[from.index].length;
        TRY(pb_encode_row(context, worker, request, from.index, from.position, length, rows));
    }
    return from.position == to.position ||
           pb_encode_row(context, worker, request, from.index, from.position, to.position, rows);
}

static bool plan_tasks(pybpe_encoder *encoder, const Request *request, size_t task_size) {
    Context *context = &encoder->context;
    bool can_part = request->is_plain && request->can_start_anywhere;
    encoder->task_starts.count = 0;
    TRY(PUSH(context, encoder->task_starts, (Cursor){0, 0}));
    for (size_t index = 0, filled = 0; index < request->count; index++) {
        const pybpe_text *text = &request->texts[index];
        size_t position = 0;
        while (can_part && text->length - position > task_size) {
            size_t seam = pb_find_seam(encoder->tokenizer, text, position + task_size - filled,
                                       BETWEEN_TOKENS);
            if (seam == text->length) break;
            TRY(PUSH(context, encoder->task_starts, (Cursor){index, seam}));
            position = seam, filled = 0;
        }
        if ((filled += row_cost(request, index) - position) < task_size &&
            index + 1 < request->count)
            continue;
        TRY(PUSH(context, encoder->task_starts, (Cursor){index + 1, 0}));
        filled = 0;
    }
    return true;
}

/* A task's tokens are copied once more, which does not pay if it is nearly all the work. */
static bool is_one_task(const pybpe_encoder *encoder, const Request *request, size_t total) {
    const Cursor *starts = encoder->task_starts.items;
    for (size_t task = 0; task + 1 < encoder->task_starts.count; task++) {
        size_t cost = starts[task + 1].position - starts[task].position;
        for (size_t index = starts[task].index; index < starts[task + 1].index; index++)
            cost += row_cost(request, index);
        if (cost > total - total / 8) return true;
    }
    return false;
}

/* Each thread keeps to a few buffers while it can, since its core's cache has those. */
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
    Rows *rows = &(encoder->buffer_of_task.items[task] = take_buffer(job, thread))->rows;
    const Cursor *starts = encoder->task_starts.items + task;
    return (*worker || pb_worker_new(context, encoder->tokenizer, encoder->cache_bytes, worker)) &&
           pb_slots_expect(context, &(*worker)->cache.table, job->share) &&
           pb_rows_start(context, rows, job->request->columns) &&
           RESERVE(context, rows->ids, 2 * job->task_size) && /* growing touches fresh pages */
           encode_between(context, *worker, job->request, starts[0], starts[1], rows);
}

static bool collect_task(Context *context, void *user, size_t task) {
    enum { KEPT_BYTES = 8 << 20 };
    const EncodeJob *job = user;
    TaskBuffer *buffer = job->encoder->buffer_of_task.items[task];
    TRY(pb_rows_append(context, job->rows, &buffer->rows));
    if (pb_rows_held_bytes(&buffer->rows) > KEPT_BYTES) pb_rows_free(context, &buffer->rows);
    atomic_store(&buffer->is_taken, false);
    return true;
}

/* Buffers stay for the next call, since fresh pages are dear, but only so many bytes of them. */
static void trim_buffers(pybpe_encoder *encoder, size_t threads) {
    enum { KEPT_BYTES = 48 << 20, KEPT_BYTES_PER_THREAD = 4 << 20 };
    size_t left = KEPT_BYTES + threads * KEPT_BYTES_PER_THREAD;
    for (size_t i = 0; i < encoder->buffers.count; i++) {
        Rows *rows = &encoder->buffers.items[i].rows;
        if (pb_rows_held_bytes(rows) > left) pb_rows_free(&encoder->context, rows);
        left -= pb_rows_held_bytes(rows);
    }
}

bool pb_encode_request(pybpe_encoder *encoder, const Request *request, Rows *rows) {
    Context *context = &encoder->context;
    size_t total = 0;
    for (size_t index = 0; index < request->count; index++) total += row_cost(request, index);
    TRY(pb_rows_start(context, rows, request->columns));
    if (!(request->columns & PYBPE_COUNT_ONLY))
        TRY(RESERVE(context, rows->ids, MIN(total, LARGEST_GUESS)));

    size_t threads = MIN(MIN(request->options.threads, MAX_THREADS), total / LEAST_PER_THREAD);
    size_t task_size = 0;
    if (threads > 1) {
        task_size = MIN(MAX(total / threads / TASKS_PER_THREAD, SMALLEST_TASK), LARGEST_TASK);
        TRY(plan_tasks(encoder, request, task_size));
        threads =
            is_one_task(encoder, request, total) ? 1 : MIN(threads, encoder->task_starts.count - 1);
    }
    if (threads <= 1)
        return (total < LEAST_PER_THREAD ||
                pb_slots_expect(context, &encoder->workers[0]->cache.table, total)) &&
               encode_between(context, encoder->workers[0], request, (Cursor){0, 0},
                              (Cursor){request->count, 0}, rows);

    EncodeJob job = {encoder, request, rows, most_tasks_ahead(threads), total / threads, task_size};
    while (encoder->buffers.count < job.buffer_count)
        TRY(PUSH(context, encoder->buffers, (TaskBuffer){0}));
    for (size_t i = 0; i < job.buffer_count; i++)
        atomic_store(&encoder->buffers.items[i].is_taken, false);
    TRY(RESET(context, encoder->buffer_of_task, encoder->task_starts.count));
    bool succeeded = pb_run_job(
        context, &(Job){encoder->task_starts.count - 1, threads, &job, run_task, collect_task});
    trim_buffers(encoder, threads);
    return succeeded;
}
