/* What bpe_tables.c and bpe_ranks.c share while compiling. */
#pragma once

#include "model/model.h"

/* Empties the pair table and makes room for the indexes below `merge_count`. */
bool pb_pairs_reset(Context *context, Model *model, size_t merge_count);
/* These two need pairs.merged filled in. */
void pb_pairs_add(Model *model, pybpe_merge pair, uint32_t index);
bool pb_pairs_note_order(Context *context, Model *model);

enum { TOKENS_AT_ONCE = 4 * LANE_COUNT };

/* Encodes the strings of the tokens `ids` with the merges tabled so far. */
typedef struct {
    uint32_t ids[TOKENS_AT_ONCE];
    size_t count;
    WordQuery queries[TOKENS_AT_ONCE];
    Tokens tokens;
} TokenSplits;

bool pb_encode_tokens(Context *context, const Model *model, ModelScratch *scratch,
                      TokenSplits *splits);

/* Lists the merges of a ranked spec. */
bool pb_derive_merges(Context *context, pybpe_spec *spec, Model *model, ModelScratch *scratch,
                      TokenSplits *splits);
