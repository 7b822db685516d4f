/* Finds the substrings of the training text that are worth trying as pieces. */
#pragma once

#include "train/unigram_lattice.h"

typedef struct {
    uint32_t position;
    union {
        float count;    /* of its run, during the search */
        uint32_t piece; /* free for the caller afterwards */
    };
} Suffix;

/* The first `length` symbols of suffixes[first .. first + size), and of no other suffix. */
typedef struct {
    uint32_t first, size, length;
    float count;
} Substring;

/* Suffixes that start alike are neighbours, and a substring comes before those that it starts. */
typedef struct {
    ARRAY(Suffix) suffixes;
    ARRAY(Substring) found;
} Substrings;

/* Finds each substring of two or more symbols that comes twice, unless it always comes as part of
 * one longer substring. Up to the length `all_up_to`, it finds every substring. The caller releases
 * both arrays, even after a failure. */
bool pb_find_substrings(Context *context, const Lattice *lattice, size_t all_up_to,
                        Substrings *substrings);
