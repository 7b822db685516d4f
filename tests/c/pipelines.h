/* A tokenizer to start from for each kind of training, with no token but the unknown one. */
#pragma once

#include "support.h"

static const pybpe_step AT_SPACES = {.kind = PYBPE_SPLIT_WHITESPACE};
static const pybpe_step METASPACE = {.kind = PYBPE_SPLIT_METASPACE,
                                     .flags = PYBPE_STEP_LEFT | PYBPE_STEP_MERGED_WITH_NEXT,
                                     .text = {"▁", 3}};

static const uint32_t UNKNOWN_BOUNDS[] = {0, 5};
static const uint16_t UNKNOWN_FLAGS = PYBPE_TOKEN_UNKNOWN;
static const double UNKNOWN_SCORE = 0;

static const struct {
    const char *name;
    pybpe_spec spec;
} PIPELINES[] = {
    {"bytes", {.flags = PYBPE_BYTE_LEVEL, .splitters = &METASPACE}},
    {"bytes, unsplit", {.flags = PYBPE_BYTE_LEVEL}},
    {"characters", {.flags = PYBPE_BYTE_FALLBACK, .splitters = &METASPACE}},
    {"suffix", {.suffix = {"</w>", 4}, .splitters = &AT_SPACES}},
    {"end of word",
     {.flags = PYBPE_END_OF_WORD_SYMBOL, .suffix = {"_", 1}, .splitters = &AT_SPACES}},
    {"characters only", {.flags = PYBPE_CHARACTERS_ONLY}},
    {"wordpiece", {.model = PYBPE_MODEL_WORDPIECE, .prefix = {"##", 2}, .splitters = &AT_SPACES}},
    {"unigram", {.model = PYBPE_MODEL_UNIGRAM, .splitters = &METASPACE}},
};

static inline pybpe_tokenizer *new_pipeline(size_t index) {
    pybpe_spec spec = PIPELINES[index].spec;
    spec.struct_size = sizeof spec;
    spec.splitter_count = spec.splitters != NULL;
    if (!(spec.flags & PYBPE_BYTE_LEVEL)) {
        spec.token_count = 1;
        spec.token_bytes = "<unk>";
        spec.token_bounds = UNKNOWN_BOUNDS;
        spec.token_flags = &UNKNOWN_FLAGS;
        spec.scores = spec.model == PYBPE_MODEL_UNIGRAM ? &UNKNOWN_SCORE : NULL;
    }
    subject = PIPELINES[index].name;
    pybpe_tokenizer *pipeline;
    OK(pybpe_tokenizer_new(&spec, NULL, &pipeline, &error));
    return pipeline;
}
