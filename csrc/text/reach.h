/* How far a regular expression can see: for each symbol, those that an attempt to match may look at
 * next. Between any other two, every attempt fails or ends as it would at the end of the text. */
#pragma once

#include "base/bits.h"
#include "text/character_set.h"

typedef struct {
    uint64_t bits[SYMBOL_LIMIT / 64];
} SymbolSet;

typedef struct {
    SymbolSet next[SYMBOL_LIMIT];
    SymbolSet used;    /* all that it can match or look ahead at */
    bool forbids_cuts; /* it looks behind or can match nothing, so that no cut is safe */
} Reach;

static inline void symbols_add_all(SymbolSet *set, SymbolSet more) {
    for (size_t i = 0; i < COUNT_OF(set->bits); i++) set->bits[i] |= more.bits[i];
}

static inline void reach_join(Reach *reach, SymbolSet before, SymbolSet after) {
    for (size_t symbol = 0; symbol < SYMBOL_LIMIT; symbol++)
        if (bits_have(before.bits, symbol)) symbols_add_all(&reach->next[symbol], after);
}
