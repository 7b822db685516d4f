/* All distinct words end to end, as a linked list of symbols in one array of cells. A symbol stands
 * in its first cell and its last, so its span is the link to its neighbours on either side:
 *
 *   | l o w e r |   after e + r and l + o, then lo + w:   | low . low er er |                    */
#pragma once

#include "train/lexicon.h"
#include "train/word_counts.h"

/* A cell holds a symbol in its low bits and, above them, its word's count or HEAVY. */
enum {
    SYMBOL_BITS = 21,
    SYMBOL_MASK = (1 << SYMBOL_BITS) - 1,
    HEAVY = (1 << (32 - SYMBOL_BITS)) - 1,
    GAP = 0 /* the symbol between words, and of a character outside the alphabet; never merged */
};
_Static_assert(PYBPE_MAX_TOKENS < SYMBOL_MASK, "a cell must have room for any token");

/* Symbols are tokens, numbered in the order that breaks ties. */
typedef struct {
    uint32_t id;
    uint32_t span;   /* in cells */
    uint32_t length; /* in bytes or characters */
} SymbolInfo;

typedef struct {
    U32Array cells;
    ARRAY(SymbolInfo) symbols;
    U32Array word_starts;  /* and, last, where a further word would start */
    U32Array heavy_starts; /* of the few words whose count does not fit in a cell */
    U64Array heavy_counts;
    uint64_t total; /* of all symbols in the corpus, as it now stands */
} Sequence;

static inline uint32_t symbol_at(const Sequence *sequence, size_t position) {
    return sequence->cells.items[position] & SYMBOL_MASK;
}

uint64_t pb_heavy_count(const Sequence *sequence, uint32_t position);

/* The count of the word in which a symbol starts at `position`. */
static inline uint64_t weight_at(const Sequence *sequence, uint32_t position) {
    uint32_t weight = sequence->cells.items[position] >> SYMBOL_BITS;
    return LIKELY(weight != HEAVY) ? weight : pb_heavy_count(sequence, position);
}

/* Segments `words` into the vocabulary's tokens. Free the sequence even after a failure. */
bool pb_sequence_fill(Context *context, Sequence *sequence, const Lexicon *lexicon,
                      const pybpe_word_counts *words, size_t thread_count);
void pb_sequence_free(Context *context, Sequence *sequence);
