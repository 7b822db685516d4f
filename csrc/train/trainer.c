/* The first phase of training: texts to word counts. */
#include "train/trainer.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "engine/tasks.h"
#include "engine/tokenizer.h"

enum { TASK_UNITS = 1 << 16 };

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

bool pb_trainer_words(Context *context, pybpe_trainer *trainer, pybpe_word_counts *words) {
    if (trainer->counter || !trainer->list.bounds.count) {
        TRY(resume_counting(context, trainer));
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
    bool ok = resume_counting(&context, trainer) && add_words(&context, trainer->counter, words);
    return pb_report(&context, ok, error);
}

typedef struct {
    pybpe_trainer *trainer;
    const pybpe_text *texts;
    const uint64_t *repeats; /* or NULL */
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

static uint64_t repeats_of(const CountJob *job, size_t index) {
    return job->repeats ? job->repeats[index] : 1;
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
        Destination destination = {trainer->counter, thread, repeats_of(job, index)};
        if (destination.repeats == 0) continue;
        Sink sink = {.user = &destination,
                     .words = count_words,
                     .reach = BETWEEN_WORDS,
                     .window_length = WINDOW_LENGTH};
        TextPart part = task_part(job->texts, bounds, index);
        TRY(pb_front_run(context, *front, part, &options, &sink));
        units += part.end - part.start;
    }
    uint64_t done = atomic_fetch_add(&job->done, units) + units;
    if (thread == 0) trainer->progress.report(trainer->progress.user, done, job->total);
    return true;
}

static bool plan_counting(Context *context, CountJob *job, size_t count) {
    for (size_t i = 0; i < count; i++) {
        TRY(pb_text_check(context, job->texts + i));
        if (repeats_of(job, i) > 0) job->total += job->texts[i].length;
    }
    Workload work = {.texts = job->texts,
                     .count = count,
                     .most_read = SIZE_MAX,
                     .can_cut = true,
                     .reach = BETWEEN_WORDS};
    return pb_plan_tasks(context, job->trainer->pipeline, &work, TASK_UNITS, &job->tasks);
}

pybpe_status pybpe_trainer_count_repeated(pybpe_trainer *trainer, const pybpe_text *texts,
                                          const uint64_t *repeats, size_t count,
                                          pybpe_error *error) {
    if (!trainer || (count && !texts)) return pb_report_null("trainer and texts", error);
    Context context = trainer->context;
    CountJob job = {.trainer = trainer, .texts = texts, .repeats = repeats};
    bool ok = resume_counting(&context, trainer) && plan_counting(&context, &job, count) &&
              pb_run_job(&context, &(Job){.task_count = job.tasks.count - 1,
                                          .thread_count = trainer->thread_count,
                                          .user = &job,
                                          .run = count_task});
    if (ok) trainer->progress.report(trainer->progress.user, job.total, job.total);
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
