#include "model/vocabulary.h"

enum { ID_BITS = 21, ID_MASK = (1 << ID_BITS) - 1, PREFETCH_DISTANCE = 16 };
_Static_assert(PYBPE_MAX_TOKENS < ID_MASK, "an empty slot must not look like an id");

#define EMPTY UINT32_MAX

static uint32_t tag_of(uint64_t hash) { return (uint32_t)(hash >> 32) & ~(uint32_t)ID_MASK; }

static inline uint32_t *slot_for(const Vocabulary *vocabulary, pybpe_bytes token, uint64_t hash) {
    for (size_t at = hash;; at++) {
        uint32_t *slot = &vocabulary->slots[at & vocabulary->mask], id = *slot ^ tag_of(hash);
        if (*slot == EMPTY ||
            (id < ID_MASK && bytes_equal(spec_token(vocabulary->spec, id), token)))
            return slot;
    }
}

uint32_t pb_vocabulary_find(const Vocabulary *vocabulary, const void *token, size_t size) {
    uint64_t hash = hash_bytes(vocabulary->seed, token, size);
    uint32_t slot = *slot_for(vocabulary, (pybpe_bytes){token, size}, hash);
    return slot == EMPTY ? PYBPE_NO_ID : slot & ID_MASK;
}

/* Unigram files do repeat strings, and there the last one counts. */
static bool insert(Context *context, Vocabulary *vocabulary, uint32_t id, uint64_t hash) {
    const pybpe_spec *spec = vocabulary->spec;
    if (spec->token_flags[id] & PYBPE_TOKEN_ABSENT) return true;
    uint32_t *slot = slot_for(vocabulary, spec_token(spec, id), hash), earlier = *slot & ID_MASK;
    if (*slot != EMPTY && vocabulary->usable[earlier]) {
        if (!vocabulary->usable[id]) return true;
        if (spec->model != PYBPE_MODEL_UNIGRAM)
            return pb_fail(context, PYBPE_INVALID_DATA, "tokens %u and %u have the same bytes",
                           (unsigned)earlier, (unsigned)id);
    }
    *slot = tag_of(hash) | id;
    return true;
}

static void note_roles(Vocabulary *vocabulary) {
    const pybpe_spec *spec = vocabulary->spec;
    vocabulary->unknown = PYBPE_NO_ID;
    memset(vocabulary->fallback_ids, 0xFF, sizeof vocabulary->fallback_ids);
    for (uint32_t id = 0; id < spec->token_count; id++) {
        unsigned flags = spec->token_flags[id];
        vocabulary->usable[id] = !(flags & (PYBPE_TOKEN_HIDDEN | PYBPE_TOKEN_ABSENT));
        if (flags & PYBPE_TOKEN_UNKNOWN) vocabulary->unknown = id;
        if (flags & PYBPE_TOKEN_BYTE && spec->flags & PYBPE_BYTE_FALLBACK) {
            int byte = pb_fallback_byte(spec_token(spec, id));
            if (byte >= 0) vocabulary->fallback_ids[byte] = id;
        }
    }
    vocabulary->falls_back_always = true;
    for (size_t byte = 0; byte < 256; byte++)
        vocabulary->falls_back_always &= vocabulary->fallback_ids[byte] != PYBPE_NO_ID;

    /* A single byte stays usable even if it is special: that byte has no other token. */
    for (size_t i = 0; i < spec->added_count; i++) {
        const pybpe_added_token *added = &spec->added[i];
        bool is_byte = spec->flags & PYBPE_BYTE_LEVEL && spec_token(spec, added->id).size == 1;
        if (added->flags & PYBPE_ADDED_SPECIAL && !is_byte) vocabulary->usable[added->id] = false;
    }
}

bool pb_vocabulary_compile(Context *context, const pybpe_spec *spec, Vocabulary *vocabulary) {
    size_t count = spec->token_count, slot_count = power_of_two_at_least(2 * count + 2);
    *vocabulary = (Vocabulary){.spec = spec, .mask = slot_count - 1, .seed = pb_hash_seed()};
    TRY(vocabulary->usable = pb_allocate(context, count, sizeof(bool)));
    TRY(vocabulary->slots = pb_allocate_table(context, slot_count, sizeof(uint32_t), 0xFF));
    note_roles(vocabulary);

    uint64_t hashes[PREFETCH_DISTANCE];
    for (uint32_t id = 0; id < count + PREFETCH_DISTANCE; id++) {
        uint64_t *hash = &hashes[id % PREFETCH_DISTANCE];
        if (id >= PREFETCH_DISTANCE)
            TRY(insert(context, vocabulary, id - PREFETCH_DISTANCE, *hash));
        if (id >= count) continue;
        pybpe_bytes token = spec_token(spec, id);
        *hash = hash_bytes(vocabulary->seed, token.data, token.size);
        __builtin_prefetch(&vocabulary->slots[*hash & vocabulary->mask]);
    }
    return true;
}

void pb_vocabulary_free(Context *context, Vocabulary *vocabulary) {
    pb_free(context, vocabulary->usable);
    pb_free_table(context, vocabulary->slots);
}
