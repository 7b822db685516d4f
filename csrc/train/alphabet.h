/* The characters that a vocabulary starts from. */
#pragma once

#include "train/word_counts.h"

typedef struct {
    uint32_t code;
    uint64_t count;
} Letter;

typedef ARRAY(Letter) Alphabet;

/* Every character of the words. A byte that is not UTF-8 is not one. */
bool pb_count_letters(Context *context, const pybpe_word_counts *words, Alphabet *alphabet);

/* Keeps the commonest letters that together cover the share `coverage` of the text, but no more
 * than `limit`, in the order of their codes. The letter `needed` is kept before all others. */
void pb_trim_alphabet(Alphabet *alphabet, double coverage, size_t limit, uint32_t needed);
