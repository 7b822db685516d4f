/* A spec that the library owns and has checked, and its form as a .pybpe file. */
#pragma once

#include "base/array.h"

/* Loops may read this many bytes past the end of an owned spec's token_bytes. */
enum { TOKEN_BYTES_PADDING = 32 };

enum {
    MAX_STEPS = 64, /* in each list */
    MAX_TEMPLATE_ITEMS = 256,
    MAX_FILE_BYTES = 1 << 30,
    FILE_HEADER_BYTES = 32
};

typedef struct {
    pybpe_spec spec; /* token_flags is never NULL, and no string's data is NULL */
    uint8_t *file;   /* the spec as a file, into which its arrays and strings point */
    void *records;   /* its added tokens and steps */
} OwnedSpec;

/* Both check all that needs no look-up table: pointers, sizes, limits, ids, kinds and flags. */
bool pb_spec_copy(Context *context, const pybpe_spec *spec, OwnedSpec *owned);
bool pb_spec_read(Context *context, const uint8_t *file, size_t size, OwnedSpec *owned);
/* As pb_spec_read without the copy. Takes over `file`, even if it fails; the block must have room
 * for TOKEN_BYTES_PADDING bytes more. */
bool pb_spec_adopt(Context *context, uint8_t *file, size_t size, OwnedSpec *owned);
void pb_spec_free(Context *context, OwnedSpec *owned);

/* Checks a file of `size` bytes by its first FILE_HEADER_BYTES (or all, if it has fewer). */
bool pb_spec_check_header(Context *context, const uint8_t *start, size_t size);

/* Returns the file's size, and writes it if it fits. */
size_t pb_spec_write(const pybpe_spec *spec, uint8_t *file, size_t capacity);

static inline pybpe_bytes spec_token(const pybpe_spec *spec, size_t id) {
    const uint32_t *bounds = spec->token_bounds + id;
    return (pybpe_bytes){spec->token_bytes + bounds[0], bounds[1] - bounds[0]};
}

static inline size_t spec_max_word_chars(const pybpe_spec *spec) {
    return spec->max_word_chars ? spec->max_word_chars : 100;
}

static inline bool bytes_equal(pybpe_bytes a, pybpe_bytes b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline bool bytes_start_with(pybpe_bytes whole, pybpe_bytes start) {
    return whole.size >= start.size && memcmp(whole.data, start.data, start.size) == 0;
}

/* The byte that a token such as <0x0A> stands for, or -1. */
int pb_fallback_byte(pybpe_bytes token);
