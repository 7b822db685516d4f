/* Unigram training (Kudo, 2018): start from many pieces, then fit and prune them in turn. */
#include <math.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "train/unigram_lattice.h"

/* More seeds than this fit the corpus better and other text worse. */
enum { SEEDS_PER_PIECE = 4, LEAST_SEEDS = 10000 };

/* In text with no words, such as DNA, short pieces explain the text as well as long ones do, so
 * likelihood alone would settle on many short tokens. The discount makes EM prefer few. */
static const double DISCOUNT = 0.25;

/* A round that changes no probability by more than this is the last. It is nearly always the first.
 */
static const float SETTLED = 0.01f;
enum { MOST_SETTLING_ROUNDS = 16 };

/* The last rounds decide the close cases, so they drop fewer at a time. */
static size_t seeds_after_pruning(size_t count, size_t wanted) {
    return MAX(wanted, count > 2 * wanted ? count * 3 / 4 : count * 7 / 8);
}

/* Refits with no discount, so that the scores are the pieces' probabilities. */
static bool settle(Context *context, Lattice *lattice) {
    for (size_t round = 0; round < MOST_SETTLING_ROUNDS; round++) {
        TRY(pb_refit_pieces(context, lattice, 1));
        if (lattice->largest_change <= SETTLED) break;
    }
    return true;
}

static bool fit_and_prune(Context *context, Lattice *lattice, size_t wanted) {
    const pybpe_progress *progress = &lattice->settings->progress;
    size_t count = lattice->piece_count - lattice->first_seed, rounds = 2;
    for (size_t left = count; left > wanted; left = seeds_after_pruning(left, wanted)) rounds++;
    for (size_t round = 1; round < rounds; round++) {
        TRY(pb_refit_pieces(context, lattice, DISCOUNT));
        progress->report(progress->user, round, rounds);
        /* The first probabilities are a rough guess, and take two rounds to settle. */
        if (round == 1) continue;
        count = seeds_after_pruning(count, wanted);
        TRY(pb_prune_pieces(context, lattice, count));
    }
    TRY(settle(context, lattice));
    progress->report(progress->user, rounds, rounds);
    return true;
}

typedef struct {
    float probability;
    uint32_t piece;
} RankedPiece;

static int likeliest_first(const void *first, const void *second) {
    const RankedPiece *a = first, *b = second;
    if (a->probability != b->probability) return a->probability > b->probability ? -1 : 1;
    return (a->piece > b->piece) - (a->piece < b->piece);
}

static bool write_piece(Context *context, const Lattice *lattice, uint32_t piece, Pieces *pieces) {
    const uint32_t *symbols = piece < lattice->first_seed
                                  ? &piece
                                  : lattice->runs.symbols.items + lattice->examples[piece];
    TRY(RESERVE(context, pieces->bytes, MAX_PIECE_CHARS * 4));
    pieces->bytes.count +=
        pb_symbols_to_utf8(lattice->settings->alphabet, symbols, lattice->pieces[piece].length,
                           pieces->bytes.items + pieces->bytes.count);
    /* Whole 128ths add up exactly both in SentencePiece's float32 and in tokenizers' float64, so
     * the two break ties alike and either one's format can hold the vocabulary. */
    float score = roundf((float)log(lattice->pieces[piece].probability) * 128) / 128;
    return PUSH(context, pieces->bounds, (uint32_t)pieces->bytes.count) &&
           PUSH(context, pieces->scores, score);
}

static bool write_pieces(Context *context, const Lattice *lattice, Pieces *pieces) {
    size_t count = lattice->piece_count - 1;
    RankedPiece *order = pb_allocate(context, count + 1, sizeof *order);
    TRY(order);
    for (uint32_t piece = 1; piece <= count; piece++)
        order[piece - 1] = (RankedPiece){lattice->pieces[piece].probability, piece};
    qsort(order, count, sizeof *order, likeliest_first);
    bool done = PUSH(context, pieces->bounds, 0);
    for (size_t i = 0; done && i < count; i++)
        done = keep_going(context, 1) && write_piece(context, lattice, order[i].piece, pieces);
    pb_free(context, order);
    return done;
}

bool pb_learn_unigram(Context *context, const UnigramSettings *given, Pieces *pieces) {
    if (given->max_piece_chars > MAX_PIECE_CHARS)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "max_token_length is %zu, but Unigram learns pieces of up to %d characters",
                       given->max_piece_chars, MAX_PIECE_CHARS);
    UnigramSettings settings = *given;
    settings.thread_count = MIN(settings.thread_count, MAX_THREADS);
    Lattice lattice = {.settings = &settings, .first_seed = settings.alphabet->count + 1};
    size_t wanted = MIN(settings.piece_count, PYBPE_MAX_TOKENS) - settings.alphabet->count;
    bool done =
        pb_cut_runs(context, &settings, &lattice.runs) &&
        pb_plant_seeds(context, &lattice, wanted, MAX(wanted * SEEDS_PER_PIECE, LEAST_SEEDS)) &&
        fit_and_prune(context, &lattice, wanted) && write_pieces(context, &lattice, pieces);
    RELEASE(context, lattice.runs.symbols);
    RELEASE(context, lattice.runs.starts);
    RELEASE(context, lattice.runs.counts);
    pb_free(context, lattice.longest);
    pb_free(context, lattice.pieces);
    pb_free(context, lattice.examples);
    pb_free(context, lattice.uses);
    return done;
}
