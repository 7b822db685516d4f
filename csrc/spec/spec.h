/* A spec that the library owns and has checked, and its form as a .pybpe file. */
#pragma once

#include "base/array.h"

/* Loops may read this many bytes past the end of an owned spec's token_bytes. */
enum { TOKEN_BYTES_PADDING = 32 };

typedef struct {
    pybpe_spec spec; /* token_flags is never NULL, and no string's data is NULL */
    void *storage;
} OwnedSpec;

/* Both check all that needs no look-up table: pointers, sizes, limits, ids, kinds and flags. */
bool pb_spec_copy(Context *context, const pybpe_spec *spec, OwnedSpec *owned);
bool pb_spec_read(Context *context, const uint8_t *file, size_t size, OwnedSpec *owned);
void pb_spec_free(Context *context, OwnedSpec *owned);

/* Returns the file's size, and writes it if it fits. */
size_t pb_spec_write(const pybpe_spec *spec, uint8_t *file, size_t capacity);

static inline pybpe_bytes spec_token(const pybpe_spec *spec, size_t id) {
    const uint32_t *bounds = spec->token_bounds + id;
    return (pybpe_bytes){spec->token_bytes + bounds[0], bounds[1] - bounds[0]};
}

static inline bool bytes_equal(pybpe_bytes a, pybpe_bytes b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline bool bytes_start_with(pybpe_bytes whole, pybpe_bytes start) {
    return whole.size >= start.size && memcmp(whole.data, start.data, start.size) == 0;
}

/* The byte that a token such as <0x0A> stands for, or -1. */
int pb_fallback_byte(pybpe_bytes token);
