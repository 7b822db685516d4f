/* The characters that a vocabulary starts from. */
#pragma once

#include "train/word_counts.h"

typedef struct {
    uint32_t code;
    uint64_t count;
} Letter;

typedef ARRAY(Letter) Alphabet;

/* The commonest characters that together spell the share `coverage` of the text, in the order of
 * their codes. A byte that is not UTF-8 is never among them. */
bool pb_choose_alphabet(Context *context, const pybpe_word_counts *words, double coverage,
                        Alphabet *alphabet);

/* Drops the rarest letters until at most `limit` are left, and more if `coverage` allows. */
void pb_trim_alphabet(Alphabet *alphabet, double coverage, size_t limit);
