/* A fuzz target reads its choices from the end of the input; what is left is its text. */
#pragma once

#include "support.h"

static inline uint8_t choose(pybpe_bytes *input) {
    return input->size ? (uint8_t)input->data[--input->size] : 0;
}

typedef enum { BEST, AVX2, PORTABLE, LEVEL_COUNT } Level;

/* A fixture at a CPU level, loaded once. */
static inline const pybpe_tokenizer *fixture(size_t choice, Level level) {
    static const char *const NAMES[] = {[BEST] = NULL, [AVX2] = "avx2", [PORTABLE] = "portable"};
    static pybpe_tokenizer *loaded[32][LEVEL_COUNT];
    subject = FIXTURES[choice %= FIXTURE_COUNT];
    if (!loaded[choice][level]) {
        choose_cpu_level(NAMES[level]);
        loaded[choice][level] = load_fixture(subject);
    }
    return loaded[choice][level];
}

/* Encodes and decodes with a tokenizer of the fuzzer's making, which may refuse the text. */
static inline void use_tokenizer(const pybpe_tokenizer *tokenizer, pybpe_bytes bytes) {
    pybpe_encode_options options = {.struct_size = sizeof options,
                                    .flags = PYBPE_WANT_OFFSETS | PYBPE_WANT_WORD_IDS |
                                             PYBPE_ALLOW_ALL_SPECIAL};
    pybpe_text text = text_of(bytes), pair = {.data = "a b", .length = 3};
    pybpe_encoder *encoder;
    pybpe_batch *batch;
    OK(pybpe_encoder_new(tokenizer, NULL, &encoder, &error));
    OK(pybpe_batch_new(NULL, &batch, &error));
    if (pybpe_encode_batch(encoder, (pybpe_text[]){text, pair}, NULL, 2, NULL, batch, &error) ==
        PYBPE_OK)
        release(decoded(tokenizer, batch->ids, id_count(batch), PYBPE_VALID_UTF8));
    if (pybpe_encode_batch(encoder, &text, &pair, 1, &options, batch, &error) == PYBPE_OK)
        release(decoded(tokenizer, batch->ids, id_count(batch), PYBPE_SKIP_SPECIAL));
    pybpe_batch_free(batch);
    pybpe_encoder_free(encoder);
}

/* Whatever was loaded or trained can be saved and loaded again. */
static inline void check_reloads(const pybpe_tokenizer *tokenizer) {
    pybpe_bytes file = saved_bytes(tokenizer);
    pybpe_tokenizer *again;
    OK(pybpe_load_bytes(file.data, file.size, NULL, &again, &error));
    pybpe_tokenizer_free(again);
    release(file);
}
