/* Byte-level BPE spends most of its merges on non-Latin text in putting characters back together.
 * A character can start out whole if nothing can touch it before its own last merge is due: no
 * neighbour takes part of it sooner, and no merge that uses it comes sooner. */
#pragma once

#include "model/pairs.h"
#include "spec/spec.h"

enum { FOLDED_CHARACTERS = 0x10000 };

typedef struct {
    struct {
        uint32_t id, whole_at; /* the index of its latest merge; UINT32_MAX if it never folds */
    } characters[FOLDED_CHARACTERS];
    /* By the two bytes that meet: the first merge that joins part of a character to a neighbour. */
    uint32_t first_partial_merge[256][256];
} Folding;

/* The table must have byte_pairs, and no ties. */
void pb_folding_compile(const pybpe_spec *spec, const PairTable *table, const uint32_t *byte_ids,
                        Folding *folding);

/* Writes a word's first symbols, up to one a byte, and returns how many. Without `folding`, they
 * are just its bytes. */
size_t pb_fold(const Folding *folding, const uint32_t *byte_ids, const uint8_t *word, size_t size,
               uint32_t *symbols);
