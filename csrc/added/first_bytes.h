/* Skipping the text in which no token of a set can start. */
#pragma once

#include "base/vector.h"
#include "text/view.h"

enum { FEW_FIRST_BYTES = 8 };

typedef struct {
    uint8_t vectors[FEW_FIRST_BYTES][sizeof(Vector)]; /* each is filled with one of the bytes */
    size_t count;                                     /* may be more than it holds */
} FirstBytes;

/* Each byte may be added only once. */
static inline void first_bytes_add(FirstBytes *set, uint8_t byte) {
    if (set->count < FEW_FIRST_BYTES) memset(set->vectors[set->count], byte, sizeof(Vector));
    set->count++;
}

/* The next place from `at` on that has one of the bytes, or an earlier one, or the text's size. */
static inline size_t first_bytes_next(const FirstBytes *set, TextView text, size_t at) {
    if (set->count == 1) {
        const uint8_t *found = memchr(text.bytes + at, set->vectors[0][0], text.size - at);
        return found ? (size_t)(found - text.bytes) : text.size;
    }
    if (set->count > FEW_FIRST_BYTES) return at;
    for (; at + 2 * sizeof(Vector) <= text.size; at += 2 * sizeof(Vector)) {
        Vector low = vector_load(text.bytes + at), in_low = {0};
        Vector high = vector_load(text.bytes + at + sizeof low), in_high = {0};
        for (size_t i = 0; i < set->count; i++) {
            in_low |= (Vector)(low == vector_load(set->vectors[i]));
            in_high |= (Vector)(high == vector_load(set->vectors[i]));
        }
        uint64_t found = vector_mask(in_low) | vector_mask(in_high) << sizeof low;
        if (found) return at + (size_t)__builtin_ctzll(found);
    }
    return at;
}
