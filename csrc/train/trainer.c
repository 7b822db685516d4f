/* The first phase of training: texts to word counts. */
#include "train/trainer.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "engine/tasks.h"
#include "engine/tokenizer.h"

enum { TASK_UNITS = 1 << 16, MOST_TEXTS_A_ROUND = 1 << 18 };
/* A unit of text adds at most 24 bytes to the table, and in practice less than one. */
enum { CHECKS_TO_FILL = 64, LEAST_UNITS_A_CHECK = 1 << 12 };

static void report_nothing(void *user, uint64_t done, uint64_t total) {
    (void)user, (void)done, (void)total;
}

static bool make_default_pipeline(Context *context, pybpe_trainer *trainer) {
    static const uint32_t no_tokens[] = {0};
    pybpe_spec spec = {.struct_size = sizeof spec,
                       .flags = PYBPE_BYTE_LEVEL,
                       .token_bytes = "",
                       .token_bounds = no_tokens};
    spec.splitters = pybpe_split_preset("cl100k", &spec.splitter_count);
    TRY(!pybpe_tokenizer_new(&spec, &context->allocator, &trainer->default_pipeline,
                             &context->error));
    trainer->pipeline = trainer->default_pipeline;
    return true;
}

pybpe_status pybpe_trainer_new(const pybpe_tokenizer *pipeline, const pybpe_trainer_options *given,
                               pybpe_trainer **result, pybpe_error *error) {
    if (!result) return pb_report_null("trainer", error);
    *result = NULL;
    Context context = pb_context(pipeline ? &pipeline->allocator : NULL);
    pybpe_trainer_options options;
    if (!pb_read_options(&context, given, &options, sizeof options))
        return pb_report(&context, false, error);
    if (options.allocator) context = pb_context(options.allocator);
    context.interrupt = options.interrupt;

    pybpe_trainer *trainer = pb_allocate(&context, 1, sizeof *trainer);
    if (!trainer) return pb_report(&context, false, error);
    *trainer = (pybpe_trainer){.context = context,
                               .progress = options.progress,
                               .thread_count = MIN(MAX(options.threads, 1), MAX_THREADS),
                               .pipeline = pipeline};
    uint64_t bound = options.counting_bytes;
    trainer->counting_bytes = bound && bound < PYBPE_MAX_WORD_BYTES ? bound : PYBPE_MAX_WORD_BYTES;
    if (!trainer->progress.report) trainer->progress.report = report_nothing;
    trainer->fronts = pb_allocate_zeroed(&context, trainer->thread_count, sizeof(Front *));
    bool ok = trainer->fronts && (pipeline || make_default_pipeline(&context, trainer));
    if (ok) *result = trainer;
    else pybpe_trainer_free(trainer);
    return pb_report(&context, ok, error);
}

static void free_fronts(Context *context, pybpe_trainer *trainer) {
    for (size_t i = 0; trainer->fronts && i < trainer->thread_count; i++) {
        if (trainer->fronts[i]) pb_front_free(context, trainer->fronts[i]);
        trainer->fronts[i] = NULL;
    }
}

void pybpe_trainer_free(pybpe_trainer *trainer) {
    if (!trainer) return;
    Context context = trainer->context;
    free_fronts(&context, trainer);
    pb_free(&context, trainer->fronts);
    pb_counter_free(&context, trainer->counter);
    pb_word_list_free(&context, &trainer->list);
    pybpe_tokenizer_free(trainer->default_pipeline);
    pb_free(&context, trainer);
}

static bool add_words(Context *context, Counter *counter, const pybpe_word_counts *words) {
    for (size_t i = 0; i < words->word_count; i++) {
        TRY(keep_going(context, 1));
        const uint32_t *bounds = words->bounds;
        if (bounds[i] > bounds[i + 1] || bounds[i + 1] > bounds[words->word_count])
            return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                           "the bounds of word %zu are out of order", i);
        if (words->counts[i] && counted_word(words, i).size)
            TRY(pb_count_word(context, counter, 0, counted_word(words, i), words->counts[i]));
    }
    return true;
}

/* The list stays until the next one replaces it, because the caller may be adding it to itself. */
static bool resume_counting(Context *context, pybpe_trainer *trainer) {
    if (trainer->counter) return true;
    Counter *counter;
    TRY(pb_counter_new(context, trainer->thread_count, &counter));
    pybpe_word_counts earlier = words_of(&trainer->list);
    if (add_words(context, counter, &earlier)) trainer->counter = counter;
    else pb_counter_free(context, counter);
    return trainer->counter;
}

static bool hold_to_bound(Context *context, pybpe_trainer *trainer) {
    trainer->unchecked_units = 0;
    return pb_counter_bound(context, trainer->counter, trainer->counting_bytes, &trainer->dropped);
}

uint64_t pybpe_trainer_dropped(const pybpe_trainer *trainer) {
    return trainer ? trainer->dropped : 0;
}

bool pb_trainer_words(Context *context, pybpe_trainer *trainer, pybpe_word_counts *words) {
    if (trainer->counter || !trainer->list.bounds.count) {
        TRY(resume_counting(context, trainer) && hold_to_bound(context, trainer));
        free_fronts(context, trainer);
        pb_word_list_free(context, &trainer->list);
        TRY(pb_counter_list(context, trainer->counter, &trainer->list));
        pb_counter_free(context, trainer->counter);
        trainer->counter = NULL;
    }
    *words = words_of(&trainer->list);
    return true;
}

pybpe_status pybpe_trainer_words(pybpe_trainer *trainer, pybpe_word_counts *words,
                                 pybpe_error *error) {
    if (!trainer || !words) return pb_report_null("trainer and words", error);
    Context context = trainer->context;
    return pb_report(&context, pb_trainer_words(&context, trainer, words), error);
}

pybpe_status pybpe_trainer_add_words(pybpe_trainer *trainer, const pybpe_word_counts *words,
                                     pybpe_error *error) {
    if (!trainer || !words ||
        (words->word_count && !(words->bytes && words->bounds && words->counts)))
        return pb_report_null("trainer, words and their arrays", error);
    Context context = trainer->context;
    bool ok = resume_counting(&context, trainer) && add_words(&context, trainer->counter, words) &&
              hold_to_bound(&context, trainer);
    return pb_report(&context, ok, error);
}

typedef struct {
    pybpe_trainer *trainer;
    /* The texts of one round, which ends before the counter is next held to its bound. */
    ARRAY(pybpe_text) texts;
    U64Array repeats;
    TaskBounds tasks;
    uint64_t total;
    _Atomic uint64_t done;
} CountJob;

typedef struct {
    Counter *counter;
    size_t thread;
    uint64_t repeats;
} Destination;

static bool count_words(Context *context, void *user, const Words *words) {
    const Destination *to = user;
    return pb_count_words(context, to->counter, to->thread, words, to->repeats);
}

static bool count_task(Context *context, void *user, size_t thread, size_t task) {
    static const pybpe_encode_options options = {.struct_size = sizeof options,
                                                 .flags = PYBPE_ALLOW_ALL_SPECIAL};
    CountJob *job = user;
    pybpe_trainer *trainer = job->trainer;
    Front **front = trainer->fronts + thread;
    if (!*front) TRY(pb_front_new(context, trainer->pipeline, front));
    const Cursor *bounds = job->tasks.items + task;
    uint64_t units = 0;
    for (size_t index = bounds->index; index < task_texts_end(bounds); index++) {
        Destination destination = {trainer->counter, thread, job->repeats.items[index]};
        Sink sink = {.user = &destination,
                     .words = count_words,
                     .reach = BETWEEN_WORDS,
                     .window_length = WINDOW_LENGTH};
        TextPart part = task_part(job->texts.items, bounds, index);
        TRY(pb_front_run(context, *front, part, &options, &sink));
        units += part.end - part.start;
    }
    uint64_t done = atomic_fetch_add(&job->done, units) + units;
    if (thread == 0) trainer->progress.report(trainer->progress.user, done, job->total);
    return true;
}

static bool count_round(Context *context, CountJob *job) {
    Workload work = {.texts = job->texts.items,
                     .count = job->texts.count,
                     .most_read = SIZE_MAX,
                     .can_cut = true,
                     .reach = BETWEEN_WORDS};
    TRY(pb_plan_tasks(context, job->trainer->pipeline, &work, TASK_UNITS, &job->tasks));
    TRY(pb_run_job(context, &(Job){.task_count = job->tasks.count - 1,
                                   .thread_count = job->trainer->thread_count,
                                   .user = job,
                                   .run = count_task}));
    job->texts.count = job->repeats.count = 0;
    return true;
}

/* Rounds end at places that the texts alone decide, however they are shared among calls and
 * threads. So the same words are dropped. */
static bool add_to_round(Context *context, CountJob *job, pybpe_text text, uint64_t repeats) {
    pybpe_trainer *trainer = job->trainer;
    size_t round_units = MAX(trainer->counting_bytes / CHECKS_TO_FILL, LEAST_UNITS_A_CHECK);
    for (;;) {
        ASSERT(trainer->unchecked_units < round_units);
        size_t left = round_units - trainer->unchecked_units;
        if (text.length < left) break;
        size_t end = pb_find_seam(trainer->pipeline, &text, left, BETWEEN_WORDS);
        TRY(PUSH(context, job->texts, pb_text_slice(&text, 0, end)) &&
            PUSH(context, job->repeats, repeats));
        TRY(count_round(context, job) && hold_to_bound(context, trainer));
        if (end == text.length) return true;
        text = pb_text_slice(&text, end, text.length);
    }
    trainer->unchecked_units += text.length;
    return PUSH(context, job->texts, text) && PUSH(context, job->repeats, repeats) &&
           (job->texts.count < MOST_TEXTS_A_ROUND || count_round(context, job));
}

static bool count_texts(Context *context, CountJob *job, const pybpe_text *texts,
                        const uint64_t *repeats, size_t count) {
    for (size_t i = 0; i < count; i++) {
        TRY(pb_text_check(context, texts + i));
        if (!repeats || repeats[i]) job->total += texts[i].length;
    }
    for (size_t i = 0; i < count; i++)
        if (!repeats || repeats[i])
            TRY(add_to_round(context, job, texts[i], repeats ? repeats[i] : 1));
    return count_round(context, job);
}

pybpe_status pybpe_trainer_count_repeated(pybpe_trainer *trainer, const pybpe_text *texts,
                                          const uint64_t *repeats, size_t count,
                                          pybpe_error *error) {
    if (!trainer || (count && !texts)) return pb_report_null("trainer and texts", error);
    Context context = trainer->context;
    CountJob job = {.trainer = trainer};
    bool ok =
        resume_counting(&context, trainer) && count_texts(&context, &job, texts, repeats, count);
    if (ok) trainer->progress.report(trainer->progress.user, job.total, job.total);
    RELEASE(&context, job.texts);
    RELEASE(&context, job.repeats);
    RELEASE(&context, job.tasks);
    return pb_report(&context, ok, error);
}

pybpe_status pybpe_trainer_count(pybpe_trainer *trainer, const pybpe_text *texts, size_t count,
                                 pybpe_error *error) {
    return pybpe_trainer_count_repeated(trainer, texts, NULL, count, error);
}

size_t pybpe_trainer_find_seam(const pybpe_trainer *trainer, const pybpe_text *text, size_t from) {
    if (!text) return 0;
    Context context = pb_context(NULL);
    if (!trainer || !pb_text_check(&context, text)) return text->length;
    return pb_find_seam(trainer->pipeline, text, from, BETWEEN_WORDS);
}
