/* Every kind of training gives the same file on any number of threads. */
#include "pipelines.h"

enum { SMALL_BOUND = 50 * 1000 };

static pybpe_bytes trained_file(const pybpe_tokenizer *pipeline, pybpe_bytes corpus,
                                uint32_t threads, uint64_t counting_bytes) {
    pybpe_trainer_options counting = {
        .struct_size = sizeof counting, .threads = threads, .counting_bytes = counting_bytes};
    pybpe_train_options options = {.struct_size = sizeof options, .vocab_size = 500};
    pybpe_text texts[40];
    size_t length = corpus.size / COUNT_OF(texts);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        texts[i] = text_of((pybpe_bytes){corpus.data + i % 4 * length, length});

    pybpe_trainer *trainer;
    pybpe_tokenizer *tokenizer;
    OK(pybpe_trainer_new(pipeline, &counting, &trainer, &error));
    OK(pybpe_trainer_count(trainer, texts, COUNT_OF(texts), &error));
    OK(pybpe_train(trainer, &options, &tokenizer, &error));
    CHECK((pybpe_trainer_dropped(trainer) > 0) == (counting_bytes > 0));
    pybpe_batch *batch = encoded(tokenizer, texts, 1, (pybpe_encode_options){0});
    CHECK(id_count(batch) > 0 && id_count(batch) < length);
    pybpe_bytes file = saved_bytes(tokenizer);
    pybpe_batch_free(batch);
    pybpe_tokenizer_free(tokenizer);
    pybpe_trainer_free(trainer);
    return file;
}

static void check_first_merge(void) {
    pybpe_train_options options = {.struct_size = sizeof options, .vocab_size = 257};
    pybpe_trainer *trainer;
    pybpe_tokenizer *tokenizer;
    OK(pybpe_trainer_new(NULL, NULL, &trainer, &error));
    OK(pybpe_trainer_count(trainer, &(pybpe_text){.data = "hug pug", .length = 7}, 1, &error));
    OK(pybpe_train(trainer, &options, &tokenizer, &error));
    CHECK(pybpe_token_to_id(tokenizer, "ug", 2) == 256);
    pybpe_tokenizer_free(tokenizer);
    pybpe_trainer_free(trainer);
}

int main(void) {
    check_first_merge();
    pybpe_bytes corpus = random_text(3, 600 * 1000, true);
    for (size_t i = 0; i < COUNT_OF(PIPELINES); i++) {
        pybpe_tokenizer *pipeline = new_pipeline(i);
        for (uint64_t bound = 0; bound <= (i == 0 ? SMALL_BOUND : 0); bound += SMALL_BOUND) {
            pybpe_bytes alone = trained_file(pipeline, corpus, 1, bound);
            pybpe_bytes together = trained_file(pipeline, corpus, 3, bound);
            CHECK(same_bytes(alone, together));
            release(alone), release(together);
        }
        pybpe_tokenizer_free(pipeline);
    }
    release(corpus);
}
