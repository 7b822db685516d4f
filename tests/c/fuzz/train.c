/* Any corpus and options are refused, or give a tokenizer that works and is no larger than asked.
 */
#include "input.h"
#include "pipelines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const pybpe_bytes SPECIAL[] = {{"<s>", 3}, {"ab", 2}, {"a", 1}};
    pybpe_bytes input = {(const char *)data, size};
    size_t kind = choose(&input) % (COUNT_OF(PIPELINES) + FIXTURE_COUNT);
    pybpe_tokenizer *empty = kind < COUNT_OF(PIPELINES) ? new_pipeline(kind) : NULL, *tokenizer;
    const pybpe_tokenizer *pipeline = empty ? empty : fixture(kind - COUNT_OF(PIPELINES), BEST);

    pybpe_train_options options = {.struct_size = sizeof options, .special_tokens = SPECIAL};
    options.vocab_size = pybpe_tokenizer_spec(pipeline)->token_count + 2 * choose(&input);
    options.flags = choose(&input) & (PYBPE_TIES_TO_LAST | PYBPE_BY_LIKELIHOOD);
    options.min_frequency = choose(&input) % 4;
    options.max_token_length = choose(&input) % 8;
    options.character_coverage = 1 - choose(&input) % 4 / 8.0;
    options.special_token_count = choose(&input) % (COUNT_OF(SPECIAL) + 1);

    pybpe_trainer *trainer;
    pybpe_text text = text_of(input);
    if (pybpe_trainer_new(pipeline, NULL, &trainer, &error) == PYBPE_OK) {
        OK(pybpe_trainer_count(trainer, &text, 1, &error));
        if (pybpe_train(trainer, &options, &tokenizer, &error) == PYBPE_OK) {
            CHECK(pybpe_tokenizer_spec(tokenizer)->token_count <= options.vocab_size);
            use_tokenizer(tokenizer, input);
            check_reloads(tokenizer);
            pybpe_tokenizer_free(tokenizer);
        }
        pybpe_trainer_free(trainer);
    }
    pybpe_tokenizer_free(empty);
    return 0;
}
