/* A tokenizer without tokens for each kind of training. */
#pragma once

#include "support.h"

static const pybpe_step AT_SPACES = {.kind = PYBPE_SPLIT_WHITESPACE};
static const pybpe_step METASPACE = {.kind = PYBPE_SPLIT_METASPACE,
                                     .flags = PYBPE_STEP_LEFT | PYBPE_STEP_MERGED_WITH_NEXT,
                                     .text = {"▁", 3}};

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
    subject = PIPELINES[index].name;
    pybpe_tokenizer *pipeline;
    OK(pybpe_tokenizer_new(&spec, NULL, &pipeline, &error));
    return pipeline;
}
