/* Which pairs of characters some token joins. Between any other two, a word can be cut without
 * changing its ids. Long words seldom recur, but their fragments do, and so can be cached.
 *
 * A pair may wrongly seem joined, which only loses a cut. */
#pragma once

#include "base/hash.h"
#include "text/utf8.h"
#include "text/words.h"

enum { JOIN_FILTER_BITS = 20, SPACE_MARK_ROW = 256 };
enum { APART, MAYBE_JOINED, JOINED };

typedef struct {
    uint8_t by_bytes[SPACE_MARK_ROW + 1][256];     /* by the bytes that meet, the later first */
    uint64_t filter[(1 << JOIN_FILTER_BITS) / 64]; /* settles MAYBE_JOINED */
} Joins;

/* With only the bytes of a character joined. NULL on failure. pb_free_table frees it. */
Joins *pb_joins_new(Context *context);

/* Notes that the end of `left` is joined to the start of `right`. Either may be part of a
 * character. */
void pb_joins_add(Joins *joins, pybpe_bytes left, pybpe_bytes right);

/* Notes that each character of a token is joined to the next. */
void pb_joins_add_inside(Joins *joins, pybpe_bytes token);

/* Notes that a byte may be joined to any other. */
void pb_joins_add_byte(Joins *joins, uint8_t byte);

/* Whether an ASCII character is joined to none but itself. */
bool pb_joins_keep_apart(const Joins *joins, uint8_t byte);

bool pb_joins_can_cut(const Joins *joins, TextView text, size_t at);

/* Writes most of the places inside text[start .. end) where it may be cut. Returns how many. */
size_t pb_joins_find_cuts(const Joins *joins, TextView text, size_t start, size_t end,
                          uint32_t *cuts);
