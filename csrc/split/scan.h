/* Splitting without a regex engine, for the published patterns and for BERT.
 *
 * Text is read 64 bytes at a time into masks, one bit a byte: is it a letter, a number, a space?
 * A pattern's boundaries are then a few shifts and additions on those masks. Only the reading
 * (scan_avx2.c and its kin) is vector code; the rules (rules.h) are the same on every CPU. */
#pragma once

#include "base/cpu.h"
#include "text/classes.h"
#include "text/words.h"

typedef enum {
    FAMILY_NONE,
    FAMILY_GPT2,
    FAMILY_CL100K,
    FAMILY_O200K,
    FAMILY_DEEPSEEK,
    FAMILY_WHITESPACE,
    FAMILY_BERT
} Family;

typedef struct {
    Family family;
    bool single_digits;     /* \p{N} in place of \p{N}{1,3} */
    bool marks_are_letters; /* [\p{L}\p{M}]+ in place of \p{L}+ */
    bool whole_last_space;  /* \s++$ comes before the rule for newlines */
    bool contractions;      /* o200k: a word takes in the contraction after it */
} ScanRules;

static inline bool drops_space(Family family) { return family >= FAMILY_WHITESPACE; }

/* A block has a mask for each CharacterClass, and these. All bytes of a character have its bits. */
enum {
    MASK_SOLID = CLASS_COUNT, /* in the text, and not white space */
    MASK_BLANK,               /* U+0020 */
    MASK_NEWLINE,             /* \r and \n */
    MASK_APOSTROPHE,
    MASK_SLASH,
    MASK_NON_ASCII,
    MASK_CONTINUATION, /* the bytes of a character after its first */
    MASK_TRAIT,        /* DeepSeek's Han and kana, or BERT's punctuation */
    MASK_STARTS,       /* the result: a word starts here, ... */
    MASK_GLUED,        /* ... unless this overrules it */
    MASK_ENDS,         /* only for the families that drop white space */
    MASK_COUNT
};

enum { BLOCK_BYTES = 64 };

typedef struct {
    uint64_t mask[MASK_COUNT];
} Block;

typedef struct {
    ScanRules rules;
    const uint8_t *text;
    size_t size;
    Block *blocks;                   /* size / 64 + 1 of them */
    const uint32_t (*bit_places)[8]; /* for each byte value, where its set bits are */
} Scan;

/* Appends the words of `scan->text` to `spans`, with `offset` added to their positions. Only
 * the families that drop white space list their ends. */
typedef bool Scanner(Context *context, const Scan *scan, uint32_t offset, Spans *spans);

Scanner pb_scan_portable, pb_scan_neon, pb_scan_avx2, pb_scan_avx512;

/* The rules that the first of `count` steps amount to, and how many steps that takes (0: none). */
size_t pb_recognize_steps(const pybpe_step *steps, size_t count, ScanRules *rules);
