/* What each id decodes to. */
#pragma once

#include <stdatomic.h>

#include "decode/chain.h"
#include "decode/decode.h"

/* A string for each id, laid out and padded as the spec's tokens, and often those very arrays. */
typedef struct {
    const uint8_t *bytes;
    const uint32_t *bounds;
    ByteArray own_bytes;
    U32Array own_bounds;
} TokenStrings;

struct DecodeTable {
    size_t token_count;
    const uint16_t *token_flags;
    bool *is_special;
    bool drops_dummies;  /* whether any token has PYBPE_TOKEN_BEFORE_DUMMY */
    TokenStrings source; /* what the rules start from */
    Chain chain;
    _Atomic(TokenStrings *) middle; /* NULL until pb_middle_strings is first asked */
};

/* What the rules make of each token at PLACE_MIDDLE; empty if it is absent or silent. A program
 * that only encodes never needs these, so the first call lists them. NULL on failure. */
const TokenStrings *pb_middle_strings(Context *context, DecodeTable *table);

static inline pybpe_bytes string_of(const TokenStrings *strings, size_t id) {
    const uint32_t *bounds = strings->bounds + id;
    return (pybpe_bytes){(const char *)strings->bytes + bounds[0], bounds[1] - bounds[0]};
}

static inline bool table_has(const DecodeTable *table, uint32_t id) {
    return id < table->token_count && !(table->token_flags[id] & PYBPE_TOKEN_ABSENT);
}
