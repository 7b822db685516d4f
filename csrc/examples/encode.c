/* Encodes two texts, each on a thread of its own, then decodes them an id at a time.
 *
 *   encode gpt2.pybpe "Hello, world" "Grüß dich" */
#include <inttypes.h>
#include <pthread.h>
#include <pybpe.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const pybpe_tokenizer *tokenizer; /* shared; all else is the thread's own */
    const char *text;
    pybpe_batch *batch;
    pybpe_error error;
} Work;

static void *encode(void *argument) {
    Work *work = argument;
    pybpe_text text = {.data = work->text, .length = strlen(work->text)};
    pybpe_encoder *encoder = NULL;
    if (pybpe_encoder_new(work->tokenizer, NULL, &encoder, &work->error) == PYBPE_OK &&
        pybpe_batch_new(NULL, &work->batch, &work->error) == PYBPE_OK)
        pybpe_encode_batch(encoder, &text, NULL, 1, NULL, work->batch, &work->error);
    pybpe_encoder_free(encoder);
    return NULL;
}

static void print_ids(const uint32_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++) printf("%s%" PRIu32, i ? " " : "", ids[i]);
    putchar('\n');
}

/* Prints each output as soon as it is whole characters, as a chat program would. */
static void print_text(const pybpe_tokenizer *tokenizer, const uint32_t *ids, size_t count,
                       pybpe_error *error) {
    pybpe_decoder *decoder = NULL;
    pybpe_status status = pybpe_decoder_new(tokenizer, PYBPE_VALID_UTF8, &decoder, error);
    for (size_t i = 0; status == PYBPE_OK && i <= count; i++) {
        pybpe_bytes output;
        status = i < count ? pybpe_decoder_step(decoder, ids[i], &output, error)
                           : pybpe_decoder_flush(decoder, &output, error);
        if (status == PYBPE_OK) fwrite(output.data, 1, output.size, stdout);
    }
    putchar('\n');
    pybpe_decoder_free(decoder);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: encode TOKENIZER TEXT TEXT\n");
        return 2;
    }
    pybpe_tokenizer *tokenizer;
    pybpe_error error;
    if (pybpe_load(argv[1], NULL, &tokenizer, &error) != PYBPE_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    Work works[] = {{.tokenizer = tokenizer, .text = argv[2]},
                    {.tokenizer = tokenizer, .text = argv[3]}};
    pthread_t helper;
    int has_helper = pthread_create(&helper, NULL, encode, &works[1]) == 0;
    encode(&works[0]);
    if (has_helper) pthread_join(helper, NULL);
    else encode(&works[1]);

    int failed = 0;
    for (Work *work = works; work < works + 2; work++) {
        if (work->error.status == PYBPE_OK) {
            print_ids(work->batch->ids, work->batch->bounds[1]);
            print_text(tokenizer, work->batch->ids, work->batch->bounds[1], &work->error);
        }
        if (work->error.status != PYBPE_OK) {
            fprintf(stderr, "%s\n", work->error.message);
            failed = 1;
        }
        pybpe_batch_free(work->batch);
    }
    pybpe_tokenizer_free(tokenizer);
    return failed;
}
