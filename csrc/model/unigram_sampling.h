/* Unigram segmentations other than the best: a random one (Kudo, 2018), and the n best of a text.
 *
 * A segmentation is a path through a lattice, whose nodes are the positions between characters and
 * whose edges are tokens. Its score is the sum of its tokens' scores. */
#pragma once

#include "model/model.h"

typedef struct {
    uint32_t id, size;
    double score;
} LatticeEdge;

/* A path that follows the best edges, but for one detour and the detours of its parent. */
typedef struct {
    double loss;     /* how far it scores below the best path */
    uint32_t parent; /* its rank; the parent's detours all come before this one */
    uint32_t start;  /* of the detour */
    size_t edge;
} RankedPath;

/* One a thread; zeroed to start with. */
typedef struct {
    /* The path in hand: at the start of each of its tokens, the token's id and size. */
    U32Array ids;
    ARRAY(uint16_t) sizes;
    ARRAY(double) rest; /* by position: the score of what follows it */
    ARRAY(LatticeEdge) edges;

    /* For the n best. The edges at a position are edges[first_edges[it] .. first_edges[it + 1]),
     * the best first. None crosses the end of a word. */
    ByteArray text; /* the words, end to end */
    ARRAY(size_t) first_edges;
    ARRAY(RankedPath) paths; /* the best first */
    size_t written;          /* how much of the text pb_nbest_write has taken */
} UnigramSampler;

void pb_sampler_free(Context *context, UnigramSampler *sampler);
/* Frees the memory if a huge text has grown it. */
void pb_sampler_trim(Context *context, UnigramSampler *sampler);

/* Appends a word's tokens. A segmentation's chance is in proportion to exp(alpha * its score). */
bool pb_unigram_sample(Context *context, const Model *model, UnigramSampler *sampler, double alpha,
                       uint64_t *random, TextView word, Tokens *tokens);

/* To find the n best: start, add the text's words in order, and search. */
void pb_nbest_start(UnigramSampler *sampler);
bool pb_nbest_add_word(Context *context, const Model *model, UnigramSampler *sampler,
                       TextView word);
/* Fills `paths` with n of them, or as many as there are, which is at least one. */
bool pb_nbest_search(Context *context, UnigramSampler *sampler, size_t n);

static inline double nbest_score(const UnigramSampler *sampler, size_t rank) {
    return sampler->rest.items[0] - sampler->paths.items[rank].loss;
}

/* The rank of one of the paths, drawn as pb_unigram_sample draws. */
size_t pb_nbest_draw(const UnigramSampler *sampler, double alpha, uint64_t *random);
/* Takes a path in hand. pb_nbest_write then appends its tokens, for the next `size` bytes of the
 * text each time. Those must end where no token can span, as words do. */
void pb_nbest_choose(UnigramSampler *sampler, size_t rank);
bool pb_nbest_write(Context *context, const Model *model, UnigramSampler *sampler, size_t size,
                    Tokens *tokens);
