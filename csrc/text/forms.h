/* What normalizers ask of a character. docs/unicode.md gives the Unicode version of each fact. */
#pragma once

#include "text/utf8.h"

enum {
    FORM_NOT_NFD = 1 << 0,
    FORM_NOT_NFKD = 1 << 1,
    FORM_NOT_NFC = 1 << 2, /* for this and the next: always, or after some characters */
    FORM_NOT_NFKC = 1 << 3,
    FORM_COMBINING = 1 << 4,       /* its combining class is not 0 */
    FORM_COMPOSES_FIRST = 1 << 5,  /* with some later character */
    FORM_COMPOSES_SECOND = 1 << 6, /* with some earlier one */
    FORM_NOT_LOWER = 1 << 7,
    FORM_MARK = 1 << 8, /* what StripAccents drops */
    FORM_BERT_ACCENT = 1 << 9,
    FORM_BERT_CHINESE = 1 << 10,
    FORM_BERT_CONTROL = 1 << 11,
    FORM_BERT_SPACE = 1 << 12,
    FORM_NMT_CONTROL = 1 << 13,
    FORM_NMT_SPACE = 1 << 14
};

/* A character's part in Unicode's rules for grapheme clusters (UAX #29). */
typedef enum {
    GRAPHEME_OTHER,
    GRAPHEME_PICTOGRAPH,
    GRAPHEME_CONSONANT,
    GRAPHEME_HANGUL_L,
    GRAPHEME_HANGUL_LV,
    GRAPHEME_HANGUL_LVT,
    GRAPHEME_CONTROL,
    GRAPHEME_CR,
    GRAPHEME_LF,
    GRAPHEME_HANGUL_V,
    GRAPHEME_HANGUL_T,
    GRAPHEME_PREPEND,
    GRAPHEME_SPACING_MARK, /* this and the rest cling to the character before */
    GRAPHEME_NON_JOINER,   /* this and the rest may stand inside an emoji sequence */
    GRAPHEME_EXTEND,       /* this and the rest may stand inside a conjunct */
    GRAPHEME_LINKER,
    GRAPHEME_JOINER
} GraphemeKind;

typedef struct {
    uint16_t flags;
    uint8_t combining_class, grapheme;
    uint16_t nfd, nfkd, lower; /* places in pb_mappings, where each ends at a 0 */
} Form;

typedef struct {
    uint32_t first, second, composed;
} Composition;

enum { COMPOSITION_COUNT = 940, LONGEST_DECOMPOSITION = 18 };

extern const uint16_t pb_form_blocks[CHARACTER_LIMIT / 64];
extern const uint16_t pb_form_numbers[][64];
extern const Form pb_forms[];
extern const uint32_t pb_mappings[];
extern const Composition pb_compositions[COMPOSITION_COUNT]; /* in order */

static inline const Form *form_of(uint32_t code) {
    return &pb_forms[pb_form_numbers[pb_form_blocks[code / 64]][code % 64]];
}

/* A Hangul syllable is a leading consonant, a vowel and maybe a trailing consonant. */
enum {
    HANGUL_SYLLABLE = 0xAC00,
    HANGUL_LEAD = 0x1100,
    HANGUL_VOWEL = 0x1161,
    HANGUL_TRAIL = 0x11A7, /* itself stands for none */
    HANGUL_LEADS = 19,
    HANGUL_VOWELS = 21,
    HANGUL_TRAILS = 28,
    HANGUL_SYLLABLES = HANGUL_LEADS * HANGUL_VOWELS * HANGUL_TRAILS
};

/* Writes a character's full decomposition and returns its length. `mapping` is its form's nfd or
 * nfkd. */
ALWAYS_INLINE size_t decompose(uint32_t code, uint16_t mapping, uint32_t *parts) {
    uint32_t syllable = code - HANGUL_SYLLABLE;
    if (syllable < HANGUL_SYLLABLES) {
        parts[0] = HANGUL_LEAD + syllable / (HANGUL_VOWELS * HANGUL_TRAILS);
        parts[1] = HANGUL_VOWEL + syllable / HANGUL_TRAILS % HANGUL_VOWELS;
        parts[2] = HANGUL_TRAIL + syllable % HANGUL_TRAILS;
        return 2 + (parts[2] != HANGUL_TRAIL);
    }
    size_t count = 0;
    parts[0] = code;
    for (; pb_mappings[mapping + count]; count++) parts[count] = pb_mappings[mapping + count];
    return MAX(count, 1);
}
