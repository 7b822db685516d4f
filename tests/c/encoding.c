/* Every model gives the same results at every CPU level and thread count. Prints the levels run. */
#include <pthread.h>

#include "support.h"

enum { LONG_TEXT = 300 * 1000, ROWS = 50 };
enum { EVERYTHING = PYBPE_WANT_OFFSETS | PYBPE_WANT_WORD_IDS | PYBPE_ALLOW_ALL_SPECIAL };

static bool cpu_has(const char *level) {
    choose_cpu_level(level);
    pybpe_tokenizer *tokenizer = load_fixture("byte-bpe");
    bool has = strcmp(pybpe_cpu_level(tokenizer), level) == 0;
    pybpe_tokenizer_free(tokenizer);
    return has;
}

/* The expected ids and text come from the library that trained the fixture. */
static void check_sample(const pybpe_tokenizer *tokenizer, const char *name) {
    pybpe_bytes sample = read_fixture("sample", ".txt"), ids = read_fixture(name, ".ids");
    pybpe_text text = text_of(sample);
    pybpe_batch *batch = encoded(tokenizer, &text, 1, (pybpe_encode_options){0});
    char printed[1 << 14];
    size_t size = 0, count = id_count(batch);
    for (size_t i = 0; i < count; i++)
        size += (size_t)sprintf(printed + size, "%u%c", batch->ids[i], i + 1 < count ? ' ' : '\n');
    CHECK(same_bytes(ids, (pybpe_bytes){printed, size}));

    pybpe_bytes expected = read_fixture(name, ".decoded");
    pybpe_bytes actual = decoded(tokenizer, batch->ids, count, PYBPE_VALID_UTF8);
    CHECK(same_bytes(actual, expected));
    pybpe_batch_free(batch);
    release(sample), release(ids), release(expected), release(actual);
}

static uint64_t digest_of(const pybpe_tokenizer *tokenizer, const pybpe_text *texts, size_t count,
                          uint32_t flags, uint32_t threads) {
    pybpe_batch *batch = encoded(tokenizer, texts, count,
                                 (pybpe_encode_options){.flags = flags, .threads = threads});
    uint64_t digest = digest_of_batch(batch);
    pybpe_batch_free(batch);
    return digest;
}

/* One long text, then rows of many lengths with offsets. */
static uint64_t digest_of_long(const pybpe_tokenizer *tokenizer, pybpe_bytes bytes,
                               uint32_t threads) {
    pybpe_text whole = text_of(bytes), rows[ROWS];
    for (size_t i = 0; i < ROWS; i++) rows[i] = text_of((pybpe_bytes){bytes.data + i, 3 * i * i});
    return digest_of(tokenizer, &whole, 1, 0, threads) ^
           digest_of(tokenizer, rows, ROWS, EVERYTHING, threads);
}

#define HAN_APART(cases) "[\\p{Lm}\\p{Lo}\\p{M}" cases "&&[^\\p{Han}]]"
#define KIMI_WORD(upper, lower)                                                                    \
    "[^\\r\\n\\p{L}\\p{N}]?" HAN_APART("\\p{Lu}\\p{Lt}") upper HAN_APART("\\p{Ll}") lower          \
        "(?i:'s|'t|'re|'ve|'m|'ll|'d)?|"

/* These have vector code though they are no presets, so a build without PCRE2 takes them too. */
static const char *const VARIANTS[] = {
    "'(?i:[sdmt]|ll|ve|re)|[^\\r\\n\\p{L}\\p{N}]?+\\p{L}+|\\p{N}{1,2}| "
    "?[^\\s\\p{L}\\p{N}]++[\\r\\n]*|"
    "\\s*[\\r\\n]|\\s+(?!\\S)|\\s+",
    "(?:'(?:[sdmt]|ll|ve|re)| ?\\pL+| ?\\pN+| ?[^\\s\\pL\\pN]+|\\s+(?!\\S))",
    "[\\p{Han}]+|" KIMI_WORD("*", "+") KIMI_WORD(
        "+", "*") "\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+",
    "\\s?\\p{P}+",
    " ?[^\\s.,]+",
    "[a-z][a-z][a-z]"};

/* Texts of each length around the vectors' sizes, in blocks with nothing readable after them. */
static uint64_t digest_of_presets(void) {
    static const char *const PRESETS[] = {"gpt2",    "cl100k", "llama3", "qwen2",
                                          "qwen3.5", "o200k",  "tekken", "deepseek"};
    pybpe_tokenizer *base = load_fixture("byte-bpe"), *tokenizer;
    pybpe_spec spec = *pybpe_tokenizer_spec(base);
    pybpe_text texts[300];
    for (size_t i = 0; i < COUNT_OF(texts); i++) texts[i] = text_of(random_text(i, i, i % 2));
    uint64_t digest = 0;
    for (size_t i = 0; i < COUNT_OF(PRESETS); i++) {
        CHECK(spec.splitters = pybpe_split_preset(subject = PRESETS[i], &spec.splitter_count));
        OK(pybpe_tokenizer_new(&spec, NULL, &tokenizer, &error));
        digest = digest * 31 + digest_of(tokenizer, texts, COUNT_OF(texts), EVERYTHING, 1);
        pybpe_tokenizer_free(tokenizer);
    }
    for (size_t i = 0; i < COUNT_OF(VARIANTS); i++) {
        const pybpe_step steps[] = {{.kind = PYBPE_SPLIT_DIGITS},
                                    {.kind = PYBPE_SPLIT_PATTERN,
                                     .flags = PYBPE_STEP_REGEX_TIKTOKEN,
                                     .pattern = {subject = VARIANTS[i], strlen(VARIANTS[i])}}};
        spec.splitters = steps;
        spec.splitter_count = COUNT_OF(steps);
        OK(pybpe_tokenizer_new(&spec, NULL, &tokenizer, &error));
        digest = digest * 31 + digest_of(tokenizer, texts, COUNT_OF(texts), EVERYTHING, 1);
        pybpe_tokenizer_free(tokenizer);
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++) free((void *)texts[i].data);
    pybpe_tokenizer_free(base);
    return digest;
}

typedef struct {
    const pybpe_tokenizer *tokenizer;
    pybpe_text text;
    uint64_t digest;
} Work;

static void *encode_and_decode(void *argument) {
    Work *work = argument;
    pybpe_batch *batch = encoded(work->tokenizer, &work->text, 1, (pybpe_encode_options){0});
    pybpe_bytes text = decoded(work->tokenizer, batch->ids, id_count(batch), PYBPE_VALID_UTF8);
    work->digest = digest_of_bytes(digest_of_batch(batch), text.data, text.size);
    pybpe_batch_free(batch);
    release(text);
    return NULL;
}

/* The tokenizer is fresh, so the threads race for whatever it builds on first use. */
static void check_sharing(const char *name, pybpe_bytes bytes) {
    pybpe_tokenizer *tokenizer = load_fixture(name);
    pthread_t threads[3];
    Work works[COUNT_OF(threads)], alone = {tokenizer, {.data = bytes.data, .length = 9000}, 0};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        works[i] = alone;
        CHECK(pthread_create(&threads[i], NULL, encode_and_decode, &works[i]) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) CHECK(pthread_join(threads[i], NULL) == 0);
    encode_and_decode(&alone);
    for (size_t i = 0; i < COUNT_OF(threads); i++) CHECK(works[i].digest == alone.digest);
    pybpe_tokenizer_free(tokenizer);
}

static void check_any_bytes_round_trip(pybpe_bytes bytes) {
    pybpe_tokenizer *tokenizer = load_fixture("byte-bpe");
    pybpe_text text = text_of(bytes);
    pybpe_batch *batch = encoded(tokenizer, &text, 1, (pybpe_encode_options){.threads = 2});
    pybpe_bytes back = decoded(tokenizer, batch->ids, id_count(batch), 0);
    CHECK(same_bytes(back, bytes));
    release(back);
    pybpe_batch_free(batch);
    pybpe_tokenizer_free(tokenizer);
}

int main(void) {
    pybpe_bytes bytes = random_text(1, LONG_TEXT, true);
    uint64_t portable[32], portable_presets = 0;
    for (size_t level = 0; level < COUNT_OF(CPU_LEVELS); level++) {
        if (!cpu_has(CPU_LEVELS[level])) continue;
        for (size_t i = 0; i < FIXTURE_COUNT; i++) {
            pybpe_tokenizer *tokenizer = load_fixture(FIXTURES[i]);
            check_sample(tokenizer, FIXTURES[i]);
            if (level == 0) portable[i] = digest_of_long(tokenizer, bytes, 1);
            CHECK(digest_of_long(tokenizer, bytes, 2 + (uint32_t)level) == portable[i]);
            pybpe_tokenizer_free(tokenizer);
        }
        if (level == 0) portable_presets = digest_of_presets();
        else CHECK(digest_of_presets() == portable_presets);
        puts(CPU_LEVELS[level]);
    }
    for (size_t i = 0; i < FIXTURE_COUNT; i++) check_sharing(FIXTURES[i], bytes);
    check_any_bytes_round_trip(bytes);
    release(bytes);
}
