/* A compiled spec. */
#pragma once

#include "added/markers.h"
#include "decode/decode.h"
#include "model/model.h"
#include "normalize/normalize.h"
#include "split/split.h"
#include "text/transcode.h"

struct pybpe_tokenizer {
    pybpe_allocator allocator;
    OwnedSpec owned;
    Transcoder transcoder;
    AddedTokens raw_added;
    Normalizer normalizer;
    AddedTokens normalized_added;
    Markers markers;
    Splitter splitter;
    Model model;
    DecodeTable *decode_table;
};

/* Compiles `owned`, which it takes over even if it fails. */
bool pb_tokenizer_compile(Context *context, OwnedSpec *owned, pybpe_tokenizer **tokenizer);

/* False if each part of a text needs the score of those before it. */
static inline bool parts_are_independent(const pybpe_tokenizer *tokenizer) {
    return !tokenizer->model.unigram.carries_score;
}
