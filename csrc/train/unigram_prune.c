/* Drops the pieces that the corpus would miss least. */
#include <float.h>
#include <math.h>

#include "base/parallel.h"
#include "train/unigram_lattice.h"

enum { PIECES_PER_TASK = 1 << 12 };

/* Positive floats sort as their bits do. */
static uint32_t bits_of(float merit) {
    uint32_t bits;
    memcpy(&bits, &merit, sizeof bits);
    return bits;
}

bool pb_keep_highest(Context *context, float *merits, size_t count, size_t keep) {
    /* Finds the lowest merit that stays, a byte at a time from the top. */
    uint32_t lowest = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
        size_t sizes[256] = {0};
        for (size_t i = 0; i < count; i++) {
            TRY(keep_going(context, 1));
            uint32_t byte = (bits_of(merits[i]) ^ lowest) >> shift;
            if (byte < 256) sizes[byte]++;
        }
        uint32_t byte = 255;
        for (; byte > 0 && sizes[byte] < keep; byte--) keep -= sizes[byte];
        lowest |= byte << shift;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = bits_of(merits[i]);
        if (bits == lowest && keep > 0) keep--;
        else if (bits <= lowest) merits[i] = 0;
    }
    return true;
}

typedef struct {
    const Lattice *lattice;
    float *scores; /* by piece: the log of its probability */
    float *merits; /* by seed */
} Rating;

typedef struct {
    float score;
    uint32_t piece_count;
} Segmentation;

/* The likeliest way to segment a piece into others. */
static Segmentation best_segmentation(const Rating *rating, uint32_t whole) {
    const Piece *pieces = rating->lattice->pieces;
    const uint32_t *longest = rating->lattice->longest + rating->lattice->examples[whole];
    size_t length = pieces[whole].length;
    Segmentation rest[MAX_PIECE_CHARS + 1];
    rest[length] = (Segmentation){0, 0};
    for (size_t start = length; start-- > 0;) {
        Segmentation best = {-FLT_MAX, 0};
        uint32_t piece = start > 0 ? longest[start] : pieces[whole].shorter;
        for (; piece != NO_PIECE; piece = pieces[piece].shorter) {
            size_t end = start + pieces[piece].length;
            if (end > length) continue;
            float score = rating->scores[piece] + rest[end].score;
            if (score > best.score) best = (Segmentation){score, rest[end].piece_count + 1};
        }
        rest[start] = best;
    }
    return rest[0];
}

/* A seed's merit is its uses, times the root of how many more tokens each would take without it.
 * The root holds back long pieces, which come less often in other text than in the corpus. */
static bool rate_seeds(Context *context, void *user, size_t thread, size_t task) {
    (void)context, (void)thread;
    const Rating *rating = user;
    const Lattice *lattice = rating->lattice;
    size_t first = lattice->first_seed + task * PIECES_PER_TASK;
    for (size_t piece = first; piece < MIN(first + PIECES_PER_TASK, lattice->piece_count);
         piece++) {
        Segmentation best = best_segmentation(rating, (uint32_t)piece);
        float extra_tokens = (float)(best.piece_count - 1);
        rating->merits[piece - lattice->first_seed] = lattice->uses[piece] * sqrtf(extra_tokens);
    }
    return true;
}

/* Closes the gaps among the pieces. Whatever named a dropped piece now names its longest prefix
 * that stays. */
static bool drop_seeds(Context *context, Lattice *lattice, const float *merits,
                       uint32_t *new_indexes) {
    uint32_t count = (uint32_t)lattice->first_seed;
    for (uint32_t letter = 0; letter < count; letter++) new_indexes[letter] = letter;
    for (size_t old = lattice->first_seed; old < lattice->piece_count; old++) {
        Piece piece = lattice->pieces[old];
        ASSERT(piece.shorter < old);
        piece.shorter = new_indexes[piece.shorter];
        new_indexes[old] = piece.shorter;
        if (merits[old - lattice->first_seed] == 0) continue;
        lattice->pieces[count] = piece;
        lattice->examples[count] = lattice->examples[old];
        new_indexes[old] = count++;
    }
    lattice->piece_count = count;
    for (size_t first = 0, end; first < lattice->runs.symbols.count; first = end) {
        end = MIN(first + WORK_BETWEEN_CHECKS, lattice->runs.symbols.count);
        for (size_t at = first; at < end; at++)
            lattice->longest[at] = new_indexes[lattice->longest[at]];
        TRY(keep_going(context, end - first));
    }
    return true;
}

bool pb_prune_pieces(Context *context, Lattice *lattice, size_t keep) {
    size_t count = lattice->piece_count, seed_count = count - lattice->first_seed;
    Rating rating = {.lattice = lattice};
    uint32_t *new_indexes = NULL;
    Job job = {.task_count = seed_count / PIECES_PER_TASK + 1,
               .thread_count = lattice->settings->thread_count,
               .user = &rating,
               .run = rate_seeds};
    bool done = (rating.scores = pb_allocate(context, count, sizeof(float))) &&
                (rating.merits = pb_allocate(context, seed_count, sizeof(float))) &&
                (new_indexes = pb_allocate(context, count, sizeof(uint32_t)));
    for (size_t piece = 1; done && piece < count; piece++)
        rating.scores[piece] = (float)log(lattice->pieces[piece].probability);
    done = done && pb_run_job(context, &job) &&
           pb_keep_highest(context, rating.merits, seed_count, keep) &&
           drop_seeds(context, lattice, rating.merits, new_indexes);
    pb_free(context, new_indexes);
    pb_free(context, rating.merits);
    pb_free(context, rating.scores);
    return done;
}
