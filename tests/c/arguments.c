/* A caller's mistake gives a status and a message, never a crash. */
#include "support.h"

#define REFUSES_NULL(call) FAILS(call, PYBPE_INVALID_ARGUMENT, "NULL")

static void check_null_tokenizer_calls(const pybpe_tokenizer *tokenizer) {
    pybpe_tokenizer *made;
    size_t size;
    REFUSES_NULL(pybpe_tokenizer_new(NULL, NULL, &made, &error));
    REFUSES_NULL(pybpe_tokenizer_new(pybpe_tokenizer_spec(tokenizer), NULL, NULL, &error));
    REFUSES_NULL(pybpe_load(NULL, NULL, &made, &error));
    REFUSES_NULL(pybpe_load("a.pybpe", NULL, NULL, &error));
    REFUSES_NULL(pybpe_load_bytes(NULL, 1, NULL, &made, &error));
    REFUSES_NULL(pybpe_load_bytes("", 0, NULL, NULL, &error));
    REFUSES_NULL(pybpe_save(NULL, "a.pybpe", &error));
    REFUSES_NULL(pybpe_save(tokenizer, NULL, &error));
    REFUSES_NULL(pybpe_save_bytes(NULL, NULL, 0, &size, &error));
    REFUSES_NULL(pybpe_save_bytes(tokenizer, NULL, 1, &size, &error));
    REFUSES_NULL(pybpe_save_bytes(tokenizer, NULL, 0, NULL, &error));
    CHECK(pybpe_load(NULL, NULL, NULL, NULL) == PYBPE_INVALID_ARGUMENT);
    CHECK(!pybpe_tokenizer_spec(NULL) && !pybpe_token_bytes(NULL, 0).data);
    CHECK(pybpe_token_to_id(NULL, "a", 1) == PYBPE_NO_ID);
    CHECK(pybpe_token_to_id(tokenizer, NULL, 1) == PYBPE_NO_ID);
    CHECK(!pybpe_split_preset(NULL, &size) && !pybpe_split_preset("no such preset", &size));
    CHECK(pybpe_find_seam(tokenizer, NULL, 0) == 0);
    CHECK(pybpe_find_scored_seam(tokenizer, NULL, 0) == 0 && !pybpe_carries_score(NULL));
    pybpe_split_preset("gpt2", NULL);
    pybpe_cpu_level(NULL);
    pybpe_find_seam(NULL, &(pybpe_text){.data = "a b", .length = 3}, 0);
    pybpe_find_seam(tokenizer, &(pybpe_text){.length = 3}, 0);
}

static void check_encoding_calls(const pybpe_tokenizer *tokenizer) {
    pybpe_encoder *encoder;
    pybpe_batch *batch;
    pybpe_text text = {.data = "a", .length = 1}, no_data = {.length = 1};
    uint32_t ids[8];
    size_t count;
    REFUSES_NULL(pybpe_encoder_new(NULL, NULL, &encoder, &error));
    REFUSES_NULL(pybpe_encoder_new(tokenizer, NULL, NULL, &error));
    REFUSES_NULL(pybpe_batch_new(NULL, NULL, &error));
    OK(pybpe_encoder_new(tokenizer, NULL, &encoder, &error));
    OK(pybpe_batch_new(NULL, &batch, &error));

    REFUSES_NULL(pybpe_encode(NULL, "a", 1, NULL, ids, 8, &count, &error));
    REFUSES_NULL(pybpe_encode(encoder, NULL, 1, NULL, ids, 8, &count, &error));
    REFUSES_NULL(pybpe_encode(encoder, "a", 1, NULL, NULL, 8, &count, &error));
    REFUSES_NULL(pybpe_encode(encoder, "a", 1, NULL, ids, 8, NULL, &error));
    REFUSES_NULL(pybpe_encode_batch(NULL, &text, NULL, 1, NULL, batch, &error));
    REFUSES_NULL(pybpe_encode_batch(encoder, NULL, NULL, 1, NULL, batch, &error));
    REFUSES_NULL(pybpe_encode_batch(encoder, &no_data, NULL, 1, NULL, batch, &error));
    REFUSES_NULL(pybpe_encode_batch(encoder, &text, &no_data, 1, NULL, batch, &error));
    REFUSES_NULL(pybpe_encode_batch(encoder, &text, NULL, 1, NULL, NULL, &error));
    REFUSES_NULL(pybpe_encode_words(encoder, NULL, 1, NULL, batch, &error));
    REFUSES_NULL(pybpe_encode_words(encoder, &no_data, 1, NULL, batch, &error));
    REFUSES_NULL(pybpe_trace(encoder, &text, NULL, NULL, NULL, &error));
    OK(pybpe_encode(encoder, NULL, 0, NULL, NULL, 0, &count, &error));
    CHECK(count == 0);

    const pybpe_encode_options wrong[] = {
        {.struct_size = 0},
        {.struct_size = SIZE_MAX},
        {.struct_size = sizeof *wrong, .allowed_special_count = 1},
        {.struct_size = sizeof *wrong, .trusted_count = 1},
        {.struct_size = sizeof *wrong, .dropout = 2},
        {.struct_size = sizeof *wrong, .truncation = 9, .max_length = 1},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        FAILS(pybpe_encode(encoder, "a", 1, &wrong[i], ids, 8, &count, &error),
              PYBPE_INVALID_ARGUMENT, "");
    text.encoding = 9;
    FAILS(pybpe_encode_batch(encoder, &text, NULL, 1, NULL, batch, &error), PYBPE_INVALID_ARGUMENT,
          "encoding");
    pybpe_batch_free(batch);
    pybpe_encoder_free(encoder);
}

/* As from a program that was built with a newer header, or with an older one. */
static void check_structs_of_other_sizes(const pybpe_tokenizer *tokenizer) {
    struct {
        pybpe_encode_options known;
        uint8_t newer[24];
    } options = {.known = {.struct_size = sizeof options, .max_length = 2}};
    struct {
        pybpe_spec known;
        uint64_t newer;
    } spec = {.known = *pybpe_tokenizer_spec(tokenizer)};
    spec.known.struct_size = sizeof spec;
    pybpe_tokenizer *copy;
    pybpe_encoder *encoder;
    uint32_t ids[8];
    size_t count;
    OK(pybpe_tokenizer_new(&spec.known, NULL, &copy, &error));
    CHECK(pybpe_tokenizer_spec(copy)->struct_size == sizeof(pybpe_spec));
    OK(pybpe_encoder_new(copy, NULL, &encoder, &error));
    OK(pybpe_encode(encoder, "1!2!", 4, &options.known, ids, 8, &count, &error));
    CHECK(count == 2);
    for (size_t i = 0; i < sizeof options.newer; i++) {
        options.newer[i] = 1;
        FAILS(pybpe_encode(encoder, "1!2!", 4, &options.known, ids, 8, &count, &error),
              PYBPE_INVALID_ARGUMENT, "sets a field");
        options.newer[i] = 0;
    }
    options.known.struct_size = offsetof(pybpe_encode_options, max_length);
    OK(pybpe_encode(encoder, "1!2!", 4, &options.known, ids, 8, &count, &error));
    CHECK(count >= 4);
    pybpe_encoder_free(encoder);
    pybpe_tokenizer_free(copy);
}

static void check_decoding_calls(const pybpe_tokenizer *tokenizer) {
    pybpe_decoder *decoder;
    pybpe_bytes output;
    uint32_t ids[] = {pybpe_token_to_id(tokenizer, "a", 1), 99999};
    char text[8];
    size_t size;
    REFUSES_NULL(pybpe_decode(NULL, ids, 1, 0, text, 8, &size, &error));
    REFUSES_NULL(pybpe_decode(tokenizer, NULL, 1, 0, text, 8, &size, &error));
    REFUSES_NULL(pybpe_decode(tokenizer, ids, 1, 0, NULL, 8, &size, &error));
    REFUSES_NULL(pybpe_decode(tokenizer, ids, 1, 0, text, 8, NULL, &error));
    FAILS(pybpe_decode(tokenizer, ids, 1, 64, text, 8, &size, &error), PYBPE_INVALID_ARGUMENT,
          "flags");
    FAILS(pybpe_decode(tokenizer, ids, 2, 0, text, 8, &size, &error), PYBPE_UNKNOWN_ID,
          "99999 at position 1");
    OK(pybpe_decode(tokenizer, ids, 2, PYBPE_SKIP_UNKNOWN, text, 8, &size, &error));
    CHECK(size == 1 && text[0] == 'a');

    REFUSES_NULL(pybpe_decoder_new(NULL, 0, &decoder, &error));
    REFUSES_NULL(pybpe_decoder_new(tokenizer, 0, NULL, &error));
    OK(pybpe_decoder_new(tokenizer, 0, &decoder, &error));
    REFUSES_NULL(pybpe_decoder_step(NULL, 0, &output, &error));
    REFUSES_NULL(pybpe_decoder_step(decoder, 0, NULL, &error));
    REFUSES_NULL(pybpe_decoder_flush(NULL, &output, &error));
    FAILS(pybpe_decoder_step(decoder, ids[1], &output, &error), PYBPE_UNKNOWN_ID, "99999");
    OK(pybpe_decoder_step(decoder, ids[0], &output, &error));
    CHECK(same_bytes(output, (pybpe_bytes){"a", 1}));
    REFUSES_NULL(pybpe_decoder_steps(NULL, ids, 1, &output, &error));
    REFUSES_NULL(pybpe_decoder_steps(decoder, NULL, 1, &output, &error));
    REFUSES_NULL(pybpe_decoder_steps(decoder, ids, 1, NULL, &error));
    OK(pybpe_decoder_steps(decoder, NULL, 0, &output, &error));
    for (int again = 0; again < 2; again++)
        FAILS(pybpe_decoder_steps(decoder, ids, 2, &output, &error), PYBPE_UNKNOWN_ID,
              "99999 at position 2");
    pybpe_decoder_free(decoder);
}

static void check_training_calls(void) {
    pybpe_trainer *trainer;
    pybpe_merger *merger;
    pybpe_tokenizer *tokenizer;
    pybpe_train_options options = {.struct_size = sizeof options, .vocab_size = 300};
    pybpe_text text = {.data = "hug pug", .length = 7};
    size_t count;
    REFUSES_NULL(pybpe_trainer_new(NULL, NULL, NULL, &error));
    OK(pybpe_trainer_new(NULL, NULL, &trainer, &error));
    REFUSES_NULL(pybpe_trainer_count(NULL, &text, 1, &error));
    REFUSES_NULL(pybpe_trainer_count(trainer, NULL, 1, &error));
    REFUSES_NULL(pybpe_trainer_count(trainer, &(pybpe_text){.length = 1}, 1, &error));
    REFUSES_NULL(pybpe_trainer_add_words(trainer, NULL, &error));
    REFUSES_NULL(pybpe_trainer_add_words(trainer, &(pybpe_word_counts){.word_count = 1}, &error));
    REFUSES_NULL(pybpe_trainer_words(trainer, NULL, &error));
    OK(pybpe_trainer_count(trainer, &text, 1, &error));
    tokenizer = (pybpe_tokenizer *)trainer;
    REFUSES_NULL(pybpe_train(NULL, &options, &tokenizer, &error));
    CHECK(!tokenizer);
    REFUSES_NULL(pybpe_train(trainer, &options, NULL, &error));
    REFUSES_NULL(pybpe_merger_new(NULL, &options, &merger, &error));
    REFUSES_NULL(pybpe_merger_step(NULL, NULL, NULL, &error));
    REFUSES_NULL(pybpe_merger_top_pairs(NULL, NULL, 0, &count, &error));
    REFUSES_NULL(pybpe_merger_split(NULL, 0, NULL, 0, &count, &error));
    REFUSES_NULL(pybpe_merger_tokenizer(NULL, &tokenizer, &error));
    CHECK(!pybpe_merger_token(NULL, 0).data);
    options.special_token_count = 1;
    REFUSES_NULL(pybpe_train(trainer, &options, &tokenizer, &error));
    pybpe_trainer_free(trainer);
}

/* Each smaller buffer is refused with the size needed, and nothing is written past it. */
static void check_small_buffers(const pybpe_tokenizer *tokenizer) {
    pybpe_bytes text = random_text(2, 100, false);
    pybpe_encoder *encoder;
    uint32_t ids[1000];
    size_t count, needed;
    OK(pybpe_encoder_new(tokenizer, NULL, &encoder, &error));
    OK(pybpe_encode(encoder, text.data, text.size, NULL, ids, COUNT_OF(ids), &count, &error));
    for (size_t capacity = 0; capacity <= count; capacity++) {
        uint32_t *buffer = allocate(capacity * sizeof *buffer);
        CHECK(pybpe_encode(encoder, text.data, text.size, NULL, buffer, capacity, &needed,
                           &error) == (capacity < count ? PYBPE_BUFFER_TOO_SMALL : PYBPE_OK));
        CHECK(needed == count && (capacity < count || !memcmp(buffer, ids, count * sizeof *ids)));
        free(buffer);
    }
    pybpe_bytes back = decoded(tokenizer, ids, count, 0);
    for (size_t capacity = 0; capacity < back.size; capacity++) {
        char *buffer = allocate(capacity);
        FAILS(pybpe_decode(tokenizer, ids, count, 0, buffer, capacity, &needed, &error),
              PYBPE_BUFFER_TOO_SMALL, "needs");
        CHECK(needed == back.size);
        free(buffer);
    }
    pybpe_encoder_free(encoder);
    release(text), release(back);
}

static void check_null_arrays_in_spec(const pybpe_tokenizer *tokenizer) {
    static const size_t POINTERS[] = {
        offsetof(pybpe_spec, token_bytes), offsetof(pybpe_spec, token_bounds),
        offsetof(pybpe_spec, merges), offsetof(pybpe_spec, added), offsetof(pybpe_spec, splitters)};
    for (size_t i = 0; i < COUNT_OF(POINTERS); i++) {
        pybpe_spec spec = *pybpe_tokenizer_spec(tokenizer);
        pybpe_tokenizer *made;
        memset((char *)&spec + POINTERS[i], 0, sizeof(void *));
        REFUSES_NULL(pybpe_tokenizer_new(&spec, NULL, &made, &error));
    }
}

int main(void) {
    CHECK(strcmp(pybpe_version(), PYBPE_VERSION) == 0);
    pybpe_tokenizer *tokenizer = load_fixture("byte-bpe");
    check_null_tokenizer_calls(tokenizer);
    check_null_arrays_in_spec(tokenizer);
    check_encoding_calls(tokenizer);
    check_structs_of_other_sizes(tokenizer);
    check_decoding_calls(tokenizer);
    check_training_calls();
    pybpe_tokenizer_free(tokenizer);
    for (size_t i = 0; i < FIXTURE_COUNT; i++) {
        check_small_buffers(tokenizer = load_fixture(FIXTURES[i]));
        pybpe_tokenizer_free(tokenizer);
    }
    pybpe_tokenizer_free(NULL), pybpe_encoder_free(NULL), pybpe_batch_free(NULL);
    pybpe_decoder_free(NULL), pybpe_trainer_free(NULL), pybpe_merger_free(NULL);
}
