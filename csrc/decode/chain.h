/* The spec's decoder steps, sorted into rules that see one token and filters that see the text. */
#pragma once

#include "decode/filter.h"

/* A token's place among those decoded: neither, one or both. */
enum { PLACE_MIDDLE = 0, PLACE_FIRST = 1 << 0, PLACE_LAST = 1 << 1 };

enum { MAX_FILTERS = 16 };

typedef struct {
    pybpe_step rules[MAX_STEPS + 1];
    size_t rule_count;
    Filter filters[MAX_FILTERS];
    size_t filter_count;
    bool first_differs, last_differs; /* whether a token's string depends on these places */
    bool has_byte_tokens;
    bool can_multiply;               /* some step can make a token several times as long */
    const pybpe_step *sentencepiece; /* NULL unless that is one of the steps */
} Chain;

/* Refuses, by name, a step that cannot follow the ones before it. */
bool pb_chain_compile(Context *context, const pybpe_spec *spec, Chain *chain);

typedef struct {
    ByteArray drafts[2];
} ChainScratch;

/* Applies the rules to `*token`, which may then point into `scratch`. */
bool pb_chain_apply(Context *context, const Chain *chain, ChainScratch *scratch,
                    uint32_t token_flags, unsigned place, pybpe_bytes *token);
void pb_chain_scratch_free(Context *context, ChainScratch *scratch);

/* What WordPiece's CLEAN replaces, in order. Each pattern starts with a space. */
enum { CLEANUP_COUNT = 11 };
extern const Filter pb_cleanups[CLEANUP_COUNT];
