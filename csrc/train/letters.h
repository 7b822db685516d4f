/* The tokens that a model starts from: each letter, with the affixes that it may have. */
#pragma once

#include "text/utf8.h"
#include "train/alphabet.h"
#include "train/lexicon.h"

/* Where a character stands in its word, if the spec has a prefix or a suffix to say so. */
enum { CONTINUES = 1, ENDS = 2, FORM_COUNT = 4 };

#define END_OF_WORD ((pybpe_bytes){"\xFF", 1})

static inline unsigned forms_of(const pybpe_spec *spec) {
    bool has_suffix = spec->suffix.size && !(spec->flags & PYBPE_END_OF_WORD_SYMBOL);
    return (spec->prefix.size ? CONTINUES : 0) | (has_suffix ? ENDS : 0);
}

static inline unsigned form_at(size_t start, size_t end, size_t word_size) {
    return (start > 0 ? CONTINUES : 0) | (end == word_size ? ENDS : 0);
}

/* Reads a byte or a character, as the spec's model does. */
ALWAYS_INLINE Character read_letter(const pybpe_spec *spec, pybpe_bytes word, size_t at) {
    const uint8_t *bytes = (const uint8_t *)word.data + at;
    return spec->flags & PYBPE_BYTE_LEVEL ? (Character){bytes[0], 1}
                                          : utf8_read(bytes, word.size - at);
}

/* Replaces `string` by that of a letter in one of its forms. */
bool pb_letter_string(Context *context, const pybpe_spec *spec, uint32_t code, unsigned form,
                      ByteArray *string);

static inline pybpe_bytes bytes_of(ByteArray array) {
    return (pybpe_bytes){(const char *)array.items, array.count};
}

/* The letters that the vocabulary should gain: all 256 bytes, or the text's common characters.
 * A model that can do without the rarest gets no more than fit. */
bool pb_missing_letters(Context *context, const Lexicon *lexicon, const pybpe_word_counts *words,
                        double coverage, Alphabet *alphabet);

/* Adds those letters in each of their forms, and the end-of-word symbol. */
bool pb_add_alphabet(Context *context, Lexicon *lexicon, const pybpe_word_counts *words,
                     double coverage);
