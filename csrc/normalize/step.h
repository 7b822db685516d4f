/* One compiled normalizer, and the methods that serve its kinds. */
#pragma once

#include "normalize/charmap.h"
#include "normalize/rewrite.h"
#include "text/trie.h"

typedef struct {
    bool (*compile)(Context *context, const pybpe_spec *spec, NormalizeStep *step); /* or NULL */
    bool (*apply)(const NormalizeStep *step, Rewrite *rewrite); /* to a text that is not empty */
    bool (*seam)(const NormalizeStep *step, uint32_t *left, uint32_t *right);
} NormalizeMethod;

/* A method fills in what it needs. */
struct NormalizeStep {
    const NormalizeMethod *method;
    const pybpe_step *spec;
    unsigned forms; /* the FORM_ flags of the characters that it changes */
    Sieve *sieve;
    Pattern *pattern;
    CharacterMap map;
    Trie symbols;       /* that SentencePiece leaves alone */
    bool folds_blanks;  /* pb_fold_ascii stands in for the map's rules on tabs and line ends */
    uint32_t run_start; /* the first character that Replace writes for a run of spaces, or 0 */
    bool keeps_start;   /* a later Metaspace asks whether a word starts at offset 0 */
    bool seamless, is_last;
};

extern const NormalizeMethod pb_by_character, pb_normal_form, pb_strip, pb_prepend, pb_replace,
    pb_precompiled, pb_sentencepiece;

static inline bool step_new_sieve(Context *context, NormalizeStep *step) {
    return (step->sieve = pb_allocate_zeroed(context, 1, sizeof *step->sieve)) != NULL;
}

/* For seams: these fail on an empty string. */
static inline bool first_character(pybpe_bytes text, uint32_t *code) {
    if (text.size) *code = utf8_read((const uint8_t *)text.data, text.size).code;
    return text.size > 0;
}

static inline bool last_character(pybpe_bytes text, uint32_t *code) {
    if (text.size) *code = utf8_read_last((const uint8_t *)text.data, text.size).code;
    return text.size > 0;
}

/* Passes that more than one method makes. Each commits. */

/* `form` is one of FORM_NOT_NFD to FORM_NOT_NFKC; the sieve holds that and FORM_COMBINING. */
bool pb_put_in_form(Rewrite *rewrite, const Sieve *sieve, unsigned form);
/* Writes ASCII's capitals in lower case, and tabs and line ends as spaces. */
bool pb_fold_ascii(Rewrite *rewrite, bool to_lower, bool to_spaces);
/* Goes on from any edits that were made at the text's start. */
bool pb_replace_byte(Rewrite *rewrite, uint8_t byte, pybpe_bytes replacement);
/* For a replacement of one to four bytes. Returns the size, past which it may write a block. */
size_t pb_replace_byte_avx512(TextView text, uint8_t byte, pybpe_bytes replacement, uint8_t *out);
