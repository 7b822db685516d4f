/* What a model makes of a word. */
#pragma once

#include "text/view.h"

typedef struct {
    U32Array ids;
    bool wants_places;
    ARRAY(Origin) places; /* if wanted: for each id, its bytes in the word */
} Tokens;

static inline void tokens_clear(Tokens *tokens) { tokens->ids.count = tokens->places.count = 0; }

static inline void tokens_free(Context *context, Tokens *tokens) {
    RELEASE(context, tokens->ids);
    RELEASE(context, tokens->places);
}

static inline bool tokens_push(Context *context, Tokens *tokens, uint32_t id, size_t start,
                               size_t end) {
    return PUSH(context, tokens->ids, id) &&
           (!tokens->wants_places ||
            PUSH(context, tokens->places, (Origin){(uint32_t)start, (uint32_t)end}));
}

static inline bool tokens_push_unknown(Context *context, Tokens *tokens, uint32_t unknown,
                                       size_t start, size_t end) {
    if (unknown != PYBPE_NO_ID) return tokens_push(context, tokens, unknown, start, end);
    return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                   "the vocabulary has no token for some of this text, and no unknown token");
}

/* One of many words that are encoded together, and where its ids are in the shared list. */
typedef struct {
    const uint8_t *bytes;
    uint32_t size;
    uint32_t first, count;
} WordQuery;

/* As a count: the word's ids depend on the text before it, so they must not be remembered. */
#define NOT_CACHEABLE UINT32_MAX
