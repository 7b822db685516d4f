/* Splitting without a regex engine, for the published patterns and their variants, for runs of one
 * class of characters, and for BERT.
 *
 * Text is read into masks, one bit a byte: is it a letter, a number, a space? A pattern's
 * boundaries are then a few shifts and additions on those masks, for a block of 64 to 512 bytes at
 * a time. scan_avx2.c and its kin supply a few vector instructions each; the rules (rules.h) are
 * the same on every CPU. */
#pragma once

#include "base/cpu.h"
#include "text/character_set.h"
#include "text/classes.h"
#include "text/words.h"

typedef enum {
    FAMILY_NONE,
    FAMILY_GPT2,
    FAMILY_CL100K,
    FAMILY_O200K,
    FAMILY_DEEPSEEK,
    FAMILY_RUNS,
    FAMILY_WHITESPACE,
    FAMILY_BERT
} Family;

/* Which of 's, 't, 're, 've, 'm, 'll and 'd a pattern has. */
typedef enum {
    CONTRACTIONS_NONE,
    CONTRACTIONS_LOWER_CASE,
    CONTRACTIONS_ASCII_CASES,
    CONTRACTIONS_ALL_CASES /* also with U+017F, the long s */
} Contractions;

/* A set of characters, as FAMILY_RUNS asks for it. */
typedef struct {
    uint8_t lows[64], highs[64]; /* the ranges of its ASCII characters */
    size_t range_count;
    uint8_t bit; /* of the traits of its other characters; 0 if it has none */
} RunClass;

/* prefix?member+, or member{1,n}, or member{n} of ASCII. No prefix is a member. */
typedef struct {
    RunClass member, prefix;
    bool is_inverted; /* members are those that lack the bit, stray bytes among them */
    bool is_exact;    /* member{n} */
    TraitTable table;
    SymbolMap own_table; /* what `table` points into, unless that is the usual one */
} RunTables;

enum { ANY_DIGITS = 0, MOST_DIGITS = 3 };

typedef struct {
    Family family;
    Contractions contractions;
    unsigned digits;        /* the n of \p{N}{1,n}, or of a run; ANY_DIGITS for \p{N}+ */
    bool marks_are_letters; /* cl100k: [\p{L}\p{M}]+ in place of \p{L}+ */
    bool whole_last_space;  /* \s++$ comes before the rule for newlines */
    bool slash_in_tail;     /* o200k: symbols take in [\r\n/]* and not just [\r\n]* */
    bool han_apart;         /* o200k: \p{Han}+ comes first, and no other letters join it */
    RunTables *runs;        /* FAMILY_RUNS; the rules own it */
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
    MASK_TRAIT,        /* DeepSeek's Han and kana, Kimi's Han, or BERT's punctuation */
    MASK_CUT,    /* an earlier step has cut the text before this byte, and no rule looks across */
    MASK_STARTS, /* the result: a word starts here, ... */
    MASK_GLUED,  /* ... unless this overrules it */
    MASK_ENDS,   /* only for the families that drop white space */
    MASK_COUNT
};

/* A block is one lane, or as many as one of the CPU's vectors holds. */
enum { LANE_BYTES = 64, LARGEST_BLOCK_BYTES = 8 * LANE_BYTES };

/* How many numbers a mask of the whole text takes. It has a bit for the text's end too. */
static inline size_t scan_lane_count(size_t size) {
    return (size / LARGEST_BLOCK_BYTES + 1) * (LARGEST_BLOCK_BYTES / LANE_BYTES);
}

/* The first bytes of a lane's valid characters beyond ASCII, by the characters' size. */
typedef struct {
    uint64_t two, three, four;
} Leads;

enum { SOUGHT_TRAITS = 4, PAGE_CHARACTERS = 0x800 };

typedef struct {
    uint8_t bits[SOUGHT_TRAITS];   /* one bit of the traits each, or none */
    uint64_t found[SOUGHT_TRAITS]; /* the leads of the characters that have it */
} TraitSearch;

typedef struct {
    uint32_t bit_places[256][8]; /* for each byte value, where its set bits are */
    /* For each bit of the traits, which of the characters of up to two bytes have it. */
    uint8_t trait_sets[8][PAGE_CHARACTERS / 8];
} ScanTables;

typedef struct {
    ScanRules rules;
    const uint8_t *text;
    size_t size;
    bool has_cuts;
    uint64_t *cuts;  /* MASK_CUT for the whole text, if has_cuts; or else only room for it */
    uint64_t *masks; /* room for MASK_COUNT such masks, aligned to a cache line */
    const ScanTables *tables;
} Scan;

/* Appends the words of `scan->text` to `spans`, with `offset` added to their positions. Only
 * the families that drop white space list their ends. Without `spans`, it leaves the words as cuts
 * for the next scan. */
typedef bool Scanner(Context *context, const Scan *scan, uint32_t offset, Spans *spans);

Scanner pb_scan_portable, pb_scan_neon, pb_scan_avx2, pb_scan_avx512;
Scanner pb_scan_short_avx2, pb_scan_short_avx512; /* with blocks of one lane */

/* Sets the rules that the first of `count` steps amount to, and how many steps that takes (0:
 * none). presets.c knows the published patterns by their text, and recognize.c all others by their
 * form. */
bool pb_recognize_steps(Context *context, const pybpe_step *steps, size_t count, ScanRules *rules,
                        size_t *taken);
size_t pb_match_preset(const pybpe_step *steps, size_t count, ScanRules *rules);

#define DIALECTS ((uint32_t)(PYBPE_STEP_REGEX_TIKTOKEN | PYBPE_STEP_REGEX_TOKENIZERS))

/* Whether a step makes words of its matches and the text between, or of its matches alone. */
static inline bool keeps_all_text(const pybpe_step *step) { return !(step->flags & ~DIALECTS); }

static inline bool keeps_only_matches(const pybpe_step *step) {
    return (step->flags & ~DIALECTS) == (PYBPE_STEP_INVERT | PYBPE_STEP_REMOVED);
}

/* ---- FAMILY_RUNS (runs.c) -------------------------------------------------------------------- */

/* Runs of the characters that have a TRAIT_ bit, or of those in a set. */
bool pb_runs_of_trait(Context *context, uint8_t trait, ScanRules *rules);
bool pb_runs_of_set(Context *context, const CharacterSet *members, const CharacterSet *prefixes,
                    ScanRules *rules);
void pb_runs_free(Context *context, RunTables *runs);

typedef enum {
    RUN_MAY_CROSS,
    RUN_STAYS_AWAY, /* the two sides are split as they would be alone, but may share a word */
    RUN_CUTS
} RunSeam;

/* What holds between two characters, whatever surrounds them. */
RunSeam pb_runs_seam(const ScanRules *rules, uint32_t left, uint32_t right);
