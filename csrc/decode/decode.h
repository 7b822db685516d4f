/* Ids to text. The spec's decoder steps are applied to each token once, for all calls. */
#pragma once

#include "spec/spec.h"

typedef struct DecodeTable DecodeTable;

/* `rewritten` lists the added tokens that normalization changed: they decode from that string.
 * The spec must outlive the table; the list need not. */
bool pb_decode_table_compile(Context *context, const pybpe_spec *spec,
                             const pybpe_added_token *rewritten, size_t rewritten_count,
                             DecodeTable **table);
void pb_decode_table_free(Context *context, DecodeTable *table);
