/* Runs one call on 64 workers, on however few cores, and counts what would hold 64 cores back.
 *
 *   many_cores TOKENIZER.pybpe DOCUMENTS BYTES FLAGS
 *
 * The documents are separated by NULs. The library is unchanged: the linker's --wrap sends its
 * calls of some functions through the probes here. Times are CPU times, so waiting for a core is
 * free. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "engine/encoder.h"

enum { WORKERS = 64, MOST_TEXTS = 1 << 20 };

typedef struct {
    _Atomic uint64_t words, merging, placing, waking, workers;
    uint64_t seats, opened, closed;
} Counters;

static Counters counters;
static int call_number;

static uint64_t cpu_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#define PROBE(name) __typeof__(name) __real_##name, __wrap_##name

PROBE(pb_pool_open);
void __wrap_pb_pool_open(Invitation *invitation) {
    counters.seats = invitation->seats;
    counters.opened = cpu_time();
    __real_pb_pool_open(invitation);
}

PROBE(pb_pool_wait);
bool __wrap_pb_pool_wait(Context *context, Invitation *invitation) {
    bool succeeded = __real_pb_pool_wait(context, invitation);
    counters.closed = cpu_time();
    return succeeded;
}

PROBE(pb_condition_signal);
void __wrap_pb_condition_signal(Condition *condition) {
    uint64_t start = cpu_time();
    __real_pb_condition_signal(condition);
    counters.waking += cpu_time() - start;
}

/* A worker's first task waits for all the others, so that two cores cannot do without them. */
PROBE(pb_free_buffer);
TaskBuffer *__wrap_pb_free_buffer(TaskBuffers *buffers) {
    static _Thread_local int last_call;
    counters.workers += last_call != call_number;
    last_call = call_number;
    while (counters.workers <= counters.seats) sched_yield();
    return __real_pb_free_buffer(buffers);
}

/* The other workers run between the merging of words and their entry in the cache. So each always
 * has new words that the others cannot see yet, which is worse than on real cores. */
PROBE(pb_model_encode_many);
bool __wrap_pb_model_encode_many(Context *context, const Model *model, ModelScratch *scratch,
                                 WordQuery *queries, size_t count, Tokens *tokens) {
    uint64_t start = cpu_time();
    bool succeeded = __real_pb_model_encode_many(context, model, scratch, queries, count, tokens);
    counters.merging += cpu_time() - start;
    counters.words += count;
    if (counters.seats > 0) sched_yield();
    return succeeded;
}

/* Placing a task in the result starts with the first of these, and ends with the second. Reading
 * the CPU's time would take longer than that does. */
static _Thread_local uint64_t placing_since;

PROBE(pb_rows_have_room);
bool __wrap_pb_rows_have_room(const Rows *rows, const Rows *source) {
    placing_since = pb_clock_nanoseconds();
    return __real_pb_rows_have_room(rows, source);
}

PROBE(pb_rows_skip);
void __wrap_pb_rows_skip(Rows *rows, const Rows *source) {
    __real_pb_rows_skip(rows, source);
    counters.placing += pb_clock_nanoseconds() - placing_since;
}

static pybpe_error error;

static void check(bool succeeded) {
    if (succeeded) return;
    fprintf(stderr, "many_cores failed: %s\n", error.message);
    exit(1);
}

static size_t read_texts(const char *path, size_t most_bytes, pybpe_text *texts) {
    FILE *file = fopen(path, "rb");
    char *bytes = calloc(most_bytes + 1, 1);
    check(file && bytes);
    size_t size = fread(bytes, 1, most_bytes, file), count = 0;
    for (size_t at = 0; at < size && count < MOST_TEXTS; at += texts[count++].length + 1)
        texts[count] = (pybpe_text){bytes + at, strlen(bytes + at), PYBPE_UTF8, 0};
    fclose(file);
    return count;
}

/* Prints the counters of one call, with an empty cache and a fresh result, as a line of JSON. */
static void measure(const pybpe_tokenizer *tokenizer, const pybpe_text *texts, size_t count,
                    uint32_t flags, uint32_t threads) {
    pybpe_encoder *encoder;
    pybpe_batch *batch;
    pybpe_encode_options options = {sizeof options, .flags = flags, .threads = threads};
    check(!pybpe_encoder_new(tokenizer, NULL, &encoder, &error));
    check(!pybpe_batch_new(NULL, &batch, &error));
    check(!pybpe_encode_batch(encoder, NULL, NULL, 0, NULL, batch, &error)); /* makes its scratch */
    counters = (Counters){0};
    call_number++;
    uint64_t start = cpu_time();
    check(!pybpe_encode_batch(encoder, texts, NULL, count, &options, batch, &error));
    uint64_t end = cpu_time();
    /* What the caller did before the helpers were invited and after they had left is serial. */
    uint64_t serial = counters.placing + end - start - (counters.closed - counters.opened);
    printf(
        "{\"workers\": %.0f, \"words\": %.0f, \"merging\": %g, \"serial\": %g, \"waking\": %g}\n",
        (double)MAX(counters.workers, 1), (double)counters.words, counters.merging / 1e9,
        serial / 1e9, counters.waking / 1e9);
    pybpe_batch_free(batch);
    pybpe_encoder_free(encoder);
}

int main(int argument_count, char **arguments) {
    static pybpe_text texts[MOST_TEXTS];
    pybpe_tokenizer *tokenizer;
    check(argument_count == 5 && !pybpe_load(arguments[1], NULL, &tokenizer, &error));
    size_t count = read_texts(arguments[2], strtoull(arguments[3], NULL, 10), texts);
    for (int round = 0; round < 5; round++) {
        measure(tokenizer, texts, count, (uint32_t)atoi(arguments[4]), 1);
        measure(tokenizer, texts, count, (uint32_t)atoi(arguments[4]), WORKERS);
    }
}
