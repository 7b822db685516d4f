#include "train/parity.h"

#include <float.h>

#include "train/trainer.h"

static const double DEFAULT_WINDOW_ALPHA = 2;

bool pb_parity_check(Context *context, const pybpe_train_options *options) {
    const pybpe_language *languages = options->languages;
    if (!options->language_count)
        return !(options->global_merges || options->window || options->window_alpha != 0) ||
               pb_fail(context, PYBPE_INVALID_ARGUMENT, "global_merges and window need languages");
    if (pybpe_tokenizer_spec(options->base)->model != PYBPE_MODEL_BPE ||
        options->flags & PYBPE_BY_LIKELIHOOD)
        return pb_fail(context, PYBPE_UNSUPPORTED, "only BPE by counts can be parity-aware");
    if (!(options->window_alpha >= 0 && options->window_alpha <= DBL_MAX))
        return pb_fail(context, PYBPE_INVALID_ARGUMENT, "window_alpha must be a positive number");
    for (size_t i = 0; i < options->language_count; i++) {
        if (!languages || !languages[i].text)
            return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                           "languages and their texts must not be NULL");
        double ratio = languages[i].ratio;
        if (!(ratio >= 0 && ratio <= DBL_MAX) || (ratio > 0 && languages[i].dev) ||
            (ratio > 0) != (languages[0].ratio > 0) || !languages[i].dev != !languages[0].dev)
            return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                           "either all languages have a dev text, or all a positive ratio, or none "
                           "has either");
    }
    return true;
}

static bool fill(Context *context, Corpus *corpus, const Lexicon *lexicon, pybpe_trainer *trainer,
                 size_t number) {
    pybpe_word_counts words;
    TRY(pb_trainer_words(context, trainer, &words));
    if (!words.word_count)
        return pb_fail(context, PYBPE_INVALID_ARGUMENT,
                       "the text or the dev text of language %zu is empty", number + 1);
    return pb_sequence_fill(context, &corpus->sequence, lexicon, &words, trainer->thread_count);
}

bool pb_parity_start(Context *context, Parity *parity, const Lexicon *lexicon,
                     const pybpe_train_options *options) {
    TRY(parity->languages = pb_allocate_zeroed(context, options->language_count, sizeof(Language)));
    parity->count = options->language_count;
    parity->window = options->window;
    double alpha = options->window_alpha > 0 ? options->window_alpha : DEFAULT_WINDOW_ALPHA;
    parity->largest_share = alpha / (double)parity->count;
    for (size_t i = 0; i < parity->count; i++) {
        const pybpe_language *given = options->languages + i;
        Language *language = parity->languages + i;
        TRY(fill(context, &language->text, lexicon, given->text, i));
        TRY(pb_corpus_rank(context, &language->text, lexicon, TIES_TO_LAST_PRINTED, 1, 1));
        language->ratio = given->ratio;
        language->first_total = language->text.sequence.total;
        if (!given->dev) continue;
        TRY(fill(context, &language->dev, lexicon, given->dev, i));
        TRY(pb_index_fill(context, &language->dev.pairs, &language->dev.sequence, 1, 1));
    }
    return true;
}

void pb_parity_free(Context *context, Parity *parity) {
    for (size_t i = 0; i < parity->count; i++) {
        pb_corpus_free(context, &parity->languages[i].text);
        pb_corpus_free(context, &parity->languages[i].dev);
    }
    pb_free(context, parity->languages);
    RELEASE(context, parity->turns);
    *parity = (Parity){0};
}

static bool has_dev(const Language *language) { return language->dev.pairs.slots; }

/* The higher, the worse off. */
static double need_of(const Language *language) {
    double total = (double)(has_dev(language) ? &language->dev : &language->text)->sequence.total;
    return language->ratio > 0 ? -((double)language->first_total / total / language->ratio) : total;
}

static bool has_had_its_share(const Parity *parity, const Language *language) {
    return parity->window &&
           (double)language->recent_turns / (double)parity->window > parity->largest_share;
}

static bool note_turn(Context *context, Parity *parity, Language *language) {
    U32Array *turns = &parity->turns;
    TRY(PUSH(context, *turns, (uint32_t)(language - parity->languages)));
    language->recent_turns++;
    if (turns->count > parity->window)
        parity->languages[turns->items[turns->count - 1 - parity->window]].recent_turns--;
    return true;
}

bool pb_parity_take_turn(Context *context, Parity *parity, Language **next) {
    /* If all have had their share, tokenizers gives the turn to the best off, and so does this. */
    Language *neediest = NULL, *best_off = NULL;
    for (size_t i = 0; i < parity->count; i++) {
        Language *language = parity->languages + i;
        if (language->is_exhausted) continue;
        double need = need_of(language);
        if (!best_off || need <= need_of(best_off)) best_off = language;
        if (!has_had_its_share(parity, language) && (!neediest || need > need_of(neediest)))
            neediest = language;
    }
    *next = neediest ? neediest : best_off;
    return !*next || !parity->window || note_turn(context, parity, *next);
}

bool pb_parity_merge(Context *context, Parity *parity, Rewriter *rewriter, PairKey key,
                     SymbolInfo symbol) {
    for (size_t i = 0; i < parity->count; i++) {
        Language *language = parity->languages + i;
        TRY(pb_corpus_merge(context, &language->text, rewriter, key, symbol));
        if (has_dev(language)) TRY(pb_corpus_merge(context, &language->dev, rewriter, key, symbol));
    }
    return true;
}
