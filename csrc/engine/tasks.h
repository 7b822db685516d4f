/* Dividing a call's texts into tasks of about one size, for encoding and for counting words. Short
 * texts are grouped, and long ones are cut at seams. */
#pragma once

#include "engine/seam.h"

typedef struct {
    const pybpe_text *texts, *pairs; /* `pairs` may be NULL */
    size_t count;
    size_t most_read; /* of a text and its pair, the work stops after about this many units */
    bool can_cut;     /* never with pairs, or if the work stops early */
    SeamReach reach;
    size_t total, threads; /* optional: the cost of all the texts, and how many will share it */
} Workload;

/* A place among the texts. */
typedef struct {
    size_t index, position;
    size_t cost; /* of all that lies before it */
} Cursor;

/* Task t runs from items[t] to items[t + 1]. */
typedef ARRAY(Cursor) TaskBounds;

/* The work for one text, in code units. */
static inline size_t text_cost(const Workload *work, size_t index) {
    enum { COST_OF_STARTING = 32 };
    size_t length = work->texts[index].length + (work->pairs ? work->pairs[index].length : 0);
    return COST_OF_STARTING + MIN(length, work->most_read);
}

/* Replaces `bounds` by those of tasks that cost up to about `task_size` each. */
bool pb_plan_tasks(Context *context, const pybpe_tokenizer *tokenizer, const Workload *work,
                   size_t task_size, TaskBounds *bounds);

/* A task has parts of the texts from task[0].index to before this. */
static inline size_t task_texts_end(const Cursor task[2]) {
    return task[1].index + (task[1].position > 0);
}

static inline TextPart task_part(const pybpe_text *texts, const Cursor task[2], size_t index) {
    ASSERT(task[0].index <= index && index < task_texts_end(task));
    return (TextPart){&texts[index], index == task[0].index ? task[0].position : 0,
                      index == task[1].index ? task[1].position : texts[index].length};
}
