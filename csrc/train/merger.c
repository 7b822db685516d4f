/* The merge loop of BPE and WordPiece: take the best pair, name it, and rewrite the sequence. */
#include "spec/spec.h"
#include "train/letters.h"
#include "train/parity.h"
#include "train/trainer.h"

struct pybpe_merger {
    Context context;
    pybpe_train_options options;
    size_t merges_left;
    Lexicon lexicon;
    Corpus whole; /* the trainer's words; with languages, only while global merges are left */
    size_t global_merges_left;
    Parity parity;
    Rewriter rewriter;
    ByteArray string; /* of the pair that was last considered */
};

/* On real text, the last merge's count is about this share of the symbols there are to a token. */
enum { FLOOR_DIVISOR = 24 };

size_t pb_merger_last_size(const pybpe_merger *merger) {
    return token_count(&merger->lexicon) + merger->merges_left + merger->lexicon.specials.count;
}

static bool start(Context *context, pybpe_merger *merger, pybpe_trainer *trainer,
                  const pybpe_train_options *given) {
    const pybpe_train_options *options = &merger->options;
    pybpe_word_counts words;
    TRY(pb_trainer_prepare(context, trainer, given, &merger->options, &words));
    const pybpe_spec *pipeline = pybpe_tokenizer_spec(options->base);
    if (pipeline->model != PYBPE_MODEL_BPE && pipeline->model != PYBPE_MODEL_WORDPIECE)
        return pb_fail(context, PYBPE_UNSUPPORTED, "only BPE and WordPiece are trained by merging");
    TRY(pb_lexicon_start(context, &merger->lexicon, options) &&
        pb_add_alphabet(context, &merger->lexicon, &words, options->character_coverage));
    merger->merges_left = pipeline->flags & PYBPE_CHARACTERS_ONLY
                              ? 0
                              : MIN(room_left(&merger->lexicon), options->max_merges);
    merger->global_merges_left = options->language_count ? options->global_merges : SIZE_MAX;
    if (options->language_count)
        TRY(pb_parity_start(context, &merger->parity, &merger->lexicon, options));
    if (!merger->global_merges_left) return true;

    Corpus *whole = &merger->whole;
    TRY(pb_sequence_fill(context, &whole->sequence, &merger->lexicon, &words,
                         trainer->thread_count));
    uint64_t floor =
        options->flags & PYBPE_BY_LIKELIHOOD
            ? 0
            : whole->sequence.total / MAX(pb_merger_last_size(merger), 1) / FLOOR_DIVISOR;
    uint32_t flags = options->language_count ? TIES_TO_LAST_PRINTED : options->flags;
    return pb_corpus_rank(context, whole, &merger->lexicon, flags, floor, options->min_frequency);
}

pybpe_status pybpe_merger_new(pybpe_trainer *trainer, const pybpe_train_options *options,
                              pybpe_merger **result, pybpe_error *error) {
    if (result) *result = NULL;
    if (!trainer || !result) return pb_report_null("trainer and merger", error);
    Context context = trainer->context;
    pybpe_merger *merger = pb_allocate_zeroed(&context, 1, sizeof *merger);
    if (merger) merger->context = context;
    bool ok = merger && start(&context, merger, trainer, options);
    if (ok) *result = merger;
    else pybpe_merger_free(merger);
    return pb_report(&context, ok, error);
}

void pb_merger_stop(pybpe_merger *merger) {
    Context *context = &merger->context;
    pb_corpus_free(context, &merger->whole);
    pb_parity_free(context, &merger->parity);
    pb_rewriter_free(context, &merger->rewriter);
    RELEASE(context, merger->string);
}

void pybpe_merger_free(pybpe_merger *merger) {
    if (!merger) return;
    Context context = merger->context;
    pb_merger_stop(merger);
    pb_lexicon_free(&context, &merger->lexicon);
    pb_free(&context, merger);
}

static SymbolInfo joined(const pybpe_merger *merger, const Corpus *corpus, PairKey key) {
    const SymbolInfo *symbols = corpus->sequence.symbols.items;
    SymbolInfo left = symbols[left_of(key)], right = symbols[right_of(key)];
    return (SymbolInfo){(uint32_t)token_count(&merger->lexicon), left.span + right.span,
                        left.length + right.length};
}

static pybpe_pair public_pair(const Corpus *corpus, PairKey key) {
    const SymbolInfo *symbols = corpus->sequence.symbols.items;
    return (pybpe_pair){symbols[left_of(key)].id, symbols[right_of(key)].id,
                        find_pair(&corpus->pairs, key)->count};
}

static bool build_pair_string(Context *context, pybpe_merger *merger, pybpe_pair pair) {
    const Lexicon *lexicon = &merger->lexicon;
    pybpe_bytes left = token_at(lexicon, pair.left), right = token_at(lexicon, pair.right);
    pybpe_bytes prefix = lexicon->pipeline->prefix;
    size_t skipped = bytes_start_with(right, prefix) ? prefix.size : 0;
    merger->string.count = 0;
    return APPEND(context, merger->string, left.data, left.size) &&
           APPEND(context, merger->string, right.data + skipped, right.size - skipped);
}

/* Takes the best pair that may become a token, and retires the better ones that may not. */
static bool take_best(Context *context, pybpe_merger *merger, Corpus *corpus, Candidate *best) {
    for (;;) {
        TRY(keep_going(context, WORK_PER_FILTER) &&
            pb_ranking_take(context, &corpus->ranking, best));
        if (!best->key) return true;
        if (joined(merger, corpus, best->key).length <= merger->options.max_token_length) {
            TRY(build_pair_string(context, merger, public_pair(corpus, best->key)));
            if (pb_lexicon_admits(&merger->lexicon, bytes_of(merger->string))) return true;
        }
        pb_index_retire(&corpus->pairs, find_pair(&corpus->pairs, best->key));
    }
}

/* Takes the next pair to merge, and says which corpus chose it. Its key is 0 if there is none. */
static bool take_next(Context *context, pybpe_merger *merger, Corpus **chooser, Candidate *best) {
    *chooser = &merger->whole;
    if (merger->global_merges_left) return take_best(context, merger, *chooser, best);
    for (;;) {
        Language *language;
        TRY(pb_parity_take_turn(context, &merger->parity, &language));
        *best = (Candidate){0};
        if (!language) return true;
        *chooser = &language->text;
        TRY(take_best(context, merger, *chooser, best));
        if (best->key && best->score >= merger->options.min_frequency) return true;
        language->is_exhausted = true;
    }
}

static bool step(Context *context, pybpe_merger *merger, pybpe_pair *pair, uint32_t *merged) {
    *merged = PYBPE_NO_ID;
    Corpus *chooser = NULL;
    Candidate best = {0};
    if (merger->merges_left) TRY(take_next(context, merger, &chooser, &best));
    if (!best.key) return true;
    merger->merges_left--;
    *pair = public_pair(chooser, best.key);
    SymbolInfo symbol = joined(merger, chooser, best.key);
    *merged = symbol.id;
    TRY(pb_lexicon_add(context, &merger->lexicon, bytes_of(merger->string)));
    TRY(PUSH(context, merger->lexicon.merges, (pybpe_merge){pair->left, pair->right}));
    TRY(pb_parity_merge(context, &merger->parity, &merger->rewriter, best.key, symbol));
    if (merger->global_merges_left) {
        TRY(pb_corpus_merge(context, &merger->whole, &merger->rewriter, best.key, symbol));
        merger->global_merges_left--;
        if (!merger->global_merges_left) pb_corpus_free(context, &merger->whole);
    }
    return keep_going(context, WORK_BETWEEN_CHECKS); /* a caller may stop after any merge */
}

static bool check_one_corpus(Context *context, const pybpe_merger *merger) {
    return !merger->options.language_count ||
           pb_fail(context, PYBPE_UNSUPPORTED, "each language has pairs and words of its own");
}

pybpe_status pybpe_merger_step(pybpe_merger *merger, pybpe_pair *pair, uint32_t *merged,
                               pybpe_error *error) {
    if (!merger || !pair || !merged) return pb_report_null("merger, pair and merged", error);
    return pb_report(&merger->context, step(&merger->context, merger, pair, merged), error);
}

pybpe_status pybpe_merger_top_pairs(pybpe_merger *merger, pybpe_pair *pairs, size_t capacity,
                                    size_t *count, pybpe_error *error) {
    if (!merger || !count || (capacity && !pairs))
        return pb_report_null("merger, pairs and count", error);
    Context *context = &merger->context;
    ARRAY(Candidate) taken = {0};
    bool ok = check_one_corpus(context, merger);
    for (Candidate best, last = {0}; ok && taken.count < capacity; last = best) {
        ok = take_best(context, merger, &merger->whole, &best);
        if (!ok || !best.key) break;
        if (best.key != last.key) ok = PUSH(context, taken, best); /* the heap may hold it twice */
    }
    for (size_t i = 0; ok && i < taken.count; i++) {
        pairs[i] = public_pair(&merger->whole, taken.items[i].key);
        ok = pb_ranking_put(context, &merger->whole.ranking, taken.items[i]);
    }
    *count = ok ? taken.count : 0;
    RELEASE(context, taken);
    return pb_report(context, ok, error);
}

static bool split(Context *context, const Sequence *sequence, size_t word, uint32_t *ids,
                  size_t capacity, size_t *count) {
    const U32Array *starts = &sequence->word_starts;
    if (word >= starts->count - 1)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "there is no word %zu", word);
    for (size_t at = starts->items[word]; at + 1 < starts->items[word + 1]; ++*count) {
        SymbolInfo symbol = sequence->symbols.items[symbol_at(sequence, at)];
        if (*count < capacity) ids[*count] = symbol.id;
        at += symbol.span;
    }
    return *count <= capacity ||
           pb_fail(context, PYBPE_BUFFER_TOO_SMALL, "the word has %zu tokens", *count);
}

pybpe_status pybpe_merger_split(const pybpe_merger *merger, size_t word, uint32_t *ids,
                                size_t capacity, size_t *count, pybpe_error *error) {
    if (!merger || !count || (capacity && !ids))
        return pb_report_null("merger, ids and count", error);
    Context context = merger->context;
    *count = 0;
    bool ok = check_one_corpus(&context, merger) &&
              split(&context, &merger->whole.sequence, word, ids, capacity, count);
    return pb_report(&context, ok, error);
}

pybpe_bytes pybpe_merger_token(const pybpe_merger *merger, uint32_t id) {
    bool known = merger && id < token_count(&merger->lexicon);
    return known ? token_at(&merger->lexicon, id) : (pybpe_bytes){0};
}

pybpe_status pybpe_merger_tokenizer(const pybpe_merger *merger, pybpe_tokenizer **tokenizer,
                                    pybpe_error *error) {
    if (tokenizer) *tokenizer = NULL;
    if (!merger || !tokenizer) return pb_report_null("merger and tokenizer", error);
    Context context = merger->context;
    return pb_report(&context, pb_lexicon_compile(&context, &merger->lexicon, tokenizer), error);
}
