/* The tokens by string, and which of them a model may produce. */
#pragma once

#include "base/hash.h"
#include "spec/spec.h"

typedef struct {
    const pybpe_spec *spec;
    uint32_t *slots; /* an id, under some bits of its hash */
    size_t mask;
    HashSeed seed;
    bool *usable;               /* by id: neither hidden nor special */
    uint32_t unknown;           /* or PYBPE_NO_ID */
    uint32_t fallback_ids[256]; /* of <0x00> to <0xFF>; PYBPE_NO_ID without byte fallback */
    bool falls_back_always;     /* all 256 are there */
} Vocabulary;

bool pb_vocabulary_compile(Context *context, const pybpe_spec *spec, Vocabulary *vocabulary);
void pb_vocabulary_free(Context *context, Vocabulary *vocabulary);

/* Any token with this string, a usable one if there is one; or PYBPE_NO_ID. */
uint32_t pb_vocabulary_find(const Vocabulary *vocabulary, const void *token, size_t size);

static inline uint32_t vocabulary_find_usable(const Vocabulary *vocabulary, const void *token,
                                              size_t size) {
    uint32_t id = pb_vocabulary_find(vocabulary, token, size);
    return id != PYBPE_NO_ID && vocabulary->usable[id] ? id : PYBPE_NO_ID;
}

static inline bool vocabulary_can_fall_back(const Vocabulary *vocabulary, const uint8_t *bytes,
                                            size_t size) {
    for (size_t at = 0; at < size && !vocabulary->falls_back_always; at++)
        if (vocabulary->fallback_ids[bytes[at]] == PYBPE_NO_ID) return false;
    return true;
}
