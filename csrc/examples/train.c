/* Trains a byte-level BPE tokenizer and saves it. Each TEXT is one document.
 *
 *   train mine.pybpe 300 "the cat in the hat" "the hat on the cat" */
#include <pybpe.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc < 4) {
        fprintf(stderr, "usage: train OUTPUT VOCAB_SIZE TEXT...\n");
        return 2;
    }
    const pybpe_bytes special = {"<|endoftext|>", strlen("<|endoftext|>")};
    const pybpe_train_options options = {.struct_size = sizeof options,
                                         .vocab_size = strtoul(argv[2], NULL, 10),
                                         .special_tokens = &special,
                                         .special_token_count = 1};
    pybpe_trainer *trainer = NULL;
    pybpe_tokenizer *tokenizer = NULL;
    pybpe_error error;

    pybpe_status status = pybpe_trainer_new(NULL, NULL, &trainer, &error);
    for (int i = 3; status == PYBPE_OK && i < argc; i++) {
        pybpe_text text = {.data = argv[i], .length = strlen(argv[i])};
        status = pybpe_trainer_count(trainer, &text, 1, &error);
    }
    if (status == PYBPE_OK) status = pybpe_train(trainer, &options, &tokenizer, &error);
    if (status == PYBPE_OK) status = pybpe_save(tokenizer, argv[1], &error);

    if (status == PYBPE_OK) printf("%zu tokens\n", pybpe_tokenizer_spec(tokenizer)->token_count);
    else fprintf(stderr, "%s\n", error.message);
    pybpe_tokenizer_free(tokenizer);
    pybpe_trainer_free(trainer);
    return status != PYBPE_OK;
}
