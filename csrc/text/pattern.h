/* A step's pattern: a plain string, or a regular expression that runs on PCRE2. */
#pragma once

#include "base/context.h"

typedef struct Pattern Pattern;
typedef struct PatternScratch PatternScratch; /* one a thread, for any pattern; NULL until used */

static inline bool step_has_regex(const pybpe_step *step) {
    return step->flags & (PYBPE_STEP_REGEX_TIKTOKEN | PYBPE_STEP_REGEX_TOKENIZERS);
}

/* Translates the step's dialect, or refuses by name. The step must outlive the pattern. */
bool pb_pattern_compile(Context *context, const pybpe_step *step, Pattern **pattern);
void pb_pattern_free(Context *context, Pattern *pattern);
void pb_pattern_scratch_free(Context *context, PatternScratch *scratch);

typedef enum {
    MAY_CROSS,
    MATCH_ENDS,     /* a match always ends there */
    NEITHER_MATCHES /* neither character is ever part of a match */
} PatternSeam;

/* What holds between two characters, whatever surrounds them. Unless it is MAY_CROSS, the text's
 * two parts have the matches that the whole has. */
PatternSeam pb_pattern_seam(const Pattern *pattern, uint32_t left, uint32_t right);

/* A search through one text, which may hold any bytes. Set the first three and zero the rest. A
 * scratch serves one search at a time. */
typedef struct {
    const Pattern *pattern;
    const uint8_t *text;
    size_t size;
    bool found;
    size_t start, end; /* of the latest match, which may be empty */
} PatternSearch;

/* Moves to the next match as the dialect's own library would, or clears `found`. */
bool pb_search_next(Context *context, PatternScratch **scratch, PatternSearch *search);
