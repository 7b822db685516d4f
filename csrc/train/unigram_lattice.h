/* Every way to cut the training text into pieces, in four bytes a character.
 *
 * The pieces that start at one position are all prefixes of the longest of them. So a position
 * names only that one, and each piece names its longest prefix that is a piece:
 *
 *   symbols   l    o    w    END
 *   longest   low  ow   w    none        low -> lo -> l -> none
 *
 * The steps of training, in order: unigram_text.c, unigram_seeds.c, then unigram_em.c and
 * unigram_prune.c in turn. */
#pragma once

#include "train/unigram.h"

enum {
    END_OF_RUN = 0,
    NO_PIECE = 0,
    /* A longer word is cut into runs of this length, which bounds scratch memory and lets threads
     * share it. One piece in some hundreds goes uncounted. */
    MAX_RUN_CHARS = 2048,
    MAX_PIECE_CHARS = 64
};

/* The words as runs of letters. Run i is symbols[starts[i] .. starts[i + 1]), its END_OF_RUN
 * included. The symbol s is the letter s - 1 of the alphabet, and also the piece s. */
typedef struct {
    U32Array symbols, starts;
    ARRAY(double) counts;
    double character_count; /* in the whole corpus */
} Runs;

typedef struct {
    float probability;
    uint32_t shorter : 25; /* always an earlier piece */
    uint32_t length : 7;
} Piece;

typedef struct {
    const UnigramSettings *settings;
    Runs runs;
    uint32_t *longest; /* for each position */
    size_t first_seed; /* earlier pieces are letters, which are never pruned */
    size_t piece_count;
    Piece *pieces;        /* from 1 */
    uint32_t *examples;   /* for each seed, a position where it starts */
    float *uses;          /* for each piece, how often the corpus is expected to use it */
    float largest_change; /* of a probability, in the last round of EM */
} Lattice;

bool pb_cut_runs(Context *context, const UnigramSettings *settings, Runs *runs);

/* Writes the UTF-8 of `length` symbols, up to four bytes each, and returns its size. */
size_t pb_symbols_to_utf8(const Alphabet *alphabet, const uint32_t *symbols, size_t length,
                          uint8_t *bytes);

/* Fills in the lattice of its `runs`, with the letters and up to `most` seeds. There are fewer
 * than `least` only if the text has no more substrings that may be learned. */
bool pb_plant_seeds(Context *context, Lattice *lattice, size_t least, size_t most);

/* One round of EM: updates `uses`, and then the probabilities. A segmentation's chance is
 * multiplied by `discount` for each of its pieces. */
bool pb_refit_pieces(Context *context, Lattice *lattice, double discount);

/* Drops all seeds but the `keep` that would be missed most. */
bool pb_prune_pieces(Context *context, Lattice *lattice, size_t keep);

/* Sets all but the `keep` highest merits to 0. Merits are positive, or 0 already; of equal ones,
 * the earlier stay. */
bool pb_keep_highest(Context *context, float *merits, size_t count, size_t keep);
