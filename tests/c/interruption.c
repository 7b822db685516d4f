/* A long call keeps asking whether to stop, even in a text with no seams, and leaves its encoder
 * fit for use whenever it is stopped. */
#include "support.h"

enum { TEXT_SIZE = 1 << 19, FEWEST_QUESTIONS = 8 };

typedef struct {
    size_t asked, stop_at;
} Questions;

static int answer(void *user) {
    Questions *questions = user;
    return ++questions->asked == questions->stop_at;
}

/* `period` bytes at a time: letters, and then `ending`. */
static pybpe_bytes repeated(size_t period, const char *ending) {
    char *text = allocate(TEXT_SIZE);
    size_t letters = period - strlen(ending);
    for (size_t at = 0; at < TEXT_SIZE; at++)
        text[at] = at % period < letters ? "the"[at % period % 3] : ending[at % period - letters];
    return (pybpe_bytes){text, TEXT_SIZE};
}

static void check(const char *name, const pybpe_spec *spec, pybpe_bytes bytes) {
    pybpe_tokenizer *tokenizer;
    pybpe_encoder *encoder;
    pybpe_batch *batch;
    pybpe_text text = text_of(bytes);
    subject = name;
    OK(pybpe_tokenizer_new(spec, NULL, &tokenizer, &error));
    OK(pybpe_encoder_new(tokenizer, NULL, &encoder, &error));
    OK(pybpe_batch_new(NULL, &batch, &error));
    CHECK(pybpe_find_seam(tokenizer, &text, 1) == text.length);
    Questions questions;
    pybpe_encode_options options = {.struct_size = sizeof options,
                                    .interrupt = {answer, &questions}};
    for (size_t stop_at = 1; stop_at <= FEWEST_QUESTIONS; stop_at++) {
        questions = (Questions){0, stop_at};
        FAILS(pybpe_encode_batch(encoder, &text, NULL, 1, &options, batch, &error),
              PYBPE_INTERRUPTED, "interrupted");
    }
    options.interrupt = (pybpe_interrupt){0};
    OK(pybpe_encode_batch(encoder, &text, NULL, 1, &options, batch, &error));
    pybpe_batch *expected = encoded(tokenizer, &text, 1, options);
    CHECK(digest_of_batch(batch) == digest_of_batch(expected));
    pybpe_batch_free(batch), pybpe_batch_free(expected);
    pybpe_encoder_free(encoder);
    pybpe_tokenizer_free(tokenizer);
    release(bytes);
}

int main(void) {
    pybpe_tokenizer *base = load_fixture("byte-bpe");
    pybpe_spec spec = *pybpe_tokenizer_spec(base);
    spec.normalizer_count = 0;
    spec.splitters = &(pybpe_step){.kind = PYBPE_SPLIT_WORDS};
    spec.splitter_count = 1;
    spec.suffix = (pybpe_bytes){"</w>", 4}; /* keeps the model from cutting words */
    check("long words", &spec, repeated(1000, "."));

    spec.added = &(pybpe_added_token){{"!", 1}, pybpe_token_to_id(base, "!", 1), 0};
    spec.added_count = 1;
    check("added tokens", &spec, repeated(8, "!"));

    spec.normalizers =
        &(pybpe_step){.kind = PYBPE_NORMALIZE_REPLACE, .pattern = {"the", 3}, .text = {"", 0}};
    spec.normalizer_count = 1;
    check("replacements", &spec, repeated(3, ""));
    pybpe_tokenizer_free(base);
}
