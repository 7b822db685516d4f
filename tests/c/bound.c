/* No text has more ids than pybpe_encode_bound says, even with a token for each byte. */
#include "support.h"

#define TEXT(literal) {literal, sizeof(literal) - 1}

/* Byte-level BPE with no merges, so that ids count the bytes that the steps make. */
static pybpe_spec spec_of_bytes(void) {
    static char bytes[256];
    static uint32_t bounds[257];
    for (uint32_t byte = 0; byte < 256; byte++) {
        bytes[byte] = (char)byte;
        bounds[byte + 1] = byte + 1;
    }
    return (pybpe_spec){.struct_size = sizeof(pybpe_spec),
                        .flags = PYBPE_BYTE_LEVEL,
                        .token_count = 256,
                        .token_bytes = bytes,
                        .token_bounds = bounds};
}

static size_t utf8_size(uint32_t code) {
    return 1u + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

/* Each character alone, from the blocks that have any decomposition or case. All Han characters but
 * the compatibility ones are alike, and so are the Hangul syllables. */
static void check_each_character(const pybpe_spec *spec) {
    static const uint32_t BLOCKS[][2] = {{0, 0x3500},        {0xA000, 0xAD00},
                                         {0xF900, 0x12000},  {0x16000, 0x17000},
                                         {0x1C000, 0x20100}, {0x2F800, 0x2FB00}};
    static uint32_t codes[0x10000];
    static pybpe_text texts[COUNT_OF(codes)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(BLOCKS); i++)
        for (uint32_t code = BLOCKS[i][0]; code < BLOCKS[i][1]; code++, count++) {
            codes[count] = code;
            texts[count] = (pybpe_text){&codes[count], 1, PYBPE_UTF32, 0};
        }
    pybpe_tokenizer *tokenizer;
    OK(pybpe_tokenizer_new(spec, NULL, &tokenizer, &error));
    pybpe_batch *batch =
        encoded(tokenizer, texts, count, (pybpe_encode_options){.flags = PYBPE_COUNT_ONLY});
    for (size_t i = 0; i < count; i++)
        CHECK(batch->bounds[i + 1] - batch->bounds[i] <=
              pybpe_encode_bound(tokenizer, utf8_size(codes[i])));
    pybpe_batch_free(batch);
    pybpe_tokenizer_free(tokenizer);
}

static void check_unicode_steps(void) {
    static const pybpe_step STEPS[] = {
        {.kind = PYBPE_NORMALIZE_NFC},
        {.kind = PYBPE_NORMALIZE_NFD},
        {.kind = PYBPE_NORMALIZE_NFKC},
        {.kind = PYBPE_NORMALIZE_NFKD},
        {.kind = PYBPE_NORMALIZE_LOWERCASE},
        {.kind = PYBPE_NORMALIZE_NMT},
        {.kind = PYBPE_NORMALIZE_BERT,
         .flags = PYBPE_STEP_PAD_CHINESE | PYBPE_STEP_STRIP_ACCENTS | PYBPE_STEP_LOWERCASE}};
    pybpe_spec spec = spec_of_bytes();
    spec.normalizer_count = 1;
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        spec.normalizers = &STEPS[i];
        check_each_character(&spec);
    }
    pybpe_tokenizer *owner = load_fixture("sentencepiece-unigram");
    pybpe_step with_map = *pybpe_tokenizer_spec(owner)->normalizers;
    CHECK(with_map.kind == PYBPE_NORMALIZE_SENTENCEPIECE && with_map.pattern.size > 0);
    spec.normalizers = &with_map;
    check_each_character(&spec);
    with_map.kind = PYBPE_NORMALIZE_PRECOMPILED;
    check_each_character(&spec);
    pybpe_tokenizer_free(owner);
}

/* For these the bound is exact: `text` has just that many ids. */
static void check_reached(const pybpe_spec *spec, pybpe_bytes text) {
    pybpe_tokenizer *tokenizer;
    OK(pybpe_tokenizer_new(spec, NULL, &tokenizer, &error));
    pybpe_text whole = text_of(text);
    pybpe_batch *batch = encoded(tokenizer, &whole, 1, (pybpe_encode_options){0});
    CHECK(id_count(batch) == pybpe_encode_bound(tokenizer, text.size));
    CHECK(pybpe_encode_bound(tokenizer, SIZE_MAX) == SIZE_MAX);
    pybpe_batch_free(batch);
    pybpe_tokenizer_free(tokenizer);
}

static void check_steps_that_add_text(void) {
    static const pybpe_step STEPS[] = {
        {.kind = PYBPE_NORMALIZE_PREPEND, .text = TEXT("▁")},
        {.kind = PYBPE_NORMALIZE_REPLACE, .pattern = TEXT("\xFF"), .text = TEXT("abc")},
        {.kind = PYBPE_NORMALIZE_REPLACE, .pattern = TEXT(""), .text = TEXT("abc")},
        {.kind = PYBPE_SPLIT_METASPACE, .flags = PYBPE_STEP_LEFT, .text = TEXT("▁")},
        {.kind = PYBPE_SPLIT_PREFIX_SPACE},
        {.kind = PYBPE_SPLIT_BYTE_ALPHABET}};
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        pybpe_spec spec = spec_of_bytes();
        spec.normalizers = spec.splitters = &STEPS[i];
        spec.splitter_count = STEPS[i].kind >= PYBPE_SPLIT_PATTERN;
        spec.normalizer_count = !spec.splitter_count;
        check_reached(&spec, (pybpe_bytes)TEXT("\xFF"));
    }
}

static void check_template_and_end_of_word(void) {
    static const pybpe_template_item AROUND[] = {{1, 0}, {PYBPE_FIRST_TEXT, 0}, {2, 0}};
    pybpe_spec spec = spec_of_bytes();
    spec.single_template = AROUND;
    spec.single_template_count = COUNT_OF(AROUND);
    check_reached(&spec, (pybpe_bytes)TEXT(""));
    check_reached(&spec, (pybpe_bytes)TEXT("any text"));
    spec.flags |= PYBPE_END_OF_WORD_SYMBOL;
    check_reached(&spec, (pybpe_bytes)TEXT("a"));
}

int main(void) {
    CHECK(pybpe_encode_bound(NULL, 1) == 0);
    check_unicode_steps();
    check_steps_that_add_text();
    check_template_and_end_of_word();
}
