/* The distinct words of a corpus, and how often each came. */
#pragma once

#include "base/array.h"

/* Loops may read this many bytes past the last word of a trainer's pybpe_word_counts. */
enum { WORD_BYTES_PADDING = 32 };

static inline pybpe_bytes word_at(const pybpe_word_counts *words, size_t index) {
    const uint32_t *bounds = words->bounds + index;
    return (pybpe_bytes){words->bytes + bounds[0], bounds[1] - bounds[0]};
}
