#include "model/unigram_sampling.h"

#include <math.h>

void pb_sampler_free(Context *context, UnigramSampler *sampler) {
    RELEASE(context, sampler->ids);
    RELEASE(context, sampler->sizes);
    RELEASE(context, sampler->rest);
    RELEASE(context, sampler->edges);
    RELEASE(context, sampler->text);
    RELEASE(context, sampler->first_edges);
    RELEASE(context, sampler->paths);
}

void pb_sampler_trim(Context *context, UnigramSampler *sampler) {
    size_t held = sampler->rest.capacity * sizeof(double);
    held += sampler->edges.capacity * sizeof(LatticeEdge);
    if (held > KEPT_SCRATCH_BYTES) pb_sampler_free(context, sampler);
}

/* Appends the edges that start at word[start]. The first is always that of one character. */
static bool list_edges(Context *context, const Model *model, TextView word, size_t start,
                       UnigramSampler *sampler) {
    const Unigram *unigram = &model->unigram;
    TrieWalk walk = trie_root(0);
    for (size_t end = start, children = SIZE_MAX; end < word.size;) {
        Character next = utf8_read(word.bytes + end, word.size - end);
        if (!(children & trie_child_bit(next.code))) break;
        const TrieNode *node = trie_step(&model->trie, &walk, next.code);
        bool is_first = end == start;
        end += next.size;
        uint32_t size = (uint32_t)(end - start);
        if (node && node->value != TRIE_NONE)
            TRY(PUSH(context, sampler->edges,
                     (LatticeEdge){node->value, size, unigram->scores[node->value]}));
        else if (is_first)
            TRY(PUSH(context, sampler->edges,
                     (LatticeEdge){UNIGRAM_UNKNOWN, size, unigram->unknown_score}));
        children = node ? node->children : 0;
        TRY(keep_going(context, 1));
    }
    return true;
}

static double draw_fraction(uint64_t *random) {
    return (double)(next_random(random) >> 11) * 0x1p-53;
}

static void take_edge(UnigramSampler *sampler, size_t start, const LatticeEdge *edge) {
    sampler->ids.items[start] = edge->id;
    sampler->sizes.items[start] = (uint16_t)edge->size;
}

/* ---- One of all paths ------------------------------------------------------------------------ */

/* Lists the edges at `start`, and turns each score into the log of the weight of all the paths from
 * there to the end that begin with that edge. */
static bool weigh_edges(Context *context, const Model *model, UnigramSampler *sampler, double alpha,
                        TextView word, size_t start) {
    sampler->edges.count = 0;
    TRY(list_edges(context, model, word, start, sampler));
    for (size_t i = 0; i < sampler->edges.count; i++) {
        LatticeEdge *edge = sampler->edges.items + i;
        edge->score = alpha * edge->score + sampler->rest.items[start + edge->size];
    }
    return true;
}

static double log_of_sum(const LatticeEdge *edges, size_t count) {
    if (count == 1) return edges[0].score;
    size_t highest = 0;
    for (size_t i = 1; i < count; i++)
        highest = edges[i].score > edges[highest].score ? i : highest;
    double sum = 1;
    for (size_t i = 0; i < count; i++)
        if (i != highest) sum += exp(edges[i].score - edges[highest].score);
    return edges[highest].score + log(sum);
}

/* Edges are found twice, and not stored, so that a huge word takes little memory. */
bool pb_unigram_sample(Context *context, const Model *model, UnigramSampler *sampler, double alpha,
                       uint64_t *random, TextView word, Tokens *tokens) {
    TRY(RESET(context, sampler->rest, word.size + 1) && RESET(context, sampler->ids, word.size) &&
        RESET(context, sampler->sizes, word.size));
    double *rest = sampler->rest.items;
    rest[word.size] = 0;
    for (size_t start = word.size; start > 0;) {
        start -= utf8_read_last(word.bytes, start).size;
        TRY(weigh_edges(context, model, sampler, alpha, word, start));
        rest[start] = log_of_sum(sampler->edges.items, sampler->edges.count);
    }
    for (size_t start = 0; start < word.size; start += sampler->sizes.items[start]) {
        TRY(weigh_edges(context, model, sampler, alpha, word, start));
        const LatticeEdge *edge = sampler->edges.items + sampler->edges.count - 1;
        for (double left = draw_fraction(random); edge > sampler->edges.items; edge--) {
            left -= exp(edge->score - rest[start]);
            if (left < 0) break;
        }
        take_edge(sampler, start, edge);
    }
    return pb_unigram_push_path(context, model, sampler->ids.items, sampler->sizes.items,
                                word.bytes, word.size, tokens);
}

/* ---- The n best paths ------------------------------------------------------------------------ */

void pb_nbest_start(UnigramSampler *sampler) {
    sampler->text.count = 0;
    sampler->edges.count = 0;
    sampler->first_edges.count = 0;
}

bool pb_nbest_add_word(Context *context, const Model *model, UnigramSampler *sampler,
                       TextView word) {
    if (sampler->text.count + word.size > PYBPE_MAX_NBEST_BYTES)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "the n best segmentations are found for texts of up to %u bytes",
                       PYBPE_MAX_NBEST_BYTES);
    TRY(APPEND(context, sampler->text, word.bytes, word.size));
    for (size_t at = 0, next_start = 0; at < word.size; at++) {
        size_t first = sampler->edges.count;
        TRY(PUSH(context, sampler->first_edges, first));
        if (at < next_start) continue; /* no edge starts inside a character */
        TRY(list_edges(context, model, word, at, sampler));
        next_start += sampler->edges.items[first].size;
    }
    return true;
}

/* Works out the best score from each position on, and puts the edge that gives it first. Each
 * edge's score becomes its loss: how much worse the best path is that takes it. */
static bool find_losses(Context *context, UnigramSampler *sampler) {
    double *rest = sampler->rest.items;
    rest[sampler->text.count] = 0;
    for (size_t start = sampler->text.count; start-- > 0;) {
        LatticeEdge *first = sampler->edges.items + sampler->first_edges.items[start];
        LatticeEdge *end = sampler->edges.items + sampler->first_edges.items[start + 1];
        if (first == end) continue;
        LatticeEdge *best = first;
        for (LatticeEdge *edge = first; edge < end; edge++) {
            edge->score += rest[start + edge->size];
            if (edge->score > best->score) best = edge;
        }
        LatticeEdge winner = *best;
        *best = *first;
        *first = winner;
        rest[start] = winner.score;
        for (LatticeEdge *edge = first; edge < end; edge++)
            edge->score = winner.score - edge->score;
        TRY(keep_going(context, (size_t)(end - first)));
    }
    return true;
}

/* Keeps the paths in order and no more than n. A path never passes one that it ties with, so the
 * ranks up to its parent's stay as they are. */
static void insert_path(UnigramSampler *sampler, size_t n, RankedPath path) {
    RankedPath *paths = sampler->paths.items;
    size_t rank = MIN(sampler->paths.count, n - 1);
    sampler->paths.count = rank + 1;
    for (; rank > path.parent + 1 && path.loss < paths[rank - 1].loss; rank--)
        paths[rank] = paths[rank - 1];
    paths[rank] = path;
}

/* Offers each path that is the path `parent` with one more detour after its last. */
static bool offer_detours(Context *context, UnigramSampler *sampler, size_t n, uint32_t parent) {
    const LatticeEdge *edges = sampler->edges.items;
    const size_t *first_edges = sampler->first_edges.items;
    const RankedPath *paths = sampler->paths.items;
    uint32_t start = parent == 0 ? 0 : paths[parent].start + edges[paths[parent].edge].size;
    for (; start < sampler->text.count; start += edges[first_edges[start]].size) {
        for (size_t edge = first_edges[start] + 1; edge < first_edges[start + 1]; edge++) {
            double loss = paths[parent].loss + edges[edge].score;
            if (sampler->paths.count < n || loss < paths[n - 1].loss)
                insert_path(sampler, n, (RankedPath){loss, parent, start, edge});
        }
        TRY(keep_going(context, first_edges[start + 1] - first_edges[start]));
    }
    return true;
}

/* Every path but the best has one parent, which is no worse. So once the paths before some rank
 * have offered their detours, the path at that rank is final. */
bool pb_nbest_search(Context *context, UnigramSampler *sampler, size_t n) {
    ASSERT(n >= 1);
    size_t size = sampler->text.count;
    TRY(PUSH(context, sampler->first_edges, sampler->edges.count) &&
        RESET(context, sampler->rest, size + 1) && RESET(context, sampler->ids, size) &&
        RESET(context, sampler->sizes, size) && RESET(context, sampler->paths, n) &&
        find_losses(context, sampler));
    sampler->paths.items[0] = (RankedPath){0};
    sampler->paths.count = 1;
    for (uint32_t rank = 0; rank < sampler->paths.count && rank + 1 < n; rank++)
        TRY(offer_detours(context, sampler, n, rank));
    return true;
}

size_t pb_nbest_draw(const UnigramSampler *sampler, double alpha, uint64_t *random) {
    const RankedPath *paths = sampler->paths.items;
    double total = 0;
    for (size_t rank = 0; rank < sampler->paths.count; rank++)
        total += exp(-alpha * paths[rank].loss);
    double left = total * draw_fraction(random);
    for (size_t rank = sampler->paths.count - 1; rank > 0; rank--) {
        left -= exp(-alpha * paths[rank].loss);
        if (left < 0) return rank;
    }
    return 0;
}

static void follow_best_edges(UnigramSampler *sampler, size_t start, size_t end) {
    for (; start < end; start += sampler->sizes.items[start])
        take_edge(sampler, start, sampler->edges.items + sampler->first_edges.items[start]);
    ASSERT(start == end);
}

void pb_nbest_choose(UnigramSampler *sampler, size_t rank) {
    size_t end = sampler->text.count;
    for (; rank > 0; rank = sampler->paths.items[rank].parent) {
        RankedPath path = sampler->paths.items[rank];
        const LatticeEdge *detour = sampler->edges.items + path.edge;
        take_edge(sampler, path.start, detour);
        follow_best_edges(sampler, path.start + detour->size, end);
        end = path.start;
    }
    follow_best_edges(sampler, 0, end);
    sampler->written = 0;
}

bool pb_nbest_write(Context *context, const Model *model, UnigramSampler *sampler, size_t size,
                    Tokens *tokens) {
    size_t start = sampler->written;
    ASSERT(start + size <= sampler->text.count);
    sampler->written += size;
    return pb_unigram_push_path(context, model, sampler->ids.items + start,
                                sampler->sizes.items + start, sampler->text.items + start, size,
                                tokens);
}
