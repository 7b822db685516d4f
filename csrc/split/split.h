/* The splitters of a spec, applied in order: each one splits the words of the one before. */
#pragma once

#include "split/scan.h"
#include "text/pattern.h"

typedef struct {
    const pybpe_step *spec;
    ScanRules rules;  /* if a scanner can do the step */
    Pattern *pattern; /* if it needs a search */
} SplitStep;

/* The UTF-8 of each byte's character in GPT-2's alphabet: one byte or two. */
typedef struct {
    uint8_t letters[256][2];
} ByteAlphabet;

typedef struct {
    Scanner *for_short_text, *for_long_text;
} Scanners;

typedef struct {
    SplitStep *steps;
    size_t count;
    size_t seam_step; /* the step whose cuts make seams; `count` if there is none */
    Scanners scanners;
    ScanTables tables;
    ByteAlphabet alphabet;
    bool rewrites;            /* some step changes the text */
    bool needs_first_origins; /* to know which word starts the text */
} Splitter;

/* One a thread; zeroed to start with. */
typedef struct {
    Spans spans[2];
    Draft drafts[2];
    U64Array masks;
    PatternScratch *pattern;
} SplitScratch;

/* What comes before the text that is split. */
typedef enum { AFTER_NOTHING, AFTER_WORD, AFTER_SEAM } TextStart;

bool pb_splitter_compile(Context *context, const pybpe_spec *spec, CpuLevel level,
                         Splitter *splitter);
void pb_splitter_free(Context *context, Splitter *splitter);
void pb_split_scratch_free(Context *context, SplitScratch *scratch);

/* The most bytes of words that there can be for each byte of text. */
double pb_splitter_growth(const Splitter *splitter);

/* Splits each of `words`, and replaces them by the result, which lives until the scratch is used
 * again. */
bool pb_split(Context *context, const Splitter *splitter, SplitScratch *scratch, TextStart position,
              Words *words);

/* Positions in a text that is split are 32-bit numbers. */
static inline bool check_split_size(Context *context, size_t size) {
    return size <= INT32_MAX ||
           pb_fail(context, PYBPE_LIMIT_EXCEEDED, "a part of the text with no seam is over 2 GiB");
}

typedef enum {
    SEAM_NO,
    SEAM_BETWEEN_WORDS,
    SEAM_INSIDE_WORD /* the splitters do not mind; the model, which sees `left` and `right`, may */
} SeamKind;

/* A splitter's seams are all of one kind, so that words can be counted across them. */
static inline bool seams_lie_inside_words(const Splitter *splitter) {
    return splitter->seam_step == splitter->count;
}

/* Whether any text can be cut between two characters and split part by part. */
SeamKind pb_split_seam(const Splitter *splitter, uint32_t *left, uint32_t *right);

/* The steps that no scanner does (delimit.c, rewrite.c). They append to `spans`. */
bool pb_delimit(Context *context, const SplitStep *step, PatternScratch **scratch,
                const Words *words, Spans *spans);
bool pb_rewrite(Context *context, const pybpe_step *step, const Words *words, TextStart position,
                Draft *draft, Spans *spans);
bool pb_rewrite_in_alphabet(Context *context, const ByteAlphabet *alphabet, const Words *words,
                            Draft *draft, Spans *spans);
