/* What splitters ask of a character. */
#pragma once

#include "text/utf8.h"

/* The regular expressions' classes, as of Unicode 16. */
typedef enum {
    CLASS_OTHER,    /* controls, format and unassigned characters, stray bytes */
    CLASS_SYMBOL,   /* P, S */
    CLASS_SPACE,    /* White_Space */
    CLASS_NUMBER,   /* N */
    CLASS_MARK,     /* M */
    CLASS_UPPER,    /* Lu, Lt */
    CLASS_LOWER,    /* Ll */
    CLASS_CASELESS, /* Lm, Lo */
    CLASS_COUNT
} CharacterClass;

enum {
    TRAIT_HAN_OR_KANA = 1 << 3, /* DeepSeek's ranges: U+3040 to U+30FF and U+4E00 to U+9FA5 */
    TRAIT_PUNCTUATION = 1 << 4, /* for BERT: ASCII's symbols, and P as of Unicode 8 */
    TRAIT_NUMERIC = 1 << 5,     /* for the Digits splitter: N as of Unicode 17 */
    TRAIT_WORD = 1 << 6,        /* \w as Rust's regex crate has it */
    TRAIT_HAN = 1 << 7          /* \p{Han} */
};

extern const uint16_t pb_trait_blocks[CHARACTER_LIMIT / 64];
extern const uint8_t pb_traits[][64];

/* A character's byte is traits[blocks[code / 64]][code % 64]. */
typedef struct {
    const uint16_t *blocks;
    const uint8_t (*traits)[64];
} TraitTable;

#define UNICODE_TRAITS ((TraitTable){pb_trait_blocks, pb_traits})

static inline uint8_t traits_in(TraitTable table, uint32_t code) {
    return table.traits[table.blocks[code / 64]][code % 64];
}

/* The class in the low three bits, and TRAIT_ bits. */
static inline unsigned traits_of(uint32_t code) { return traits_in(UNICODE_TRAITS, code); }

static inline CharacterClass class_of(uint32_t code) { return traits_of(code) % CLASS_COUNT; }
static inline bool is_space(uint32_t code) { return class_of(code) == CLASS_SPACE; }
static inline bool is_letter(uint32_t code) { return class_of(code) >= CLASS_UPPER; }
