/* Any ids, under any decoder steps, stream to the same text as they decode to at once. */
#include "input.h"

static pybpe_bytes choose_string(pybpe_bytes *input) {
    static const char *const STRINGS[] = {"",  " ",    "  ",  "▁",  "▁▁",  "##",
                                          "e", "</w>", "e t", "aa", "\xE2"};
    const char *string = STRINGS[choose(input) % COUNT_OF(STRINGS)];
    return (pybpe_bytes){string, strlen(string)};
}

/* NULL if the steps are refused. */
static pybpe_tokenizer *with_other_steps(const pybpe_tokenizer *base, pybpe_bytes *input) {
    enum { KINDS = PYBPE_DECODE_SENTENCEPIECE - PYBPE_DECODE_SPACES + 1 };
    pybpe_step steps[5];
    pybpe_spec spec = *pybpe_tokenizer_spec(base);
    spec.decoders = steps;
    spec.decoder_count = choose(input) % (COUNT_OF(steps) + 1);
    for (size_t i = 0; i < spec.decoder_count; i++) {
        steps[i].kind = PYBPE_DECODE_SPACES + choose(input) % KINDS;
        steps[i].flags = choose(input);
        steps[i].pattern = choose_string(input);
        steps[i].text = choose_string(input);
    }
    pybpe_tokenizer *tokenizer = NULL;
    pybpe_tokenizer_new(&spec, NULL, &tokenizer, &error);
    return tokenizer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pybpe_bytes input = {(const char *)data, size};
    const pybpe_tokenizer *base = fixture(choose(&input), BEST);
    uint8_t switches = choose(&input);
    pybpe_tokenizer *changed = switches & 0x80 ? with_other_steps(base, &input) : NULL;
    uint32_t flags = PYBPE_SKIP_UNKNOWN | (switches & (PYBPE_SKIP_SPECIAL | PYBPE_VALID_UTF8));

    size_t count = input.size / 2, range = pybpe_tokenizer_spec(base)->token_count + 9;
    uint32_t *ids = allocate(count * sizeof *ids);
    for (size_t i = 0; i < count; i++) ids[i] = (data[2 * i] | data[2 * i + 1] << 8) % range;
    release(decoded(changed ? changed : base, ids, count, flags));
    free(ids);
    pybpe_tokenizer_free(changed);
    return 0;
}
