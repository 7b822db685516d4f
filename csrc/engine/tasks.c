#include "engine/tasks.h"

enum {
    WORK_PER_TASK = 512, /* of planning it */
    SMALLEST_TASK = 8 << 10,
    TASKS_LEFT_PER_THREAD = 2
};

/* Tasks shrink towards the end, so that the threads finish together. */
static size_t size_after(const Workload *work, size_t task_size, size_t cost) {
    if (work->threads == 0) return task_size;
    size_t share = (work->total - cost) / work->threads / TASKS_LEFT_PER_THREAD;
    return MIN(MAX(share, SMALLEST_TASK), task_size);
}

bool pb_plan_tasks(Context *context, const pybpe_tokenizer *tokenizer, const Workload *work,
                   size_t task_size, TaskBounds *bounds) {
    ASSERT(!work->can_cut || (!work->pairs && work->most_read == SIZE_MAX));
    bounds->count = 0;
    TRY(PUSH(context, *bounds, (Cursor){0, 0, 0}));
    size_t before = 0;                           /* the cost of the texts before `index` */
    size_t end = size_after(work, task_size, 0); /* the cost at which this task is full */
    for (size_t index = 0; index < work->count; index++) {
        const pybpe_text *text = &work->texts[index];
        ASSERT(end > before);
        while (work->can_cut && before + text->length > end + SMALLEST_TASK) {
            size_t seam = pb_find_seam(tokenizer, text, end - before, work->reach);
            if (seam == text->length) break;
            TRY(PUSH(context, *bounds, (Cursor){index, seam, before + seam}));
            TRY(keep_going(context, WORK_PER_TASK));
            end = before + seam + size_after(work, task_size, before + seam);
        }
        before += text_cost(work, index);
        if (before < end && index + 1 < work->count) continue;
        TRY(PUSH(context, *bounds, (Cursor){index + 1, 0, before}));
        TRY(keep_going(context, WORK_PER_TASK));
        end = before + size_after(work, task_size, before);
    }
    return true;
}
