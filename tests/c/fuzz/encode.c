/* Any text in any encoding has the same ids whatever the CPU level, the columns or the cuts. */
#include "input.h"

static pybpe_bytes ids_of(const pybpe_batch *batch) {
    return (pybpe_bytes){(const char *)batch->ids, id_count(batch) * sizeof *batch->ids};
}

static void check_cut_at_seam(const pybpe_tokenizer *tokenizer, pybpe_text text, size_t unit,
                              size_t from, uint32_t flags) {
    size_t seam = pybpe_find_seam(tokenizer, &text, from);
    CHECK(seam <= text.length);
    if (seam == 0 || seam == text.length) return;
    pybpe_text parts[] = {{text.data, seam, text.encoding, PYBPE_CUT_AFTER},
                          {(const char *)text.data + seam * unit, text.length - seam, text.encoding,
                           PYBPE_CUT_BEFORE}};
    pybpe_encode_options options = {.flags = flags | PYBPE_NO_TEMPLATE};
    pybpe_batch *whole = encoded(tokenizer, &text, 1, options);
    pybpe_batch *cut = encoded(tokenizer, parts, 2, options);
    CHECK(same_bytes(ids_of(whole), ids_of(cut)));
    pybpe_batch_free(whole), pybpe_batch_free(cut);
}

/* Short texts are encoded together, unless offsets are wanted. */
static void check_as_many_texts(const pybpe_tokenizer *tokenizer, pybpe_text text, size_t unit,
                                size_t step, pybpe_encode_options options) {
    pybpe_text parts[8];
    for (size_t i = 0; i < 8; i++) {
        parts[i] = text;
        if (i < 7 && step < text.length) parts[i].length = step;
        text.data = (const char *)text.data + parts[i].length * unit;
        text.length -= parts[i].length;
    }
    pybpe_batch *together = encoded(tokenizer, parts, 8, options);
    options.flags |= PYBPE_WANT_OFFSETS;
    pybpe_batch *apart = encoded(tokenizer, parts, 8, options);
    CHECK(same_bytes(ids_of(together), ids_of(apart)));
    CHECK(memcmp(together->bounds, apart->bounds, 9 * sizeof *apart->bounds) == 0);
    pybpe_batch_free(together), pybpe_batch_free(apart);
}

static void check_no_special_ids(const pybpe_spec *spec, const pybpe_batch *batch) {
    for (size_t i = 0; i < id_count(batch); i++)
        for (const pybpe_added_token *token = spec->added; token < spec->added + spec->added_count;
             token++)
            CHECK(batch->ids[i] != token->id || !(token->flags & PYBPE_ADDED_SPECIAL) ||
                  spec->token_flags[token->id] & PYBPE_TOKEN_UNKNOWN);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const size_t UNITS[] = {1, 1, 2, 4};
    pybpe_bytes input = {(const char *)data, size};
    uint8_t which = choose(&input), switches = choose(&input), number = choose(&input);
    const pybpe_tokenizer *vector = fixture(which, switches & 16 ? AVX2 : BEST);
    const pybpe_tokenizer *portable = fixture(which, PORTABLE);
    const pybpe_spec *spec = pybpe_tokenizer_spec(vector);
    uint32_t encoding = switches & 0x80 ? switches >> 5 & 3 : PYBPE_UTF8;
    uint32_t flags = switches & (PYBPE_NO_TEMPLATE | PYBPE_ALLOW_ALL_SPECIAL);
    size_t unit = UNITS[encoding], length = input.size / unit;
    pybpe_text text = {copy_of(data, length * unit), length, encoding, 0};

    pybpe_encode_options options = {.flags = flags};
    pybpe_batch *plain = encoded(vector, &text, 1, options);
    options.flags |= PYBPE_WANT_OFFSETS | PYBPE_WANT_WORD_IDS;
    pybpe_batch *full = encoded(portable, &text, 1, options);
    CHECK(same_bytes(ids_of(plain), ids_of(full)));
    if (flags == PYBPE_NO_TEMPLATE) check_no_special_ids(spec, plain);
    check_cut_at_seam(vector, text, unit, number % (length + 1), flags);
    check_as_many_texts(
        vector, text, unit, number,
        (pybpe_encode_options){.flags = flags, .max_length = switches & 4 ? 32 : 0});

    options.flags |= PYBPE_KEEP_OVERFLOW | (switches & 4 ? PYBPE_TRUNCATE_LEFT : 0);
    options.max_length = 8 + number % 16;
    options.stride = number % 4;
    options.dropout = switches & 8 && spec->model == PYBPE_MODEL_BPE ? number / 255.0 : 0;
    pybpe_batch *rows = encoded(vector, &text, 1, options);
    for (size_t row = 0; row < rows->row_count; row++)
        CHECK(rows->bounds[row + 1] - rows->bounds[row] <= options.max_length);

    pybpe_batch_free(plain), pybpe_batch_free(full), pybpe_batch_free(rows);
    free((void *)text.data);
    return 0;
}
