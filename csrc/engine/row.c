/* From a request to its rows. Of a long text, no more is encoded than max_length needs. */
#include "engine/worker.h"

static double score_before(const Request *request, size_t index) {
    return index == 0 && request->texts->cuts & PYBPE_CUT_BEFORE ? request->first_score : 0;
}

static void keep_score(const Worker *worker, const Request *request, size_t index) {
    if (request->options.score && index + 1 == request->count)
        *request->options.score = worker->model.running_score;
}

/* Encodes at least `enough` tokens of a text, if it has them, on the side that truncation keeps. */
static bool encode_side(Context *context, Worker *worker, const Request *request, size_t index,
                        bool is_second, size_t enough) {
    const pybpe_encode_options *options = &request->options;
    const pybpe_text *text = is_second ? &request->pairs[index] : &request->texts[index];
    Rows *side = &worker->sides[is_second];
    bool from_end = options->flags & PYBPE_TRUNCATE_LEFT;
    bool can_skip = from_end && enough < text->length && request->can_start_anywhere;
    PartRequest wanted = {{text, 0, text->length},
                          from_end ? SIZE_MAX : enough,
                          2 * index + is_second,
                          score_before(request, index),
                          NULL,
                          false};
    for (size_t tail = can_skip ? enough * MOST_UNITS_PER_TOKEN : SIZE_MAX;; tail *= 2) {
        wanted.part.start = tail < text->length ? pb_find_seam(worker->tokenizer, text,
                                                               text->length - tail, BETWEEN_TOKENS)
                                                : 0;
        TRY(pb_rows_start(context, side, request->columns & DETAIL_COLUMNS));
        TRY(pb_encode_part(context, worker, options, &wanted, side));
        if (wanted.part.start == 0 || side->ids.count >= enough) return true;
    }
}

static bool encode_shaped(Context *context, Worker *worker, const Request *request, size_t index,
                          Rows *rows) {
    const pybpe_encode_options *options = &request->options;
    const Rows *first = &worker->sides[0], *second = request->pairs ? &worker->sides[1] : NULL;
    bool needs_all = !options->max_length || options->flags & PYBPE_KEEP_OVERFLOW;
    /* The longer of two texts gets a budget's odd token, so one must be read to its end. */
    bool compares = second && options->truncation == PYBPE_LONGEST_FIRST &&
                    (options->max_length - request->template.token_count) % 2;
    for (size_t enough = needs_all ? SIZE_MAX : MIN(options->max_length, SIZE_MAX - 1) + 1;;
         enough *= 4) {
        TRY(encode_side(context, worker, request, index, false, enough));
        TRY(!second || encode_side(context, worker, request, index, true, enough));
        if (!compares || MIN(first->ids.count, second->ids.count) < enough) break;
    }
    keep_score(worker, request, index);
    return pb_template_write_rows(context, &request->template, options, first, second, index, rows);
}

static bool encode_row(Context *context, Worker *worker, const Request *request, size_t index,
                       size_t start, size_t end, bool may_wait, Rows *rows) {
    ASSERT(request->is_plain || (start == 0 && end == request->texts[index].length));
    if (!request->is_plain) return encode_shaped(context, worker, request, index, rows);
    const pybpe_text *text = &request->texts[index];
    if (start == 0 && !(text->cuts & PYBPE_CUT_BEFORE))
        TRY(pb_template_write_side(context, &request->template, false, rows));
    TRY(pb_encode_part(context, worker, &request->options,
                       &(PartRequest){{text, start, end},
                                      SIZE_MAX,
                                      2 * index,
                                      score_before(request, index),
                                      index + 1 < request->count ? text + 1 : NULL,
                                      may_wait},
                       rows));
    if (end < text->length) {
        rows_forget_if_counting(rows);
        return true;
    }
    keep_score(worker, request, index);
    if (!(text->cuts & PYBPE_CUT_AFTER))
        TRY(pb_template_write_side(context, &request->template, true, rows));
    return rows_close_row(context, rows, index);
}

bool pb_encode_alone(Context *context, Worker *worker, const Request *request, Rows *rows) {
    return encode_row(context, worker, request, 0, 0, request->texts->length, false, rows);
}

/* Short texts are first encoded whole and together, and then cut and paired. This finds the end of
 * such a group that starts at `first`. */
static size_t short_rows_end(const Request *request, size_t first, size_t end) {
    size_t longest = MIN(most_read(&request->options), LONGEST_WAITING), total = 0, index = first;
    for (; index < end && total < WINDOW_LENGTH; index++) {
        size_t length = request->texts[index].length;
        size_t pair_length = request->pairs ? request->pairs[index].length : 0;
        if (MAX(length, pair_length) > longest) break;
        total += length + pair_length + 1;
    }
    return index;
}

static bool encode_short_side(Context *context, Worker *worker, const Request *request,
                              const pybpe_text *text, Rows *sides) {
    PartRequest whole = {.part = {text, 0, text->length}, .enough = SIZE_MAX, .may_wait = true};
    return pb_encode_part(context, worker, &request->options, &whole, sides) &&
           rows_close_row(context, sides, 0);
}

/* Lends a row's ids as if they were all that there is. */
static Rows view_of_row(const Rows *rows, size_t row) {
    const uint64_t *bounds = rows->bounds.items + row;
    return (Rows){.ids = {rows->ids.items + bounds[0], bounds[1] - bounds[0], 0}};
}

static bool encode_short_rows(Context *context, Worker *worker, const Request *request,
                              size_t first, size_t end, Rows *rows) {
    const pybpe_text *pairs = request->pairs;
    Rows *sides = &worker->sides[0]; /* a row for each text, and one for its pair */
    TRY(pb_rows_start(context, sides, 0) && RESERVE(context, sides->ids, 0));
    for (size_t index = first; index < end; index++)
        TRY(encode_short_side(context, worker, request, &request->texts[index], sides) &&
            (!pairs || encode_short_side(context, worker, request, &pairs[index], sides)));
    TRY(pb_encode_backlog(context, worker));
    for (size_t index = first, row = 0; index < end; index++) {
        Rows text = view_of_row(sides, row++), pair = pairs ? view_of_row(sides, row++) : text;
        TRY(pb_template_write_rows(context, &request->template, &request->options, &text,
                                   pairs ? &pair : NULL, index, rows));
    }
    return true;
}

bool pb_encode_task(Context *context, Worker *worker, const Request *request, const Cursor task[2],
                    Rows *rows) {
    pb_backlog_clear(&worker->backlog);
    for (size_t index = task[0].index, end = task_texts_end(task); index < end;) {
        size_t short_end =
            request->can_wait && !request->is_plain ? short_rows_end(request, index, end) : index;
        TextPart part = task_part(request->texts, task, index);
        TRY(short_end > index ? encode_short_rows(context, worker, request, index, short_end, rows)
                              : encode_row(context, worker, request, index, part.start, part.end,
                                           request->can_wait, rows));
        index = MAX(short_end, index + 1);
    }
    return pb_encode_backlog(context, worker);
}

bool pb_encode_word_list(Context *context, Worker *worker, const Request *request, Rows *rows) {
    if (request->options.score)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                       "a score cannot be carried through a list of words");
    Rows *side = &worker->sides[0];
    TRY(pb_rows_start(context, side, request->columns & DETAIL_COLUMNS));
    for (size_t index = 0; index < request->count; index++) {
        const pybpe_text *word = &request->texts[index];
        size_t first = side->word_ids.count;
        TRY(pb_encode_part(context, worker, &request->options,
                           &(PartRequest){{word, 0, word->length}, SIZE_MAX, index, 0, NULL, false},
                           side));
        while (first < side->word_ids.count) side->word_ids.items[first++] = (int32_t)index;
    }
    return pb_template_write_rows(context, &request->template, &request->options, side, NULL, 0,
                                  rows);
}
