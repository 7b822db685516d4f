/* Fails each allocation of a job in turn. The job must report it or get by without, leak nothing,
 * and give the usual result when the failed call is made again. */
#include <stdatomic.h>

#include "pipelines.h"

static atomic_long requests, failing_request, live_blocks;

static void *reallocate(void *user, void *block, size_t size) {
    CHECK(user == &requests);
    if (size == 0) {
        live_blocks--;
        free(block);
        return NULL;
    }
    if (++requests == failing_request) return NULL;
    live_blocks += !block;
    return realloc(block, size);
}

static const pybpe_allocator ALLOCATOR = {reallocate, &requests};

static bool ran_out(pybpe_status status) {
    CHECK(status == PYBPE_OK || (status == PYBPE_OUT_OF_MEMORY && error.status == status));
    return status != PYBPE_OK;
}

#define PERSIST(call) (ran_out(call) ? OK(call) : (void)0)

/* A job's objects take their allocator from the tokenizer, whose own blocks were made before. */
typedef uint64_t Job(const pybpe_tokenizer *tokenizer, pybpe_bytes text);

static void fail_each_allocation(Job *job, const pybpe_tokenizer *model, pybpe_bytes text) {
    uint64_t usual = 0;
    for (long turn = 0;; turn++) {
        pybpe_tokenizer *tokenizer;
        failing_request = 0;
        OK(pybpe_tokenizer_new(pybpe_tokenizer_spec(model), &ALLOCATOR, &tokenizer, &error));
        requests = 0;
        failing_request = turn;
        uint64_t digest = job(tokenizer, text);
        pybpe_tokenizer_free(tokenizer);
        if (turn == 0) usual = digest;
        CHECK(digest == usual && live_blocks == 0 && requests > 0);
        if (turn > requests) return;
    }
}

static uint64_t copy_save_and_load(const pybpe_tokenizer *tokenizer, pybpe_bytes unused) {
    (void)unused;
    pybpe_tokenizer *copy, *loaded;
    PERSIST(pybpe_tokenizer_new(pybpe_tokenizer_spec(tokenizer), &ALLOCATOR, &copy, &error));
    pybpe_bytes file = saved_bytes(copy);
    PERSIST(pybpe_load_bytes(file.data, file.size, &ALLOCATOR, &loaded, &error));
    uint64_t digest = digest_of_bytes(pybpe_token_to_id(loaded, "a", 1), file.data, file.size);
    release(file);
    pybpe_tokenizer_free(copy), pybpe_tokenizer_free(loaded);
    return digest;
}

static uint64_t use_the_disk(const pybpe_tokenizer *tokenizer, pybpe_bytes unused) {
    (void)unused;
    pybpe_tokenizer *loaded;
    PERSIST(pybpe_save(tokenizer, "saved.pybpe", &error));
    PERSIST(pybpe_load("saved.pybpe", &ALLOCATOR, &loaded, &error));
    uint64_t digest = pybpe_tokenizer_spec(loaded)->token_count;
    pybpe_tokenizer_free(loaded);
    return digest;
}

static int watch(void *count, const pybpe_word_state *state) {
    *(size_t *)count = state->count;
    return 0;
}

static uint64_t encode_every_way(const pybpe_tokenizer *tokenizer, pybpe_bytes bytes) {
    pybpe_text text = text_of(bytes), latin = {bytes.data, 200, PYBPE_LATIN1, 0};
    pybpe_encode_options options = {.struct_size = sizeof options,
                                    .flags = PYBPE_WANT_OFFSETS | PYBPE_WANT_WORD_IDS |
                                             PYBPE_ALLOW_ALL_SPECIAL | PYBPE_KEEP_OVERFLOW,
                                    .truncation = PYBPE_ONLY_SECOND,
                                    .max_length = 500};
    pybpe_encoder *encoder;
    pybpe_batch *batch;
    uint32_t ids[8000];
    size_t count, traced = 0;
    PERSIST(pybpe_encoder_new(tokenizer, NULL, &encoder, &error));
    PERSIST(pybpe_batch_new(&ALLOCATOR, &batch, &error));
    PERSIST(
        pybpe_encode(encoder, bytes.data, bytes.size, NULL, ids, COUNT_OF(ids), &count, &error));
    uint64_t digest = digest_of_bytes(0, ids, count * sizeof *ids);
    PERSIST(pybpe_encode_batch(encoder, &latin, &text, 1, &options, batch, &error));
    digest += digest_of_batch(batch);
    PERSIST(pybpe_encode_words(encoder, &latin, 1, NULL, batch, &error));
    digest += digest_of_batch(batch);
    PERSIST(pybpe_trace(encoder, &latin, NULL, watch, &traced, &error));
    pybpe_batch_free(batch);
    pybpe_encoder_free(encoder);
    return digest + traced;
}

static uint64_t encode_on_threads(const pybpe_tokenizer *tokenizer, pybpe_bytes bytes) {
    pybpe_text text = text_of(bytes);
    pybpe_encode_options options = {.struct_size = sizeof options, .threads = 2};
    pybpe_encoder *encoder;
    pybpe_batch *batch;
    PERSIST(pybpe_encoder_new(tokenizer, NULL, &encoder, &error));
    PERSIST(pybpe_batch_new(&ALLOCATOR, &batch, &error));
    PERSIST(pybpe_encode_batch(encoder, &text, NULL, 1, &options, batch, &error));
    uint64_t digest = digest_of_batch(batch);
    pybpe_batch_free(batch);
    pybpe_encoder_free(encoder);
    return digest;
}

/* A stream that has failed cannot go on, so it starts again. */
static pybpe_status stream(const pybpe_tokenizer *tokenizer, const uint32_t *ids, size_t count,
                           size_t *size) {
    pybpe_decoder *decoder;
    pybpe_bytes piece = {0};
    pybpe_status status = pybpe_decoder_new(tokenizer, PYBPE_VALID_UTF8, &decoder, &error);
    *size = 0;
    for (size_t i = 0; status == PYBPE_OK && i <= count; i++, *size += piece.size)
        status = i < count ? pybpe_decoder_step(decoder, ids[i], &piece, &error)
                           : pybpe_decoder_flush(decoder, &piece, &error);
    pybpe_decoder_free(decoder);
    return status;
}

static uint64_t decode_both_ways(const pybpe_tokenizer *tokenizer, pybpe_bytes bytes) {
    uint32_t ids[300];
    char text[1 << 14];
    size_t size, streamed, count = COUNT_OF(ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = (uint8_t)bytes.data[i] * 3u % pybpe_tokenizer_spec(tokenizer)->token_count;
    PERSIST(
        pybpe_decode(tokenizer, ids, count, PYBPE_VALID_UTF8, text, sizeof text, &size, &error));
    PERSIST(stream(tokenizer, ids, count, &streamed));
    return digest_of_bytes(streamed, text, size);
}

/* Counting that has failed may have counted a part, so it starts again. */
static pybpe_status count(const pybpe_tokenizer *pipeline, pybpe_text text,
                          pybpe_trainer **trainer) {
    pybpe_trainer_options options = {.struct_size = sizeof options, .threads = 2};
    pybpe_status status = pybpe_trainer_new(pipeline, &options, trainer, &error);
    if (status == PYBPE_OK && (status = pybpe_trainer_count(*trainer, &text, 1, &error)))
        pybpe_trainer_free(*trainer);
    return status;
}

static uint64_t train(const pybpe_tokenizer *pipeline, pybpe_bytes bytes) {
    pybpe_train_options options = {.struct_size = sizeof options,
                                   .vocab_size = 330,
                                   .special_tokens = &(pybpe_bytes){"<eos>", 5},
                                   .special_token_count = 1};
    pybpe_trainer *trainer;
    pybpe_tokenizer *tokenizer;
    PERSIST(count(pipeline, text_of(bytes), &trainer));
    PERSIST(pybpe_train(trainer, &options, &tokenizer, &error));
    pybpe_bytes file = saved_bytes(tokenizer);
    uint64_t digest = digest_of_bytes(0, file.data, file.size);
    release(file);
    pybpe_tokenizer_free(tokenizer);
    pybpe_trainer_free(trainer);
    return digest;
}

/* Two languages with dev texts, and then more merges on top of what they gave. */
static uint64_t train_by_parity(const pybpe_tokenizer *pipeline, pybpe_bytes bytes) {
    pybpe_trainer *whole, *half;
    PERSIST(count(pipeline, text_of(bytes), &whole));
    PERSIST(count(pipeline, text_of((pybpe_bytes){bytes.data, bytes.size / 2}), &half));
    const pybpe_language languages[] = {{.text = whole, .dev = half}, {.text = half, .dev = whole}};
    pybpe_train_options options = {.struct_size = sizeof options,
                                   .vocab_size = 264,
                                   .languages = languages,
                                   .language_count = COUNT_OF(languages),
                                   .global_merges = 2,
                                   .window = 2};
    pybpe_tokenizer *first, *second;
    PERSIST(pybpe_train(whole, &options, &first, &error));
    options =
        (pybpe_train_options){.struct_size = sizeof options, .vocab_size = 270, .base = first};
    PERSIST(pybpe_train(whole, &options, &second, &error));
    pybpe_bytes file = saved_bytes(second);
    uint64_t digest = digest_of_bytes(0, file.data, file.size);
    release(file);
    pybpe_tokenizer_free(first);
    pybpe_tokenizer_free(second);
    pybpe_trainer_free(whole);
    pybpe_trainer_free(half);
    return digest;
}

int main(void) {
    const char corpus[] = "the cat in the hat, the café \xFF and the rat that sat on the mat 1234";
    pybpe_bytes text = random_text(4, 1500, true), long_text = random_text(5, 100 * 1000, true);
    for (size_t i = 0; i < FIXTURE_COUNT; i++) {
        pybpe_tokenizer *tokenizer = load_fixture(FIXTURES[i]);
        fail_each_allocation(copy_save_and_load, tokenizer, text);
        fail_each_allocation(encode_every_way, tokenizer, text);
        fail_each_allocation(decode_both_ways, tokenizer, text);
        if (i == 0) fail_each_allocation(use_the_disk, tokenizer, text);
        if (i == 0) fail_each_allocation(encode_on_threads, tokenizer, long_text);
        pybpe_tokenizer_free(tokenizer);
    }
    for (size_t i = 0; i < COUNT_OF(PIPELINES); i++) {
        pybpe_tokenizer *pipeline = new_pipeline(i);
        fail_each_allocation(train, pipeline, (pybpe_bytes){corpus, sizeof corpus - 1});
        if (i == 0)
            fail_each_allocation(train_by_parity, pipeline,
                                 (pybpe_bytes){corpus, sizeof corpus - 1});
        pybpe_tokenizer_free(pipeline);
    }
    release(text), release(long_text);
}
