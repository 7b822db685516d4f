#include "engine/gather.h"

bool pb_gathering_start(Context *context, Gathering *gathering, const TaskBounds *tasks,
                        Rows *result) {
    *gathering = (Gathering){.result = result, .tasks = tasks};
    /* There is one bound more than there are tasks, so a NULL follows the last. */
    TRY(gathering->encoded = pb_allocate_zeroed(context, tasks->count, sizeof *gathering->encoded));
    pb_event_init(&gathering->progress);
    return true;
}

void pb_gathering_free(Context *context, Gathering *gathering) {
    pb_event_destroy(&gathering->progress);
    pb_free(context, gathering->encoded);
}

void pb_gathering_abandon(Gathering *gathering) {
    atomic_store(&gathering->is_abandoned, true);
    pb_event_notify(&gathering->progress);
}

/* How many times a task's rows the rest of the result is likely to be, with some to spare. */
static size_t tasks_worth_left(const TaskBounds *tasks, size_t task) {
    const Cursor *bounds = tasks->items;
    size_t left = bounds[tasks->count - 1].cost - bounds[task].cost;
    return (left + left / 2) / MAX(bounds[task + 1].cost - bounds[task].cost, 1);
}

/* The result may move when it grows, so it grows only while nobody is copying into it. */
static bool place_encoded_tasks(Context *context, Gathering *gathering) {
    size_t task = atomic_load(&gathering->placed);
    for (TaskBuffer *buffer; (buffer = atomic_load(&gathering->encoded[task])); task++) {
        if (!pb_rows_have_room(gathering->result, &buffer->rows)) {
            if (atomic_load(&gathering->copied) < task) break;
            TRY(pb_rows_make_room(context, gathering->result, &buffer->rows,
                                  tasks_worth_left(gathering->tasks, task)));
        }
        buffer->target = *gathering->result;
        pb_rows_skip(gathering->result, &buffer->rows);
        atomic_store(&gathering->placed, task + 1);
    }
    return true;
}

/* One thread at a time places tasks, and none waits for its turn: if another is at it, that one
 * sees the request and looks again. */
static bool request_placing(Context *context, Gathering *gathering) {
    if (atomic_fetch_add(&gathering->requests, 1) > 0) return true;
    size_t placed = atomic_load(&gathering->placed);
    for (size_t seen = 1; seen > 0; seen = atomic_fetch_sub(&gathering->requests, seen) - seen)
        TRY(place_encoded_tasks(context, gathering));
    if (atomic_load(&gathering->placed) > placed) pb_event_notify(&gathering->progress);
    return true;
}

typedef struct {
    Gathering *gathering;
    TaskBuffers *buffers;
} Copier;

static TaskBuffer *placed_buffer(const Copier *copier) {
    size_t placed = atomic_load(&copier->gathering->placed);
    for (size_t i = 0; i < copier->buffers->used; i++) {
        TaskBuffer *buffer = &copier->buffers->items[i];
        if (buffer->is_waiting && buffer->task < placed) return buffer;
    }
    return NULL;
}

static bool wait_is_over(void *user) {
    const Copier *copier = user;
    return placed_buffer(copier) || atomic_load(&copier->gathering->is_abandoned);
}

static bool copy_buffer(Context *context, const Copier *copier, TaskBuffer *buffer) {
    ASSERT(pb_rows_have_room(&buffer->target, &buffer->rows));
    TRY(pb_rows_append(context, &buffer->target, &buffer->rows));
    if (pb_rows_held_bytes(&buffer->rows) > KEPT_SCRATCH_BYTES)
        pb_rows_free(context, &buffer->rows);
    buffer->is_waiting = false;
    copier->buffers->waiting--;
    atomic_fetch_add(&copier->gathering->copied, 1);
    return request_placing(context, copier->gathering);
}

/* Copies what can be, and waits for more until at most `most_waiting` buffers are left. */
static bool copy_until(Context *context, Copier copier, size_t most_waiting) {
    while (!atomic_load(&copier.gathering->is_abandoned)) {
        TaskBuffer *buffer = placed_buffer(&copier);
        if (buffer) TRY(copy_buffer(context, &copier, buffer));
        else if (copier.buffers->waiting <= most_waiting) break;
        else TRY(pb_event_wait(context, &copier.gathering->progress, wait_is_over, &copier));
    }
    return true;
}

/* The first, since that is the likeliest to be in this core's cache. */
TaskBuffer *pb_free_buffer(TaskBuffers *buffers) {
    ASSERT(buffers->waiting < BUFFERS_PER_THREAD);
    size_t first = 0;
    while (buffers->items[first].is_waiting) first++;
    buffers->used = MAX(buffers->used, first + 1);
    return &buffers->items[first];
}

bool pb_gather(Context *context, Gathering *gathering, TaskBuffers *buffers, TaskBuffer *buffer,
               size_t task) {
    buffer->task = task;
    buffer->is_waiting = true;
    buffers->waiting++;
    atomic_store(&gathering->encoded[task], buffer);
    return request_placing(context, gathering) &&
           copy_until(context, (Copier){gathering, buffers}, BUFFERS_PER_THREAD - 1);
}

bool pb_gather_rest(Context *context, Gathering *gathering, TaskBuffers *buffers) {
    return copy_until(context, (Copier){gathering, buffers}, 0);
}

void pb_trim_buffers(Context *context, TaskBuffers *buffers, size_t kept_bytes) {
    size_t used = 0;
    for (size_t i = 0; i < buffers->used; i++) {
        TaskBuffer *buffer = &buffers->items[i];
        size_t held = pb_rows_held_bytes(&buffer->rows);
        buffer->is_waiting = false;
        if (held > kept_bytes) {
            pb_rows_free(context, &buffer->rows);
            continue;
        }
        kept_bytes -= held;
        if (held > 0) used = i + 1;
    }
    buffers->used = used;
    buffers->waiting = 0;
}
