/* Gathering tasks' rows into one result, in order, with all threads copying.
 *
 * A task is encoded into a buffer of its thread's, since its place in the result depends on all the
 * tasks before it. Once those are encoded too it is placed, which only adds up sizes and is the one
 * serial step. Its own thread, whose core still has the buffer, then copies it there. Meanwhile
 * that thread goes on with other tasks. */
#pragma once

#include "base/event.h"
#include "engine/tasks.h"
#include "template/rows.h"

/* How many tasks a thread may run ahead while another program holds one thread up. */
enum { BUFFERS_PER_THREAD = 64 };

typedef struct {
    Rows rows;
    bool is_waiting; /* to be copied */
    size_t task;
    Rows target; /* once it is placed: the result, as long as it was before this task */
} TaskBuffer;

/* One a thread; zeroed to start with. */
typedef struct {
    TaskBuffer items[BUFFERS_PER_THREAD];
    size_t used;    /* those from here on hold no memory */
    size_t waiting; /* how many are */
} TaskBuffers;

typedef struct {
    Rows *result;
    const TaskBounds *tasks;
    _Atomic(TaskBuffer *) *encoded; /* by task; NULL until it is */
    atomic_size_t placed, copied;   /* how many tasks have been; the first are placed first */
    atomic_size_t requests;         /* to place more. Whoever raises it from 0 serves them all. */
    atomic_bool is_abandoned;
    Event progress;
} Gathering;

bool pb_gathering_start(Context *context, Gathering *gathering, const TaskBounds *tasks,
                        Rows *result);
void pb_gathering_free(Context *context, Gathering *gathering);

/* Says that some task will never come, so that no thread waits for it. */
void pb_gathering_abandon(Gathering *gathering);

/* A buffer that is not waiting. There is always one after pb_gather. */
TaskBuffer *pb_free_buffer(TaskBuffers *buffers);

/* Hands in an encoded task. This and the next also copy those of the thread's that are placed. */
bool pb_gather(Context *context, Gathering *gathering, TaskBuffers *buffers, TaskBuffer *buffer,
               size_t task);

/* Returns when all of the thread's tasks are in the result, or the gathering is abandoned. */
bool pb_gather_rest(Context *context, Gathering *gathering, TaskBuffers *buffers);

/* After a call, frees all but `kept_bytes` of the buffers' memory. */
void pb_trim_buffers(Context *context, TaskBuffers *buffers, size_t kept_bytes);
