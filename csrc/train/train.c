/* The second phase of training: word counts to a tokenizer. */
#include "spec/spec.h"
#include "train/letters.h"
#include "train/parity.h"
#include "train/trainer.h"
#include "train/unigram.h"

enum { DEFAULT_PIECE_CHARS = 16, MERGES_A_REPORT = 256 };

static size_t default_length(const pybpe_spec *pipeline) {
    if (pipeline->model == PYBPE_MODEL_UNIGRAM) return DEFAULT_PIECE_CHARS;
    if (pipeline->model != PYBPE_MODEL_WORDPIECE) return PYBPE_MAX_TOKEN_BYTES;
    /* WordPiece would never use a token that is longer than the words that it accepts. */
    return spec_max_word_chars(pipeline);
}

static bool read_options(Context *context, const pybpe_trainer *trainer,
                         const pybpe_train_options *given, pybpe_train_options *options) {
    TRY(pb_read_options(context, given, options, sizeof *options));
    if (!options->base) options->base = trainer->pipeline;
    const pybpe_spec *pipeline = pybpe_tokenizer_spec(options->base);
    if (!options->vocab_size || options->vocab_size > PYBPE_MAX_TOKENS)
        return pb_fail(context, options->vocab_size ? PYBPE_LIMIT_EXCEEDED : PYBPE_INVALID_ARGUMENT,
                       "vocab_size is %zu, but must be from 1 to %d", options->vocab_size,
                       PYBPE_MAX_TOKENS);
    if (!(options->character_coverage >= 0 && options->character_coverage <= 1))
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "character_coverage must be from 0 to 1");
    if (options->flags & ~(uint32_t)(PYBPE_TIES_TO_LAST | PYBPE_BY_LIKELIHOOD | PYBPE_FIT_ALPHABET))
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "unknown training flags");
    if (options->special_token_count && !options->special_tokens)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "special_tokens must not be NULL");
    if (pipeline->model == PYBPE_MODEL_UNIGRAM && pipeline->flags & PYBPE_BYTE_LEVEL)
        return pb_fail(context, PYBPE_UNSUPPORTED, "Unigram is trained on characters, not bytes");
    if (pipeline->model == PYBPE_MODEL_WORD_LEVEL)
        return pb_fail(context, PYBPE_UNSUPPORTED, "a word-level vocabulary cannot be trained");
    if (!options->max_token_length) options->max_token_length = default_length(pipeline);
    if (!options->max_merges) options->max_merges = SIZE_MAX;
    if (!options->min_frequency) options->min_frequency = 1;
    if (!options->character_coverage) options->character_coverage = 1;
    return pb_parity_check(context, options);
}

pybpe_status pybpe_train_check(const pybpe_trainer *trainer, const pybpe_train_options *given,
                               pybpe_error *error) {
    if (!trainer) return pb_report_null("trainer", error);
    Context context = trainer->context;
    pybpe_train_options options;
    Lexicon lexicon = {0};
    bool ok = read_options(&context, trainer, given, &options) &&
              pb_lexicon_start(&context, &lexicon, &options) &&
              pb_add_alphabet(&context, &lexicon, &(pybpe_word_counts){0}, 1);
    pb_lexicon_free(&context, &lexicon);
    return pb_report(&context, ok, error);
}

bool pb_trainer_prepare(Context *context, pybpe_trainer *trainer, const pybpe_train_options *given,
                        pybpe_train_options *options, pybpe_word_counts *words) {
    TRY(read_options(context, trainer, given, options) &&
        pb_trainer_words(context, trainer, words));
    if (!words->word_count && trainer->dropped)
        return pb_fail(
            context, PYBPE_LIMIT_EXCEEDED,
            "no word fits in counting_bytes; raise it, or use a split that makes shorter words");
    return words->word_count || pb_fail(context, PYBPE_INVALID_ARGUMENT,
                                        "the corpus is empty: it has no words to train on");
}

static bool train_by_merging(Context *context, pybpe_trainer *trainer,
                             const pybpe_train_options *options, pybpe_tokenizer **tokenizer) {
    pybpe_merger *merger;
    TRY(!pybpe_merger_new(trainer, options, &merger, &context->error));
    pybpe_pair pair;
    uint32_t merged;
    bool ok;
    size_t end = pb_merger_last_size(merger);
    for (;;) {
        ok = !pybpe_merger_step(merger, &pair, &merged, &context->error);
        if (!ok || merged == PYBPE_NO_ID) break;
        if (merged % MERGES_A_REPORT == 0)
            trainer->progress.report(trainer->progress.user, merged, end);
    }
    pb_merger_stop(merger);
    ok = ok && !pybpe_merger_tokenizer(merger, tokenizer, &context->error);
    if (ok) trainer->progress.report(trainer->progress.user, end, end);
    pybpe_merger_free(merger);
    return ok;
}

static int admits(void *lexicon, pybpe_bytes token) { return pb_lexicon_admits(lexicon, token); }

static bool add_pieces(Context *context, Lexicon *lexicon, const Pieces *pieces) {
    for (size_t i = 0; i < pieces->scores.count; i++) {
        const uint32_t *bounds = pieces->bounds.items + i;
        pybpe_bytes piece = {(const char *)pieces->bytes.items + bounds[0], bounds[1] - bounds[0]};
        TRY(pb_lexicon_add(context, lexicon, piece));
        lexicon->scores.items[token_count(lexicon) - 1] = pieces->scores.items[i];
    }
    return true;
}

static bool train_unigram(Context *context, pybpe_trainer *trainer,
                          const pybpe_train_options *given, pybpe_tokenizer **tokenizer) {
    pybpe_train_options options;
    pybpe_word_counts words;
    Lexicon lexicon = {0};
    Alphabet alphabet = {0};
    WordList sorted = {0};
    Pieces pieces = {0};
    bool ok =
        pb_trainer_prepare(context, trainer, given, &options, &words) &&
        pb_lexicon_start(context, &lexicon, &options) &&
        pb_missing_letters(context, &lexicon, &words, options.character_coverage, &alphabet) &&
        pb_lexicon_check_room(context, &lexicon, alphabet.count) &&
        pb_sort_words(context, &words, &sorted);
    if (ok) {
        words = words_of(&sorted);
        UnigramSettings settings = {.words = &words,
                                    .alphabet = &alphabet,
                                    .piece_count = room_left(&lexicon),
                                    .max_piece_chars = options.max_token_length,
                                    .thread_count = trainer->thread_count,
                                    .filter = {admits, &lexicon},
                                    .progress = trainer->progress};
        ok = pb_learn_unigram(context, &settings, &pieces) &&
             add_pieces(context, &lexicon, &pieces) &&
             pb_lexicon_compile(context, &lexicon, tokenizer);
    }
    if (ok)
        trainer->progress.report(trainer->progress.user, options.vocab_size, options.vocab_size);
    RELEASE(context, pieces.bytes);
    RELEASE(context, pieces.bounds);
    RELEASE(context, pieces.scores);
    pb_word_list_free(context, &sorted);
    RELEASE(context, alphabet);
    pb_lexicon_free(context, &lexicon);
    return ok;
}

pybpe_status pybpe_train(pybpe_trainer *trainer, const pybpe_train_options *given,
                         pybpe_tokenizer **tokenizer, pybpe_error *error) {
    if (tokenizer) *tokenizer = NULL;
    if (!trainer || !tokenizer) return pb_report_null("trainer and tokenizer", error);
    Context context = trainer->context;
    pybpe_train_options options;
    if (!read_options(&context, trainer, given, &options)) return pb_report(&context, false, error);
    bool unigram = pybpe_tokenizer_spec(options.base)->model == PYBPE_MODEL_UNIGRAM;
    bool ok = (unigram ? train_unigram : train_by_merging)(&context, trainer, &options, tokenizer);
    return pb_report(&context, ok, error);
}
