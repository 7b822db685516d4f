/* Chooses the seeds, which are the pieces that pruning starts from, and builds their lattice. */
#include <math.h>

#include "train/unigram_substrings.h"

typedef ARRAY(float) Merits;

/* A substring's merit is its count times the root of its length, or 0 if it may not be learned. */
static bool rate_substrings(Context *context, const Lattice *lattice, const Substrings *substrings,
                            Merits *merits, size_t *allowed) {
    const UnigramSettings *settings = lattice->settings;
    TRY(RESET(context, *merits, substrings->found.count));
    *allowed = 0;
    for (size_t i = 0; i < merits->count; i++) {
        TRY(keep_going(context, WORK_PER_FILTER));
        Substring substring = substrings->found.items[i];
        uint32_t position = substrings->suffixes.items[substring.first].position;
        uint8_t bytes[MAX_PIECE_CHARS * 4];
        size_t size = pb_symbols_to_utf8(settings->alphabet, lattice->runs.symbols.items + position,
                                         substring.length, bytes);
        bool allows =
            settings->filter.allows(settings->filter.user, (pybpe_bytes){(char *)bytes, size});
        merits->items[i] = allows ? substring.count * sqrtf((float)substring.length) : 0;
        *allowed += allows;
    }
    return true;
}

static bool allocate_pieces(Context *context, Lattice *lattice, size_t count) {
    return (lattice->pieces = pb_allocate_zeroed(context, count, sizeof(Piece))) &&
           (lattice->examples = pb_allocate_zeroed(context, count, sizeof(uint32_t))) &&
           (lattice->uses = pb_allocate_zeroed(context, count, sizeof(float)));
}

/* Makes a piece of each letter, and of each substring that has merit. Longer substrings come
 * later, so each suffix is left with its longest piece. */
static bool add_pieces(Context *context, Lattice *lattice, Substrings *substrings,
                       const float *merits) {
    Suffix *suffixes = substrings->suffixes.items;
    for (size_t i = 0; i < substrings->suffixes.count; i++) {
        TRY(keep_going(context, 1));
        suffixes[i].piece = lattice->runs.symbols.items[suffixes[i].position];
    }
    float scale = (float)(1 / (lattice->runs.character_count + 1));
    for (size_t letter = 1; letter < lattice->first_seed; letter++) {
        float count = (float)lattice->settings->alphabet->items[letter - 1].count;
        lattice->pieces[letter] = (Piece){MIN(count * scale, 1), NO_PIECE, 1};
    }
    lattice->piece_count = lattice->first_seed;
    for (size_t i = 0; i < substrings->found.count; i++) {
        if (merits[i] == 0) continue;
        Substring seed = substrings->found.items[i];
        TRY(keep_going(context, seed.size));
        Suffix *starts = suffixes + seed.first;
        uint32_t piece = (uint32_t)lattice->piece_count++;
        lattice->pieces[piece] = (Piece){seed.count * scale, starts->piece, seed.length};
        lattice->examples[piece] = starts->position;
        for (size_t j = 0; j < seed.size; j++) starts[j].piece = piece;
    }
    return true;
}

static bool index_positions(Context *context, Lattice *lattice, const Substrings *substrings) {
    size_t position_count = lattice->runs.symbols.count;
    TRY(lattice->longest = pb_allocate_zeroed(context, position_count + 1, sizeof(uint32_t)));
    for (size_t i = 0; i < substrings->suffixes.count; i++) {
        TRY(keep_going(context, 1));
        Suffix suffix = substrings->suffixes.items[i];
        lattice->longest[suffix.position] = suffix.piece;
    }
    return true;
}

bool pb_plant_seeds(Context *context, Lattice *lattice, size_t least, size_t most) {
    Substrings substrings = {0};
    Merits merits = {0};
    size_t allowed = 0;
    bool done;
    /* A small corpus has too few repeats, and makes up the number with its short substrings. */
    for (size_t all_up_to = 1;; all_up_to *= 2) {
        done = pb_find_substrings(context, lattice, all_up_to, &substrings) &&
               rate_substrings(context, lattice, &substrings, &merits, &allowed);
        if (!done || allowed >= least || all_up_to >= lattice->settings->max_piece_chars) break;
    }
    done = done && pb_keep_highest(context, merits.items, merits.count, most) &&
           allocate_pieces(context, lattice, lattice->first_seed + MIN(allowed, most)) &&
           add_pieces(context, lattice, &substrings, merits.items);
    RELEASE(context, merits);
    RELEASE(context, substrings.found);
    done = done && index_positions(context, lattice, &substrings);
    RELEASE(context, substrings.suffixes);
    return done;
}
