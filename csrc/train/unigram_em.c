/* Expectation maximization: how often each piece is used, over all ways to cut the text, and the
 * probabilities that follow. Uses add up as integers, so the order of the sums does not matter. */
#include <math.h>

#include "base/parallel.h"
#include "train/unigram_lattice.h"

enum { POSITIONS_PER_TASK = 1 << 15 };

static const double RESCALE_BELOW = 1e-60, RESCALE_ABOVE = 1e60, LEAST_CHANCE = 1e-290;
/* A piece that lost out stays possible, since those that beat it may be pruned. */
static const float LEAST_USES = 1e-3f, LEAST_LETTER_USES = 0.5f;

/* A piece at one place in a run. */
typedef struct {
    double weight; /* its probability times the chance of the text after it */
    uint32_t piece;
    uint16_t start, end;
} WeightedEdge;

/* One thread's memory. The arrays of doubles go by position in a run. */
typedef struct {
    double rest[MAX_RUN_CHARS + 1];    /* the chance of the text from here on, times some scale */
    double share[MAX_RUN_CHARS + 1];   /* 1 over the weight of all edges that start here */
    double reached[MAX_RUN_CHARS + 1]; /* how often a piece starts here */
    WeightedEdge *edges;
    int64_t *uses; /* by piece */
} EmScratch;

typedef struct {
    const Lattice *lattice;
    double discount;
    double unit; /* what one use counts as */
    EmScratch *scratches[MAX_THREADS];
} Expectation;

/* Only ratios within a piece's reach matter, so this keeps chances in range without logarithms. */
static void rescale(double *rest, size_t count) {
    double highest = 0;
    for (size_t i = 0; i < count; i++) highest = MAX(highest, rest[i]);
    for (size_t i = 0; i < count; i++) rest[i] /= highest;
}

/* Lists a run's edges from its end to its start, and returns how many there are. */
static size_t weigh_edges(const Lattice *lattice, double discount, const uint32_t *longest,
                          size_t length, EmScratch *scratch) {
    const Piece *pieces = lattice->pieces;
    WeightedEdge *edge = scratch->edges;
    scratch->rest[length] = 1;
    for (size_t start = length; start-- > 0;) {
        double total = LEAST_CHANCE;
        for (uint32_t piece = longest[start]; piece != NO_PIECE; piece = pieces[piece].shorter) {
            size_t end = start + pieces[piece].length;
            double weight = pieces[piece].probability * discount * scratch->rest[end];
            *edge++ = (WeightedEdge){weight, piece, (uint16_t)start, (uint16_t)end};
            total += weight;
        }
        scratch->rest[start] = total;
        scratch->share[start] = 1 / total;
        scratch->reached[start] = 0;
        if (UNLIKELY(total < RESCALE_BELOW || total > RESCALE_ABOVE))
            rescale(scratch->rest + start,
                    MIN(length + 1 - start, lattice->settings->max_piece_chars));
    }
    return (size_t)(edge - scratch->edges);
}

/* Sends `count` readings through the run. At each position they part by the edges' weights. */
static void follow_edges(EmScratch *scratch, size_t edge_count, size_t length, double count) {
    scratch->reached[0] = count;
    scratch->reached[length] = 0;
    while (edge_count-- > 0) {
        WeightedEdge edge = scratch->edges[edge_count];
        double uses = edge.weight * scratch->share[edge.start] * scratch->reached[edge.start];
        scratch->reached[edge.end] += uses;
        scratch->uses[edge.piece] += (int64_t)uses;
    }
}

static size_t first_run_from(const Runs *runs, size_t position) {
    size_t low = 0, high = runs->counts.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (runs->starts.items[middle] < position) low = middle + 1;
        else high = middle;
    }
    return low;
}

static bool new_scratch(Context *context, const Lattice *lattice, EmScratch **scratch) {
    size_t most_edges = MAX_RUN_CHARS * lattice->settings->max_piece_chars;
    return (*scratch = pb_allocate_zeroed(context, 1, sizeof(EmScratch))) &&
           ((*scratch)->edges = pb_allocate(context, most_edges, sizeof(WeightedEdge))) &&
           ((*scratch)->uses = pb_allocate_zeroed(context, lattice->piece_count, sizeof(int64_t)));
}

static bool count_uses(Context *context, void *user, size_t thread, size_t task) {
    Expectation *expectation = user;
    const Lattice *lattice = expectation->lattice;
    const Runs *runs = &lattice->runs;
    if (!expectation->scratches[thread])
        TRY(new_scratch(context, lattice, &expectation->scratches[thread]));
    EmScratch *scratch = expectation->scratches[thread];
    size_t end = first_run_from(runs, (task + 1) * POSITIONS_PER_TASK);
    for (size_t run = first_run_from(runs, task * POSITIONS_PER_TASK); run < end; run++) {
        size_t start = runs->starts.items[run], length = runs->starts.items[run + 1] - start - 1;
        size_t edge_count =
            weigh_edges(lattice, expectation->discount, lattice->longest + start, length, scratch);
        follow_edges(scratch, edge_count, length, runs->counts.items[run] * expectation->unit);
    }
    return true;
}

static bool maximize(Context *context, const Expectation *expectation, Lattice *lattice) {
    double total = 0;
    for (size_t piece = 1; piece < lattice->piece_count; piece++) {
        TRY(keep_going(context, 1));
        int64_t units = 0;
        for (size_t thread = 0; thread < lattice->settings->thread_count; thread++)
            if (expectation->scratches[thread])
                units += expectation->scratches[thread]->uses[piece];
        float least = piece < lattice->first_seed ? LEAST_LETTER_USES : LEAST_USES;
        lattice->uses[piece] = MAX((float)((double)units / expectation->unit), least);
        total += lattice->uses[piece];
    }
    lattice->largest_change = 0;
    for (size_t piece = 1; piece < lattice->piece_count; piece++) {
        float probability = (float)(lattice->uses[piece] / total);
        float change = fabsf(probability - lattice->pieces[piece].probability);
        lattice->largest_change = MAX(lattice->largest_change, change);
        lattice->pieces[piece].probability = probability;
    }
    return true;
}

bool pb_refit_pieces(Context *context, Lattice *lattice, double discount) {
    /* No piece has more uses than the corpus has characters. */
    Expectation expectation = {.lattice = lattice,
                               .discount = discount,
                               .unit = 0x1p62 / (lattice->runs.character_count + 1)};
    Job job = {.task_count = lattice->runs.symbols.count / POSITIONS_PER_TASK + 1,
               .thread_count = lattice->settings->thread_count,
               .user = &expectation,
               .run = count_uses};
    bool done = pb_run_job(context, &job) && maximize(context, &expectation, lattice);
    for (size_t thread = 0; thread < job.thread_count; thread++) {
        EmScratch *scratch = expectation.scratches[thread];
        if (!scratch) continue;
        pb_free(context, scratch->edges);
        pb_free(context, scratch->uses);
        pb_free(context, scratch);
    }
    return done;
}
