/* Sets of characters, and the alphabet that is just large enough to tell some sets apart. */
#pragma once

#include "base/array.h"
#include "text/utf8.h"

/* Ascending bounds: the members run from the first to before the second, and so on. */
typedef U32Array CharacterSet;

/* Truth tables: bit 2a + b says whether a character is in the result. */
typedef enum {
    SET_UNION = 0xE,
    SET_INTERSECTION = 0x8,
    SET_DIFFERENCE = 0x4,
    SET_SYMMETRIC_DIFFERENCE = 0x6
} SetOperation;

bool pb_set_has(const CharacterSet *set, uint32_t code);
bool pb_set_combine(Context *context, CharacterSet *set, SetOperation operation,
                    const uint32_t *bounds, size_t count);
bool pb_set_add_other_cases(Context *context, CharacterSet *set);

static inline bool set_add(Context *context, CharacterSet *set, uint32_t first, uint32_t last) {
    return pb_set_combine(context, set, SET_UNION, (uint32_t[]){first, last + 1}, 2);
}

/* Stray bytes are members of complements, and of no other set. */
static inline bool set_invert(Context *context, CharacterSet *set) {
    return pb_set_combine(context, set, SET_SYMMETRIC_DIFFERENCE, (uint32_t[]){0, CHARACTER_LIMIT},
                          2);
}

enum { ASCII_END = 128, SYMBOL_LIMIT = 256 };

static inline bool set_is_ascii(const CharacterSet *set) {
    return set->count == 0 || set->items[set->count - 1] <= ASCII_END;
}

typedef struct {
    uint32_t start;
    uint8_t symbol;
} SymbolRun;

/* One byte for every character. ASCII stands for itself, and other characters share a symbol unless
 * some set has one without the other. Zeroed to start with. */
typedef struct {
    ARRAY(SymbolRun) runs; /* from ASCII_END on */
    size_t wide_count;     /* of the symbols from ASCII_END on */
    uint32_t examples[SYMBOL_LIMIT - ASCII_END];
    uint16_t *blocks; /* with `symbols`, the look-up table */
    ByteArray symbols;
} SymbolMap;

bool pb_symbols_tell_apart(Context *context, SymbolMap *map, const CharacterSet *set);
/* After the last set, makes the table. */
bool pb_symbols_finish(Context *context, SymbolMap *map);
void pb_symbols_free(Context *context, SymbolMap *map);

static inline uint8_t symbol_of(const SymbolMap *map, uint32_t code) {
    if (code < ASCII_END) return (uint8_t)code;
    return map->symbols.items[map->blocks[code / 64] * 64 + code % 64];
}
