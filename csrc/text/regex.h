/* A regular expression on PCRE2, for pattern.c. Without PYBPE_WITH_PCRE2, none compiles. */
#pragma once

#include "text/pattern.h"

typedef struct Regex Regex;

bool pb_regex_compile(Context *context, const pybpe_step *step, Regex **regex);
void pb_regex_free(Context *context, Regex *regex);
PatternSeam pb_regex_seam(const Regex *regex, uint32_t left, uint32_t right);
bool pb_regex_next(Context *context, const Regex *regex, PatternScratch **scratch,
                   PatternSearch *search);
