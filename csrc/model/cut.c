/* Cutting words where the model would never join their parts. */
#include "model/model.h"

/* The short sizes are one below a power of two, so that ORing many sizes tells if any is above. */
enum {
    SHORT_WORD = 15,    /* the cache's fast size */
    SHORT_CJK_WORD = 7, /* replaces it for the rest of a window that has had a CJK word cut */
    LONG_WORD = 48,
    FIRST_CJK_LEAD = 0xE3
};

/* Unknown characters may be dropped, or fused with their neighbours, so none may touch a cut. */
static bool is_known(const Model *model, const uint8_t *character, size_t size) {
    return vocabulary_find_usable(&model->vocabulary, character, size) != PYBPE_NO_ID;
}

static bool has_unknowns(const Model *model) {
    return !(model->spec->flags & PYBPE_BYTE_LEVEL) && !model->vocabulary.falls_back_always;
}

static bool is_between_known(const Model *model, const uint8_t *text, size_t size, size_t at) {
    size_t left = utf8_read_last(text, at).size, right = utf8_read(text + at, size - at).size;
    bool drops =
        model->vocabulary.unknown == PYBPE_NO_ID || model->spec->flags & PYBPE_BYTE_FALLBACK;
    return is_known(model, text + at, right) && (!drops || is_known(model, text + at - left, left));
}

bool pb_model_seam(const Model *model, uint32_t left, uint32_t right) {
    uint8_t pair[8];
    size_t at = utf8_write(pair, left), size = at + utf8_write(pair + at, right);
    return model->junctions && !model->bpe.shortcuts &&
           pb_junctions_allow_cut(model->junctions, pair, size, at) &&
           (!has_unknowns(model) || is_between_known(model, pair, size, at));
}

static bool ends_in_cjk(const uint8_t *word, size_t size) {
    return size >= 3 && word[size - 3] >= FIRST_CJK_LEAD;
}

static size_t keep_between_known(const Model *model, Passage text, uint32_t *cuts, size_t count) {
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
static bool add_cuts(Context *context, const Model *model, Passage text, uint32_t start,
                     uint32_t end, size_t thinning, U32Array *starts) {
    TRY(RESERVE(context, *starts, end - start));
    uint32_t *cuts = starts->items + starts->count;
    size_t count =
        pb_junctions_find_cuts(model->junctions, text.bytes + start, end - start, start, cuts);
    if (has_unknowns(model)) count = keep_between_known(model, text, cuts, count);
    if (thinning > 1) {
        count /= thinning;
        for (size_t i = 0; i < count; i++) cuts[i] = cuts[i * thinning];
    }
    starts->count += count;
    return true;
}

/* A huge word is searched a slice at a time. If it falls apart into crumbs, as a run of spaces can,
 * the list of them would be many times its size, so only some cuts are made. */
static bool cut_word(Context *context, const Model *model, Passage text, uint32_t start,
                     uint32_t end, Spans *fragments) {
    enum { SLICE = 1 << 16, HUGE_WORD = 1 << 20, CRUMB_SIZE = 2, CRUMBS_TOGETHER = 8 };
    U32Array *starts = &fragments->starts;
    size_t first = starts->count;
    bool is_crumbling = false;
    TRY(PUSH(context, *starts, start));
    for (uint32_t from = start, to; from < end; from = to) {
        to = end - from > SLICE ? from + SLICE : end;
        while (to < end && utf8_is_continuation(text.bytes[to])) to++;
        is_crumbling |=
            from - start > HUGE_WORD && (starts->count - first) * CRUMB_SIZE > from - start;
        TRY(add_cuts(context, model, text, from, to, is_crumbling ? CRUMBS_TOGETHER : 1, starts));
    }
    TRY(PUSH(context, *starts, end));
    uint32_t *bounds = starts->items + first;
    size_t count = starts->count - first - 1;
    if (model->bpe.shortcuts && involves_shortcut(model, text.bytes, bounds, count))
        count = 1, bounds[1] = end;
    starts->count = first + count;
    return APPEND(context, fragments->ends, bounds + 1, count);
}

static bool copy_words(Context *context, const Words *words, size_t from, size_t to, Spans *spans) {
    return APPEND(context, spans->starts, words->starts + from, to - from) &&
           APPEND(context, spans->ends, words->ends + from, to - from);
}

/* Skips many words at a time, in a loop that compiles to vector code. */
static size_t next_long_word(const Words *words, size_t index, uint32_t short_size) {
    enum { GROUP = 32 };
    const uint32_t *starts = words->starts, *ends = words->ends;
    for (; index + GROUP <= words->count; index += GROUP) {
        uint32_t sizes = 0;
#pragma GCC unroll 1
        for (size_t i = 0; i < GROUP; i++) sizes |= ends[index + i] - starts[index + i];
        if (sizes > short_size) break;
    }
    while (index < words->count && ends[index] - starts[index] <= short_size) index++;
    return index;
}

const Words *pb_model_cut(Context *context, const Model *model, ModelScratch *scratch,
                          const Words *words) {
    /* Dropout stops merging a word once it passes over every pair, which in a whole sentence
     * would hardly ever happen. So words of characters, which may be sentences, are always cut. */
    bool cuts_all = scratch->merge_options.dropout > 0;
    if (!model->junctions || (cuts_all && model->spec->flags & PYBPE_BYTE_LEVEL)) return words;
    Spans *spans = &scratch->fragment_spans;
    spans_clear(spans);
    size_t copied = 0;
    uint32_t short_size = SHORT_WORD;
    for (size_t i = 0; (i = cuts_all ? i : next_long_word(words, i, short_size)) < words->count;
         i++) {
        uint32_t start = words->starts[i], end = words->ends[i];
        /* Words of scripts that have spaces recur as they are, unless they are very long. */
        bool is_cjk = ends_in_cjk(words->text.bytes + start, end - start);
        if (!cuts_all && !is_cjk && end - start <= LONG_WORD) continue;
        if (!copy_words(context, words, copied, i, spans) ||
            !cut_word(context, model, words->text, start, end, spans))
            return NULL;
        copied = i + 1;
        if (is_cjk) short_size = SHORT_CJK_WORD;
    }
    if (copied == 0) return words;
    if (!copy_words(context, words, copied, words->count, spans)) return NULL;
    scratch->fragments.text = words->text;
    words_point_at(&scratch->fragments, spans);
    return &scratch->fragments;
}
