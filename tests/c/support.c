#define _POSIX_C_SOURCE 200809L
#include "support.h"

#include "spec/checksum.h"

#ifndef PYBPE_CHECK_INVARIANTS
#error "the tests and the fuzz targets must run with the invariants checked"
#endif

_Thread_local pybpe_error error;
const char *subject = "";

const char *const FIXTURES[] = {"byte-bpe",
                                "ranked",
                                "char-bpe",
                                "suffix-bpe",
                                "wordpiece",
                                "word-level",
                                "unigram",
                                "sentencepiece-bpe",
                                "sentencepiece-unigram",
                                "sentencepiece-char",
                                "own-pattern"};
const size_t FIXTURE_COUNT = COUNT_OF(FIXTURES) - !WITH_PCRE2;
const char *const CPU_LEVELS[] = {"portable", "neon", "avx2", "avx512"};

const char *__ubsan_default_options(void) { return "halt_on_error=1:print_stacktrace=1"; }

void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: failed for '%s': %s\nlatest error: %s\n", file, line, subject,
            condition, error.message);
    abort();
}

void *allocate(size_t size) {
    void *block = malloc(size);
    CHECK(block);
    return block;
}

void *copy_of(const void *data, size_t size) { return memcpy(allocate(size), data, size); }

void release(pybpe_bytes bytes) { free((void *)bytes.data); }

pybpe_bytes read_fixture(const char *name, const char *suffix) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s%s", FIXTURE_FOLDER, name, suffix);
    FILE *stream = fopen(path, "rb");
    CHECK(stream && fseek(stream, 0, SEEK_END) == 0);
    size_t size = (size_t)ftell(stream);
    char *data = allocate(size);
    rewind(stream);
    CHECK(fread(data, 1, size, stream) == size && fclose(stream) == 0);
    return (pybpe_bytes){data, size};
}

pybpe_tokenizer *load_fixture(const char *name) {
    pybpe_bytes file = read_fixture(subject = name, ".pybpe");
    pybpe_tokenizer *tokenizer;
    OK(pybpe_load_bytes(file.data, file.size, NULL, &tokenizer, &error));
    release(file);
    return tokenizer;
}

pybpe_bytes saved_bytes(const pybpe_tokenizer *tokenizer) {
    size_t size;
    FAILS(pybpe_save_bytes(tokenizer, NULL, 0, &size, &error), PYBPE_BUFFER_TOO_SMALL, "needs");
    char *file = allocate(size);
    OK(pybpe_save_bytes(tokenizer, file, size, &size, &error));
    return (pybpe_bytes){file, size};
}

void repair_header(char *file, size_t size) {
    enum { SIZE_AT = 16, HEADER_BYTES = 32 };
    if (size < HEADER_BYTES) return;
    uint64_t fields[] = {size, pb_checksum((uint8_t *)file + HEADER_BYTES, size - HEADER_BYTES)};
    memcpy(file + SIZE_AT, fields, sizeof fields);
}

void choose_cpu_level(const char *level) { CHECK(setenv("PYBPE_CPU", level ? level : "", 1) == 0); }

pybpe_bytes random_text(uint64_t seed, size_t size, bool stray_bytes) {
    static const char *const PARTS[] = {
        " the",    " cat",  " token",  "The",  "HAT",
        "ing",     "er",    "a",       "s",    " ",
        " ",       " ",     "   ",     "\n",   "\r\n",
        "\t",      "'s",    "'LL",     "7",    "2024",
        ".",       ", ",    "?!",      "//",   "é",
        "e\u0301", "ß",     "мир",     "中文", "かな",
        "ﬁ",       "٣",     "\u00A0",  "😀",   "▁",
        "<s>",     "[SEP]", "<|end|>", "\x01", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"};
    static const char *const STRAYS[] = {"\xFF", "\x80", "\xE4\xB8", "\xF0\x9F\x98",
                                         "\xED\xA0\x80"};
    char *text = allocate(size);
    for (size_t at = 0; at < size;) {
        seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        size_t choice = (seed >> 33) % (COUNT_OF(PARTS) + (stray_bytes ? COUNT_OF(STRAYS) : 0));
        const char *part =
            choice < COUNT_OF(PARTS) ? PARTS[choice] : STRAYS[choice - COUNT_OF(PARTS)];
        if (strlen(part) > size - at) part = "x";
        memcpy(text + at, part, strlen(part));
        at += strlen(part);
    }
    return (pybpe_bytes){text, size};
}

uint64_t digest_of_bytes(uint64_t digest, const void *data, size_t size) {
    return digest * 31 + (data ? pb_checksum(data, size) : 0);
}

uint64_t digest_of_batch(const pybpe_batch *batch) {
    size_t count = id_count(batch);
    uint64_t digest = digest_of_bytes(0, batch->bounds, (batch->row_count + 1) * sizeof(uint64_t));
    if (count == 0) return digest;
    digest = digest_of_bytes(digest, batch->ids, count * sizeof *batch->ids);
    digest = digest_of_bytes(digest, batch->offsets, count * sizeof *batch->offsets);
    digest = digest_of_bytes(digest, batch->word_ids, count * sizeof *batch->word_ids);
    return digest_of_bytes(digest, batch->type_ids, count);
}

pybpe_batch *encoded(const pybpe_tokenizer *tokenizer, const pybpe_text *texts, size_t count,
                     pybpe_encode_options options) {
    pybpe_encoder *encoder;
    pybpe_batch *batch;
    options.struct_size = sizeof options;
    OK(pybpe_encoder_new(tokenizer, NULL, &encoder, &error));
    OK(pybpe_batch_new(NULL, &batch, &error));
    OK(pybpe_encode_batch(encoder, texts, NULL, count, &options, batch, &error));
    pybpe_encoder_free(encoder);
    for (size_t row = 0; batch->ids && row < batch->row_count; row++) {
        size_t length = texts[batch->sources ? batch->sources[row] : row].length;
        if (texts->encoding == PYBPE_UTF8)
            CHECK(batch->bounds[row + 1] - batch->bounds[row] <=
                  pybpe_encode_bound(tokenizer, length));
        for (size_t i = batch->bounds[row]; i < batch->bounds[row + 1]; i++) {
            CHECK(pybpe_token_bytes(tokenizer, batch->ids[i]).data);
            if (batch->offsets)
                CHECK(batch->offsets[i].start <= batch->offsets[i].end &&
                      batch->offsets[i].end <= length);
        }
    }
    return batch;
}

static void check_stream(pybpe_decoder *decoder, const uint32_t *ids, size_t count, size_t at_once,
                         pybpe_bytes text) {
    size_t streamed = 0;
    for (size_t i = 0; i < count + at_once; i += at_once) {
        pybpe_bytes piece;
        if (i >= count) OK(pybpe_decoder_flush(decoder, &piece, &error));
        else if (at_once == 1) OK(pybpe_decoder_step(decoder, ids[i], &piece, &error));
        else
            OK(pybpe_decoder_steps(decoder, ids + i, count - i < at_once ? count - i : at_once,
                                   &piece, &error));
        CHECK(streamed + piece.size <= text.size &&
              !memcmp(text.data + streamed, piece.data, piece.size));
        streamed += piece.size;
    }
    CHECK(streamed == text.size);
}

pybpe_bytes decoded(const pybpe_tokenizer *tokenizer, const uint32_t *ids, size_t count,
                    uint32_t flags) {
    size_t needed, size;
    pybpe_status status = pybpe_decode(tokenizer, ids, count, flags, NULL, 0, &needed, &error);
    CHECK(status == (needed ? PYBPE_BUFFER_TOO_SMALL : PYBPE_OK));
    char *text = allocate(needed);
    OK(pybpe_decode(tokenizer, ids, count, flags, text, needed, &size, &error));
    CHECK(size == needed);

    pybpe_decoder *decoder;
    OK(pybpe_decoder_new(tokenizer, flags, &decoder, &error));
    check_stream(decoder, ids, count, 1, (pybpe_bytes){text, size});
    check_stream(decoder, ids, count, 5, (pybpe_bytes){text, size});
    pybpe_decoder_free(decoder);
    return (pybpe_bytes){text, size};
}
