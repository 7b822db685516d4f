/* A compiled spec. */
#pragma once

#include "decode/decode.h"
#include "normalize/normalize.h"

struct pybpe_tokenizer {
    pybpe_allocator allocator;
    OwnedSpec owned;
    Normalizer normalizer;
    DecodeTable *decode_table;
};

/* Compiles `owned`, which it takes over even if it fails. */
bool pb_tokenizer_compile(Context *context, OwnedSpec *owned, pybpe_tokenizer **tokenizer);
