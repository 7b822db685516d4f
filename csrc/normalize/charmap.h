/* SentencePiece's compiled character map: a double-array trie of rules, then their replacements.
 * It is read in place, and nothing in it is trusted. */
#pragma once

#include "normalize/sieve.h"

/* Zeroed, it has no rules. */
typedef struct {
    const uint8_t *units;
    size_t unit_count;
    pybpe_bytes replacements; /* each ends in a NUL */
    size_t longest_replacement;
    Sieve *leaders;   /* the first characters of rules that have several */
    Sieve *followers; /* and their other characters */
} CharacterMap;

/* `blob` may be empty. Adds to `sieve` the followers, and the characters that are a whole rule. */
bool pb_charmap_compile(Context *context, pybpe_bytes blob, CharacterMap *map, Sieve *sieve);
void pb_charmap_free(Context *context, CharacterMap *map);

typedef struct {
    size_t size; /* of the text that it replaces; 0 for no rule */
    pybpe_bytes replacement;
} Rule;

/* The shortest or the longest rule that `text` starts with. */
Rule pb_charmap_find(const CharacterMap *map, const uint8_t *text, size_t size, bool longest);

/* Whether tabs and line ends just become spaces, and no other rule has any of the four, nor makes
 * any of the three. */
bool pb_charmap_has_plain_blanks(const CharacterMap *map);

/* As pb_normalize_seam, for the rules alone. */
bool pb_charmap_seam(const CharacterMap *map, uint32_t *left, uint32_t *right);
