#include "engine/tasks.h"

enum { WORK_PER_TASK = 512 }; /* of planning it */

bool pb_plan_tasks(Context *context, const pybpe_tokenizer *tokenizer, const Workload *work,
                   size_t task_size, TaskBounds *bounds) {
    ASSERT(!work->can_cut || (!work->pairs && work->most_read == SIZE_MAX));
    bounds->count = 0;
    TRY(PUSH(context, *bounds, (Cursor){0, 0}));
    size_t filled = 0; /* the cost of the task so far; always below task_size */
    for (size_t index = 0; index < work->count; index++) {
        const pybpe_text *text = &work->texts[index];
        size_t position = 0;
        while (work->can_cut && text->length - position > task_size) {
            size_t seam = pb_find_seam(tokenizer, text, position + task_size - filled, work->reach);
            if (seam == text->length) break;
            ASSERT(seam > position);
            TRY(PUSH(context, *bounds, (Cursor){index, seam}));
            TRY(keep_going(context, WORK_PER_TASK));
            position = seam;
            filled = 0;
        }
        filled += text_cost(work, index) - position;
        if (filled < task_size && index + 1 < work->count) continue;
        TRY(PUSH(context, *bounds, (Cursor){index + 1, 0}));
        TRY(keep_going(context, WORK_PER_TASK));
        filled = 0;
    }
    return true;
}
