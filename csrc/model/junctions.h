/* Which pairs of characters some token joins. Between any other two, a word can be cut without
 * changing its ids. Long words seldom recur, but their fragments do, and so can be cached.
 *
 * A pair may wrongly seem joined, which only loses a cut. */
#pragma once

#include "base/hash.h"
#include "text/utf8.h"
#include "text/words.h"

enum { JUNCTION_FILTER_BITS = 20 };
enum { APART, MAYBE_JOINED, JOINED };

typedef struct {
    uint8_t by_bytes[256][256];                      /* by the two bytes that meet */
    uint8_t filter[(1 << JUNCTION_FILTER_BITS) / 8]; /* settles MAYBE_JOINED */
} Junctions;

/* Notes that the end of `left` is joined to the start of `right`. Either may be part of a
 * character. */
void pb_junctions_add(Junctions *junctions, pybpe_bytes left, pybpe_bytes right);

/* Whether text may be cut before `at`, where 0 < at < size. */
bool pb_junctions_allow_cut(const Junctions *junctions, const uint8_t *text, size_t size,
                            size_t at);

/* Writes the places inside a word where it may be cut, plus `base`. Returns how many. */
size_t pb_junctions_find_cuts(const Junctions *junctions, const uint8_t *word, size_t size,
                              uint32_t base, uint32_t *cuts);
