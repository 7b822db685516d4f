/* Cutting words into fragments where the model would never join them (joins.h).
 *
 * The fragments of a word cover it, in order, and encode one by one to the word's ids. So leaving a
 * cut out is always right, and the choice of which words to cut changes only the speed. */
#include "model/model.h"

enum {
    SHORT_WORD = 15,    /* the cache's fast size */
    SHORT_CJK_WORD = 7, /* replaces it for the rest of a window that has had a CJK word cut */
    LONG_WORD = 48,
    ORDINARY_WORD = 8, /* the mean size is less in prose and in code */
    FIRST_CJK_LEAD = 0xE3,
    CJK_BYTES = 3,
    GROUP = 32 /* words whose sizes are looked at together */
};
_Static_assert(!(SHORT_WORD & (SHORT_WORD + 1)) && !(SHORT_CJK_WORD & (SHORT_CJK_WORD + 1)),
               "one below a power of two, so that ORing many sizes tells if any is above");

/* Unknown characters may be dropped, or fused with their neighbours, so none may touch a cut. */
ALWAYS_INLINE bool is_known(const Model *model, const uint8_t *bytes, Character character) {
    return character.code < TABLED_CHARACTERS
               ? model->symbol_ids[character.code] != PYBPE_NO_ID
               : vocabulary_find_usable(&model->vocabulary, bytes, character.size) != PYBPE_NO_ID;
}

static bool has_unknowns(const Model *model) {
    /* In tokenizers' Unigram, the bytes of a run of unknown characters share their offsets. */
    return scores_by_word(model) ||
           !(model->spec->flags & PYBPE_BYTE_LEVEL || model->vocabulary.falls_back_always);
}

ALWAYS_INLINE bool is_between_known(const Model *model, const uint8_t *text, size_t size,
                                    size_t at) {
    if (!is_known(model, text + at, utf8_read(text + at, size - at))) return false;
    bool drops =
        model->vocabulary.unknown == PYBPE_NO_ID || model->spec->flags & PYBPE_BYTE_FALLBACK;
    if (!drops) return true;
    Character left = utf8_read_last(text, at);
    return is_known(model, text + at - left.size, left);
}

bool pb_model_seam(const Model *model, uint32_t left, uint32_t right) {
    uint8_t pair[8];
    size_t at = utf8_write(pair, left), size = at + utf8_write(pair + at, right);
    return model->joins && !model->bpe.shortcuts && !scores_by_word(model) &&
           pb_joins_can_cut(model->joins, (TextView){pair, size, NULL}, at) &&
           (!has_unknowns(model) || is_between_known(model, pair, size, at));
}

bool pb_model_keeps_apart(const Model *model, uint8_t byte) {
    return model->spec->model == PYBPE_MODEL_BPE && model->drops_nothing && model->joins &&
           !model->bpe.shortcuts && pb_joins_keep_apart(model->joins, byte);
}

static size_t keep_between_known(const Model *model, TextView text, uint32_t *cuts, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (is_between_known(model, text.bytes, text.size, cuts[i])) cuts[kept++] = cuts[i];
    return kept;
}

/* A shortcut is for whole words only, and the cache cannot tell a word from a fragment. */
static bool involves_shortcut(const Model *model, const uint8_t *text, const uint32_t *bounds,
                              size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bpe_shortcut(model, text + bounds[i], bounds[i + 1] - bounds[i]) != PYBPE_NO_ID)
            return true;
    return bpe_shortcut(model, text + bounds[0], bounds[count] - bounds[0]) != PYBPE_NO_ID;
}

/* Appends the cuts in text[start .. end), or every `thinning`th of them. */
static bool add_cuts(Context *context, const Model *model, TextView text, uint32_t start,
                     uint32_t end, size_t thinning, U32Array *starts) {
    TRY(RESERVE(context, *starts, end - start));
    uint32_t *cuts = starts->items + starts->count;
    size_t count = pb_joins_find_cuts(model->joins, text, start, end, cuts);
    ASSERT(count == 0 || (cuts[0] > start && cuts[count - 1] < end));
    if (has_unknowns(model)) count = keep_between_known(model, text, cuts, count);
    if (thinning > 1) {
        count /= thinning;
        for (size_t i = 0; i < count; i++) cuts[i] = cuts[i * thinning];
    }
    starts->count += count;
    return true;
}

/* A huge word is searched a slice at a time. If its fragments are tiny, as in a run of spaces,
 * their list would be many times its size, so only some cuts are made. */
static bool cut_word(Context *context, const Model *model, TextView text, uint32_t start,
                     uint32_t end, bool with_ends, Spans *fragments) {
    enum { SLICE = 1 << 16, HUGE_WORD = 1 << 20, TINY_FRAGMENT = 2, THINNING = 8 };
    U32Array *starts = &fragments->starts;
    size_t first = starts->count;
    bool thins_out = false;
    TRY(PUSH(context, *starts, start));
    bool may_cut = !scores_by_word(model) || end - start <= LONGEST_CUT_UNIGRAM;
    for (uint32_t from = start, to; may_cut && from < end; from = to) {
        to = end - from > SLICE ? from + SLICE : end;
        while (to < end && utf8_is_continuation(text.bytes[to])) to++;
        thins_out |=
            from - start > HUGE_WORD && (starts->count - first) * TINY_FRAGMENT > from - start;
        TRY(add_cuts(context, model, text, from, to, thins_out ? THINNING : 1, starts));
    }
    /* With the end after them for a moment, the starts are the bounds of `count` fragments. */
    TRY(PUSH(context, *starts, end));
    uint32_t *bounds = starts->items + first;
    size_t count = starts->count - first - 1;
    if (model->bpe.shortcuts && involves_shortcut(model, text.bytes, bounds, count)) {
        count = 1;
        bounds[1] = end;
    }
    starts->count = first + count;
    return !with_ends || APPEND(context, fragments->ends, bounds + 1, count);
}

static bool copy_words(Context *context, const Words *words, size_t from, size_t to, Spans *spans) {
    return APPEND(context, spans->starts, words->starts + from, to - from) &&
           (words->is_contiguous || APPEND(context, spans->ends, words->ends + from, to - from));
}

/* Lists which of up to GROUP words from `first` are worth cutting. Words of scripts that have
 * spaces recur as they are, unless they are very long. */
static size_t list_worth_cutting(const Words *words, size_t first, uint32_t long_size,
                                 uint32_t *short_size, uint32_t *list) {
    const uint32_t *starts = words->starts + first, *ends = words->ends + first;
    size_t count = MIN(GROUP, words->count - first), long_count = 0, listed = 0;
    uint32_t sizes = 0;
    if (count == GROUP) { /* this compiles to vector code */
#pragma GCC unroll 1
        for (size_t i = 0; i < GROUP; i++) sizes |= ends[i] - starts[i];
        if (LIKELY(sizes <= *short_size)) return 0;
    }
    for (uint32_t i = 0; i < count; i++) { /* no branches: write each, but count only some */
        list[long_count] = i;
        long_count += ends[i] - starts[i] > *short_size;
    }
    for (size_t i = 0; i < long_count; i++) {
        uint32_t word = list[i];
        ASSERT(ends[word] - starts[word] >= CJK_BYTES);
        list[listed] = word;
        bool is_cjk = words->text.bytes[ends[word] - CJK_BYTES] >= FIRST_CJK_LEAD;
        listed += is_cjk | (ends[word] - starts[word] > long_size);
        *short_size = is_cjk ? SHORT_CJK_WORD : *short_size;
    }
    return listed;
}

const Words *pb_model_cut(Context *context, const Model *model, ModelScratch *scratch,
                          const Words *words) {
    /* Dropout stops merging a word once it passes over every pair, which in a whole sentence
     * would hardly ever happen. So words of characters, which may be sentences, are always cut. */
    bool cuts_all = scratch->merge_options.dropout > 0;
    scratch->uncut.count = 0;
    if (!model->joins || (cuts_all && model->spec->flags & PYBPE_BYTE_LEVEL)) return words;
    /* Among ordinary words of ASCII, the few long ones are not worth looking for. */
    if (!cuts_all && words->is_ascii && !scores_by_word(model) &&
        words->text.size < ORDINARY_WORD * words->count)
        return words;
    Spans *spans = &scratch->fragment_spans;
    spans_clear(spans);
    size_t copied = 0; /* the words before this are in `spans`, whole or cut */
    uint32_t short_size = SHORT_WORD;
    /* Unigram's words end only at white space, so they take in punctuation and recur less. */
    uint32_t long_size = scores_by_word(model) ? SHORT_WORD : LONG_WORD;
    for (size_t first = 0; first < words->count; first += cuts_all ? 1 : GROUP) {
        uint32_t list[GROUP];
        list[0] = 0;
        size_t count =
            cuts_all ? 1 : list_worth_cutting(words, first, long_size, &short_size, list);
        for (size_t i = 0; i < count; i++) {
            size_t word = first + list[i];
            if (!copy_words(context, words, copied, word, spans) ||
                !cut_word(context, model, words->text, words->starts[word], words->ends[word],
                          !words->is_contiguous, spans))
                return NULL;
            copied = word + 1;
        }
    }
    if (copied == 0) return words;
    if (!copy_words(context, words, copied, words->count, spans)) return NULL;
    if (words->is_contiguous &&
        !spans_end_contiguous(context, spans, words->ends[words->count - 1]))
        return NULL;
    scratch->uncut = *words;
    scratch->prefix.word = NULL;
    scratch->fragments.text = words->text;
    words_point_at(&scratch->fragments, spans);
    ASSERT(words_are_in_order(&scratch->fragments));
    return &scratch->fragments;
}

bool pb_model_encode_fragment(Context *context, const Model *model, ModelScratch *scratch,
                              const uint8_t *fragment, size_t size, Tokens *tokens) {
    const Words *words = &scratch->uncut;
    if (words->count == 0 || !scores_by_word(model))
        return pb_model_encode(context, model, scratch, fragment, size, tokens);
    size_t at = (size_t)(fragment - words->text.bytes), low = 0, high = words->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (words->starts[middle] <= at) low = middle;
        else high = middle;
    }
    ASSERT(words->starts[low] <= at && at + size <= words->ends[low]);
    return pb_unigram_encode_rest(context, model, scratch, word_at(words, low).bytes,
                                  (TextView){fragment, size, NULL}, tokens);
}
