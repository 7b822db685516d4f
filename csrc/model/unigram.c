/* Unigram: of all ways to spell a word, take the one whose scores add up highest (Viterbi).
 *
 * tokenizers adds in float64 and starts each word from 0. SentencePiece adds in float32 along the
 * whole text, so a near tie can go either way, by position. A word is cached there only if it wins
 * by more than rounding could ever take from it. */
#include <float.h>

#include "model/model.h"

#define UNKNOWN_PENALTY 10.0
#define REBASE_BEYOND 100000.0 /* where SentencePiece moves its running score back to 0 */
#define ROUNDING_ERROR 0x1p-8  /* the most that one float32 addition below that can be off */
#define UNSET UINT32_MAX
#define UNKNOWN (UINT32_MAX - 1)

enum { BYTES_BETWEEN_CHECKS = 1 << 18 };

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
static bool table_junctions(Context *context, Model *model, const TrieKey *keys, size_t count) {
    TRY(model->junctions = pb_junctions_new(context));
    for (const TrieKey *key = keys; key < keys + count; key++)
        for (size_t at = 1; at < key->text.size; at++)
            if (!utf8_is_continuation((uint8_t)key->text.data[at]))
                pb_junctions_add(model->junctions, (pybpe_bytes){key->text.data, at},
                                 (pybpe_bytes){key->text.data + at, key->text.size - at});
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
                     (!is_running(model) || table_junctions(context, model, keys, count));
    pb_free(context, keys);
    return succeeded;
}

/* The best path to each position of a word: its last token and, for nearby positions, its score. */
typedef struct {
    uint32_t *ids;
    double *ring;
    size_t ring_mask;
    double *margins; /* optional: by how much it beat the next best */
    bool in_float32;
} Paths;

ALWAYS_INLINE void offer(const Paths *paths, size_t end, uint32_t id, double score) {
    double *best = &paths->ring[end & paths->ring_mask];
    if (paths->in_float32) score = (float)score;
    bool is_first = paths->ids[end] == UNSET, wins = is_first | (score > *best);
    if (paths->margins)
        paths->margins[end] = is_first ? DBL_MAX
                              : wins   ? score - *best
                                       : MIN(paths->margins[end], *best - score);
    paths->ids[end] = wins ? id : paths->ids[end];
    *best = wins ? score : *best;
}

static void rebase(const Paths *paths, double offset) {
    for (size_t i = 0; i <= paths->ring_mask; i++)
        paths->ring[i] = (float)(paths->ring[i] - offset);
}

/* A walk cannot begin until the CPU has seen where the last one ends, so this asks for the nodes
 * that the walks from a short word's characters will most likely visit, all at once. */
static void prefetch_walks(const Trie *trie, const uint8_t *word, size_t size) {
    enum { DEPTH = 4, MOST_BYTES = 64 };
    uint64_t hashes[DEPTH] = {0};
    for (size_t at = 0; at < MIN(size, MOST_BYTES);) {
        Character next = utf8_read(word + at, size - at);
        for (size_t depth = DEPTH; depth-- > 0;) {
            hashes[depth] =
                trie_hash(trie, depth ? hashes[depth - 1] : trie_root(0).hash, next.code);
            if (depth <= at) __builtin_prefetch(&trie->nodes[trie_home(trie, hashes[depth])]);
        }
        at += next.size;
    }
}

static bool find_paths(Context *context, const Model *model, const Paths *paths,
                       const uint8_t *word, size_t size) {
    for (size_t start = 0, next_check = BYTES_BETWEEN_CHECKS; start < size;) {
        const double *here = &paths->ring[start & paths->ring_mask];
        if (paths->in_float32 && magnitude(*here) > REBASE_BEYOND) rebase(paths, *here);
        double score = *here;
        Character next = utf8_read(word + start, size - start);
        size_t first_end = start + next.size;
        TrieWalk walk = trie_root(0);
        const TrieNode *node = trie_step(&model->trie, &walk, next.code);
        if (!node || node->value == TRIE_NONE)
            offer(paths, first_end, UNKNOWN, score + model->unigram.unknown_score);
        for (size_t end = first_end; node; end += next.size) {
            if (node->value != TRIE_NONE)
                offer(paths, end, node->value, score + model->unigram.scores[node->value]);
            if (end == size || !node->has_children) break;
            next = utf8_read(word + end, size - end);
            node = trie_step(&model->trie, &walk, next.code);
        }
        if ((start = first_end) < next_check) continue;
        TRY(pb_keep_going(context));
        next_check += BYTES_BETWEEN_CHECKS;
    }
    return true;
}

static size_t token_size(const Model *model, uint32_t id, const uint8_t *word, size_t end) {
    return id == UNKNOWN ? utf8_read_last(word, end).size : spec_token(model->spec, id).size;
}

/* The path is read from its end. This moves each of its ids to where the token starts, and returns
 * the narrowest margin on the way. */
static double turn_around(const Model *model, const Paths *paths, const uint8_t *word,
                          size_t size) {
    double narrowest = DBL_MAX;
    uint32_t id = paths->ids[size];
    for (size_t end = size; end > 0;) {
        if (paths->margins) narrowest = MIN(narrowest, id == UNKNOWN ? 0 : paths->margins[end]);
        end -= token_size(model, id, word, end);
        uint32_t earlier = paths->ids[end];
        paths->ids[end] = id;
        id = earlier;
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

static bool push_path(Context *context, const Model *model, const uint32_t *ids,
                      const uint8_t *word, size_t size, Tokens *tokens) {
    for (size_t start = 0, end; start < size; start = end) {
        size_t unknowns = 0;
        for (end = start;
             end < size && (ids[end] == UNKNOWN || ids[end] == model->vocabulary.unknown);
             unknowns++)
            end += ids[end] == UNKNOWN ? utf8_read(word + end, size - end).size
                                       : spec_token(model->spec, ids[end]).size;
        if (unknowns > 1 || ids[start] == UNKNOWN) {
            TRY(push_unknown_run(context, model, word, start, end, tokens));
        } else {
            end = start + spec_token(model->spec, ids[start]).size;
            TRY(tokens_push(context, tokens, ids[start], start, end));
        }
    }
    return true;
}

bool pb_unigram_encode(Context *context, const Model *model, ModelScratch *scratch,
                       const uint8_t *word, size_t size, Tokens *tokens, bool *is_settled) {
    size_t ring_mask = model->unigram.ring_mask;
    if (scratch->ring.count == 0) {
        TRY(RESET(context, scratch->ring, ring_mask + 1));
        memset(scratch->ring.items, 0, (ring_mask + 1) * sizeof(double));
    }
    TRY(RESET(context, scratch->best_ids, size + 1));
    TRY(!is_settled || RESET(context, scratch->margins, size + 1));
    Paths paths = {scratch->best_ids.items, scratch->ring.items, ring_mask,
                   is_settled ? scratch->margins.items : NULL,
                   model->unigram.carries_score && !is_settled};
    memset(paths.ids, 0xFF, (size + 1) * sizeof *paths.ids);
    paths.ring[0] = paths.in_float32 ? scratch->running_score : 0;

    prefetch_walks(&model->trie, word, size);
    TRY(find_paths(context, model, &paths, word, size));
    if (paths.in_float32) scratch->running_score = paths.ring[size & ring_mask];
    double margin = turn_around(model, &paths, word, size);
    if (is_settled) *is_settled = margin > 2 * ROUNDING_ERROR * (double)size;
    return push_path(context, model, paths.ids, word, size, tokens);
}

bool pb_unigram_follow(const Model *model, ModelScratch *scratch, const uint32_t *ids, size_t count,
                       size_t size) {
    double score = scratch->running_score;
    if (magnitude(score) + model->unigram.largest_score * (double)(size + 1) > REBASE_BEYOND)
        return false;
    for (size_t i = 0; i < count; i++) score = (float)(score + model->unigram.scores[ids[i]]);
    scratch->running_score = score;
    return true;
}
