/* What the C tests and the fuzz targets share. */
#pragma once

#include <pybpe.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <direct.h>
#define mkdir(path, mode) _mkdir(path)
#define setenv(name, value, overwrite) _putenv_s(name, value)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* Any test may pass this to a call. A failed check prints it, and the `subject` at hand. */
extern _Thread_local pybpe_error error;
extern const char *subject;

_Noreturn void fail(const char *file, int line, const char *condition);

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == PYBPE_OK)
#define FAILS(call, expected, words)                                                               \
    (error = (pybpe_error){0},                                                                     \
     CHECK((call) == (expected) && error.status == (expected) && strstr(error.message, words)))

/* The files of tests/fixtures. Without PCRE2 the last, which needs it, is left out. */
extern const char *const FIXTURES[];
extern const size_t FIXTURE_COUNT;
extern const char *const CPU_LEVELS[4];

/* A block of exactly this size, so that a sanitizer sees any access past its end. */
void *allocate(size_t size);
void *copy_of(const void *data, size_t size);
void release(pybpe_bytes bytes);

pybpe_bytes read_fixture(const char *name, const char *suffix);
pybpe_tokenizer *load_fixture(const char *name);
pybpe_bytes saved_bytes(const pybpe_tokenizer *tokenizer);
/* Gives a changed .pybpe file the size and checksum that it would need to be read. */
void repair_header(char *file, size_t size);

/* Applies to tokenizers made from now on. NULL is the best level. */
void choose_cpu_level(const char *level);

/* Words, numbers, spaces, other scripts and special tokens, and on request stray bytes. */
pybpe_bytes random_text(uint64_t seed, size_t size, bool stray_bytes);

static inline pybpe_text text_of(pybpe_bytes bytes) {
    return (pybpe_text){.data = bytes.data, .length = bytes.size};
}

static inline bool same_bytes(pybpe_bytes a, pybpe_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline size_t id_count(const pybpe_batch *batch) { return batch->bounds[batch->row_count]; }

uint64_t digest_of_bytes(uint64_t digest, const void *data, size_t size);
uint64_t digest_of_batch(const pybpe_batch *batch);

/* Encodes on a new encoder, and checks that ids, offsets and their number are in range. */
pybpe_batch *encoded(const pybpe_tokenizer *tokenizer, const pybpe_text *texts, size_t count,
                     pybpe_encode_options options);
/* Decodes into a buffer of exactly the size needed, and checks that a stream gives the same. */
pybpe_bytes decoded(const pybpe_tokenizer *tokenizer, const uint32_t *ids, size_t count,
                    uint32_t flags);
