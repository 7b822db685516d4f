/* The normalizers of a spec, applied in order. */
#pragma once

#include "base/cpu.h"
#include "text/pattern.h"
#include "text/view.h"

typedef struct NormalizeStep NormalizeStep;

typedef struct {
    NormalizeStep *steps;
    size_t count;
    CpuLevel level;
} Normalizer;

/* A character on its way to one of Unicode's normal forms. */
typedef struct {
    uint32_t code : 21, combining_class : 8;
    uint32_t sources : 3; /* how many characters of the text it uses up, for origins */
} FormPart;

/* One a thread; zeroed to start with. */
typedef struct {
    Draft drafts[2];
    ARRAY(FormPart) parts;
    PatternScratch *pattern;
} NormalizeScratch;

/* The spec must outlive the normalizer. */
bool pb_normalizer_compile(Context *context, const pybpe_spec *spec, CpuLevel level,
                           Normalizer *normalizer);
void pb_normalizer_free(Context *context, Normalizer *normalizer);
void pb_normalize_scratch_free(Context *context, NormalizeScratch *scratch);

/* Replaces `text` by its normal form, which lives until the scratch is used again. Text that needs
 * no change is not copied. Nothing is added or stripped at the ends that `cuts` names. */
bool pb_normalize(Context *context, const Normalizer *normalizer, NormalizeScratch *scratch,
                  TextView *text, unsigned cuts);

/* The most bytes that normalizing can make of each byte of a text. */
double pb_normalizer_growth(const Normalizer *normalizer);

/* Whether any text can be cut between these two characters and normalized part by part. If so,
 * they become the last character of the first part's normal form and the first of the second's
 * (unless that is stripped to nothing). */
bool pb_normalize_seam(const Normalizer *normalizer, uint32_t *left, uint32_t *right);

/* Where that leaves a space on the right, this may stand there instead, if more spaces follow. */
uint32_t pb_normalize_run_start(const Normalizer *normalizer);
