/* Unigram: of all ways to segment a word, take the one whose scores add up highest (Viterbi).
 *
 * tokenizers adds in float64 from the start of each word, and SentencePiece in float32 along the
 * whole text. So a near tie can go either way, depending on the score of what came before. A word
 * or a fragment of one is cached only if it wins by more than rounding could ever take from it. */
#include <float.h>

#include "model/model.h"

#define UNKNOWN_PENALTY 10.0
#define REBASE_BEYOND 100000.0 /* where SentencePiece moves its running score back to 0 */
#define ROUNDING_ERROR 0x1p-8  /* the most that one float32 addition below that can be off */
#define FLOAT64_ERROR 0x1p-52  /* the same for float64, as a share of the sum */
#define UNSET UINT32_MAX
#define UNKNOWN UNIGRAM_UNKNOWN

static double magnitude(double score) { return score < 0 ? -score : score; }
static bool is_running(const Model *model) { return model->spec->flags & PYBPE_RUNNING_SCORE; }

static bool is_in_128ths(double score) { return score * 128 == (double)(int32_t)(score * 128); }

static void table_scores(Model *model) {
    const pybpe_spec *spec = model->spec;
    Unigram *unigram = &model->unigram;
    double lowest = FLT_MAX;
    size_t longest = 4;
    for (uint32_t id = 0; id < spec->token_count; id++) {
        double score = spec->scores[id];
        unsigned flags = is_running(model) ? spec->token_flags[id] : 0;
        size_t size = spec_token(spec, id).size;
        if (flags & PYBPE_TOKEN_USER_DEFINED) score = 0.1 * ((double)size - 1);
        else if (!(flags & (PYBPE_TOKEN_HIDDEN | PYBPE_TOKEN_UNKNOWN))) lowest = MIN(lowest, score);
        unigram->scores[id] = is_running(model) ? (float)score : score;
        if (model->vocabulary.usable[id])
            unigram->largest_score = MAX(unigram->largest_score, magnitude(unigram->scores[id]));
        longest = MAX(longest, size);
    }
    unigram->unknown_score =
        is_running(model) ? (float)(lowest - UNKNOWN_PENALTY) : lowest - UNKNOWN_PENALTY;
    unigram->largest_score = MAX(unigram->largest_score, magnitude(unigram->unknown_score));
    unigram->ring_mask = power_of_two_at_least(longest + 1) - 1;
}

/* Whole 128ths, as pybpe's own trainer makes, add up exactly in float32 until 2^17. */
static bool sums_exactly(const Model *model) {
    const Unigram *unigram = &model->unigram;
    if (unigram->largest_score * (double)(unigram->ring_mask + 1) > 0x1p17 - REBASE_BEYOND)
        return false;
    for (size_t id = 0; id < model->spec->token_count; id++)
        if (model->vocabulary.usable[id] && !is_in_128ths(unigram->scores[id])) return false;
    return is_in_128ths(unigram->unknown_score);
}

/* All paths meet wherever no token spans, so with the score carried on, text can be cut there. */
static bool table_joins(Context *context, Model *model, const TrieKey *keys, size_t count) {
    /* tokenizers fuses the unknown token's own text with the unknown characters before it. */
    uint32_t unknown = model->vocabulary.unknown;
    if (!is_running(model) && unknown != PYBPE_NO_ID && model->vocabulary.usable[unknown])
        return true;
    TRY(model->joins = pb_joins_new(context));
    for (const TrieKey *key = keys; key < keys + count; key++)
        pb_joins_add_inside(model->joins, key->text);
    /* Then whatever starts with the mark starts a word, and its ties can be settled for good. */
    if (!is_running(model))
        memset(model->joins->by_bytes[SPACE_MARK_ROW], JOINED, sizeof *model->joins->by_bytes);
    return true;
}

bool pb_unigram_compile(Context *context, Model *model) {
    const pybpe_spec *spec = model->spec;
    TRY(model->unigram.scores = pb_allocate(context, spec->token_count, sizeof(double)));
    table_scores(model);
    model->unigram.carries_score = is_running(model) && !sums_exactly(model);
    TrieKey *keys = pb_allocate(context, spec->token_count, sizeof *keys);
    size_t count = 0;
    for (uint32_t id = 0; keys && id < spec->token_count; id++)
        if (model->vocabulary.usable[id]) keys[count++] = (TrieKey){spec_token(spec, id), id, 0};
    bool succeeded = keys && pb_trie_build(context, &model->trie, keys, count) &&
                     table_joins(context, model, keys, count);
    pb_free(context, keys);
    return succeeded;
}

/* A token that the word has at some place. */
typedef struct {
    uint32_t start, size, id;
} Edge;

/* The best path to each position of a word: its last token and, for nearby positions, its score. */
typedef struct {
    uint32_t *ids;
    uint16_t *sizes;
    double *ring;
    size_t ring_mask;
    double *margins; /* optional: by how much it beat the next best */
    bool in_float32;
} Paths;

ALWAYS_INLINE void offer(const Paths *paths, Edge edge, double score) {
    ASSERT(edge.size > 0 && edge.size <= paths->ring_mask);
    size_t end = edge.start + edge.size;
    double *best = &paths->ring[end & paths->ring_mask];
    if (paths->in_float32) score = (float)score;
    bool is_first = paths->ids[end] == UNSET, wins = is_first | (score > *best);
    if (paths->margins)
        paths->margins[end] = is_first ? DBL_MAX
                              : wins   ? score - *best
                                       : MIN(paths->margins[end], *best - score);
    uint32_t takes = -(uint32_t)wins; /* it is a toss-up, so no branch */
    paths->ids[end] ^= (paths->ids[end] ^ edge.id) & takes;
    paths->sizes[end] ^= (paths->sizes[end] ^ edge.size) & takes;
    *best = (double[]){*best, score}[wins];
}

static void rebase(const Paths *paths, double offset) {
    for (size_t i = 0; i <= paths->ring_mask; i++)
        paths->ring[i] = (float)(paths->ring[i] - offset);
}

ALWAYS_INLINE const double *score_of(const Model *model, uint32_t id) {
    return id == UNKNOWN ? &model->unigram.unknown_score : &model->unigram.scores[id];
}

static void follow_edges(const Model *model, Paths paths, const Edge *edges, size_t count) {
    for (const Edge *edge = edges; edge < edges + count; edge++) {
        const double *here = &paths.ring[edge->start & paths.ring_mask];
        if (paths.in_float32 && magnitude(*here) > REBASE_BEYOND) rebase(&paths, *here);
        offer(&paths, *edge, *here + *score_of(model, edge->id));
    }
}

/* A walk cannot begin until the CPU has seen where the last one ends, so this prefetches the nodes
 * that the walks from a short word's characters will most likely visit, all at once. */
static void prefetch_walks(const Model *model, const uint8_t *word, size_t size) {
    enum { DEPTH = 4, WIDE_DEPTH = 2, MOST_BYTES = 255 };
    const Trie *trie = &model->trie;
    uint64_t hashes[DEPTH] = {0};
    for (size_t at = 0; at < MIN(size, MOST_BYTES);) {
        Character next = utf8_read(word + at, size - at);
        for (size_t depth = DEPTH; depth-- > 0;) {
            hashes[depth] =
                trie_hash(trie, depth ? hashes[depth - 1] : trie_root(0).hash, next.code);
            if (depth <= at && (depth < WIDE_DEPTH || next.size < 3))
                __builtin_prefetch(&trie->nodes[trie_home(trie, hashes[depth])]);
        }
        at += next.size;
        __asm__ volatile(""); /* or GCC drops a function that only prefetches */
    }
}

/* Edges are listed some at a time, so that their scores arrive before they are added up. */
static bool find_paths(Context *context, const Model *model, const Paths *paths,
                       const uint8_t *word, size_t size) {
    enum { EDGES_AT_ONCE = 256 };
    const Trie trie = model->trie;
    Edge edges[EDGES_AT_ONCE];
    size_t count = 0;
    for (uint32_t start = 0, first_end; start < size; start = first_end) {
        Character next = utf8_read(word + start, size - start);
        TrieWalk walk = trie_root(0);
        const TrieNode *node = trie_step(&trie, &walk, next.code);
        uint32_t id = node ? MIN(node->value, UNKNOWN) : UNKNOWN;
        first_end = start + next.size;
        for (uint32_t end = first_end;; id = node->value, end += next.size) {
            edges[count] = (Edge){start, end - start, id};
            __builtin_prefetch(&model->unigram.scores[id < UNKNOWN ? id : 0]);
            count += id != TRIE_NONE;
            if (count == EDGES_AT_ONCE) {
                follow_edges(model, *paths, edges, count);
                TRY(keep_going(context, count));
                count = 0;
            }
            if (!node || end == size) break;
            next = utf8_read(word + end, size - end);
            if (!(node->children & trie_child_bit(next.code))) break;
            node = trie_step(&trie, &walk, next.code);
            if (!node) break;
        }
    }
    follow_edges(model, *paths, edges, count);
    return true;
}

/* The path is read from its end. This moves each of its tokens to where it starts, and returns the
 * narrowest margin on the way. */
static double turn_around(const Paths *paths, size_t size, bool needs_ids_to_add_up) {
    double narrowest = DBL_MAX;
    Edge last = {0, paths->sizes[size], paths->ids[size]};
    for (size_t end = size; end > 0;) {
        if (paths->margins) narrowest = MIN(narrowest, paths->margins[end]);
        if (last.id == UNKNOWN && needs_ids_to_add_up) narrowest = 0;
        ASSERT(last.size > 0 &&
               last.size <= end); /* every character has an edge, if only UNKNOWN */
        end -= last.size;
        Edge earlier = {0, paths->sizes[end], paths->ids[end]};
        paths->ids[end] = last.id;
        paths->sizes[end] = (uint16_t)last.size;
        last = earlier;
    }
    return narrowest;
}

static bool push_unknown_run(Context *context, const Model *model, const uint8_t *word,
                             size_t start, size_t end, Tokens *tokens) {
    const Vocabulary *vocabulary = &model->vocabulary;
    if (!vocabulary_can_fall_back(vocabulary, word + start, end - start))
        return tokens_push_unknown(context, tokens, vocabulary->unknown, start, end);
    for (size_t at = start; at < end; at++) {
        bool whole_run = !is_running(model); /* tokenizers gives each byte the run's offsets */
        TRY(tokens_push(context, tokens, vocabulary->fallback_ids[word[at]], whole_run ? start : at,
                        whole_run ? end : at + 1));
    }
    return true;
}

bool pb_unigram_push_path(Context *context, const Model *model, const uint32_t *ids,
                          const uint16_t *sizes, const uint8_t *word, size_t size, Tokens *tokens) {
    for (size_t start = 0, end; start < size; start = end) {
        size_t unknowns = 0;
        for (end = start;
             end < size && (ids[end] == UNKNOWN || ids[end] == model->vocabulary.unknown);
             unknowns++)
            end += sizes[end];
        if (unknowns > 1 || ids[start] == UNKNOWN) {
            TRY(push_unknown_run(context, model, word, start, end, tokens));
        } else {
            end = start + sizes[start];
            TRY(tokens_push(context, tokens, ids[start], start, end));
        }
    }
    return true;
}

/* Finds the best paths through a word, after a text that has `*score`, and updates that. */
static bool search(Context *context, const Model *model, ModelScratch *scratch, TextView word,
                   double *score, Paths *paths) {
    size_t ring_mask = model->unigram.ring_mask, places = word.size + 1;
    if (scratch->ring.count == 0) {
        TRY(RESET(context, scratch->ring, ring_mask + 1));
        memset(scratch->ring.items, 0, (ring_mask + 1) * sizeof(double));
    }
    TRY(RESET(context, scratch->best_ids, places) && RESET(context, scratch->best_sizes, places));
    paths->ids = memset(scratch->best_ids.items, 0xFF, places * sizeof *paths->ids);
    paths->sizes = memset(scratch->best_sizes.items, 0, places * sizeof *paths->sizes);
    paths->ring = scratch->ring.items;
    paths->ring_mask = ring_mask;
    paths->ring[0] = *score;
    TRY(find_paths(context, model, paths, word.bytes, word.size));
    *score = paths->ring[word.size & ring_mask];
    return true;
}

static bool encode_after(Context *context, const Model *model, ModelScratch *scratch, TextView word,
                         double *score, Tokens *tokens) {
    Paths paths = {.in_float32 = model->unigram.carries_score};
    TRY(search(context, model, scratch, word, score, &paths));
    turn_around(&paths, word.size, false);
    return pb_unigram_push_path(context, model, paths.ids, paths.sizes, word.bytes, word.size,
                                tokens);
}

bool pb_unigram_encode(Context *context, const Model *model, ModelScratch *scratch, TextView word,
                       Tokens *tokens) {
    double *score = model->unigram.carries_score ? &scratch->running_score : &(double){0};
    return encode_after(context, model, scratch, word, score, tokens);
}

bool pb_unigram_encode_rest(Context *context, const Model *model, ModelScratch *scratch,
                            const uint8_t *word, TextView fragment, Tokens *tokens) {
    ScoredPrefix *prefix = &scratch->prefix;
    if (prefix->word != word) *prefix = (ScoredPrefix){word, word, 0};
    ASSERT(prefix->end <= fragment.bytes);
    TextView between = {prefix->end, (size_t)(fragment.bytes - prefix->end), NULL};
    TRY(search(context, model, scratch, between, &prefix->score, &(Paths){0}));
    prefix->end = fragment.bytes + fragment.size;
    return encode_after(context, model, scratch, fragment, &prefix->score, tokens);
}

/* By how much each step of a word's best path must win to win after any text. */
static double safe_margin(const Model *model, const WordQuery *query) {
    static const char mark[] = "\xE2\x96\x81";
    if (model->unigram.carries_score) return 2 * ROUNDING_ERROR * query->size;
    bool starts_word = query->size >= strlen(mark) && memcmp(query->bytes, mark, strlen(mark)) == 0;
    if (is_running(model) || !model->joins || starts_word) return -1;
    return 2 * FLOAT64_ERROR * model->unigram.largest_score * LONGEST_CUT_UNIGRAM * query->size;
}

bool pb_unigram_encode_many(Context *context, const Model *model, ModelScratch *scratch,
                            WordQuery *queries, size_t count, Tokens *tokens) {
    if (count > 0) prefetch_walks(model, queries->bytes, queries->size);
    for (WordQuery *query = queries; query < queries + count; query++) {
        if (query + 1 < queries + count) prefetch_walks(model, query[1].bytes, query[1].size);
        TextView word = {query->bytes, query->size, NULL};
        double needed = safe_margin(model, query);
        TRY(RESET(context, scratch->margins, word.size + 1));
        Paths paths = {.margins = needed >= 0 ? scratch->margins.items : NULL};
        TRY(search(context, model, scratch, word, &(double){0}, &paths));
        /* A running score is carried over a cached word by the scores of its ids. */
        bool is_settled = turn_around(&paths, word.size, model->unigram.carries_score) > needed;
        query->first = (uint32_t)tokens->ids.count;
        TRY(pb_unigram_push_path(context, model, paths.ids, paths.sizes, word.bytes, word.size,
                                 tokens));
        query->count = is_settled ? (uint32_t)tokens->ids.count - query->first : NOT_CACHEABLE;
    }
    return true;
}

bool pb_unigram_can_reuse(const Model *model, double score, size_t size) {
    return magnitude(score) + model->unigram.largest_score * (double)(size + 1) <= REBASE_BEYOND;
}

double pb_unigram_score_after(const Model *model, double score, const uint32_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++) score = (float)(score + model->unigram.scores[ids[i]]);
    return score;
}
