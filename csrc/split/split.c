#include "split/split.h"

#include "spec/spec.h"

static Scanner *scanner_for(CpuLevel level) {
#if defined(__x86_64__)
    if (level == CPU_AVX512) return pb_scan_avx512;
    if (level == CPU_AVX2) return pb_scan_avx2;
#elif defined(__aarch64__)
    if (level == CPU_NEON) return pb_scan_neon;
#endif
    (void)level;
    return pb_scan_portable;
}

static bool rewrites(const pybpe_step *step) {
    return step->kind == PYBPE_SPLIT_METASPACE || step->kind == PYBPE_SPLIT_PREFIX_SPACE ||
           step->kind == PYBPE_SPLIT_BYTE_ALPHABET;
}

static Character delimiter_of(const pybpe_step *step) {
    return utf8_read((const uint8_t *)step->pattern.data, step->pattern.size);
}

/* Whether the step splits at one plain character, and keeps the text between. */
static bool has_delimiter(const pybpe_step *step) {
    return step->kind == PYBPE_SPLIT_PATTERN && !step_has_regex(step) &&
           !(step->flags & PYBPE_STEP_INVERT) && step->pattern.size > 0 &&
           delimiter_of(step).size == step->pattern.size && delimiter_of(step).code < STRAY_BYTE;
}

/* These leave ordinary words joined, so seams must come from a later step. */
static bool seldom_cuts(const pybpe_step *step) {
    return step->kind == PYBPE_SPLIT_PREFIX_SPACE || step->kind == PYBPE_SPLIT_DIGITS ||
           step->kind == PYBPE_SPLIT_PUNCTUATION || has_delimiter(step) ||
           (step->kind == PYBPE_SPLIT_METASPACE && !(step->flags & PYBPE_STEP_MERGED_WITH_NEXT));
}

static Character mark_of(const pybpe_step *step) {
    return utf8_read((const uint8_t *)step->text.data, step->text.size);
}

/* Gemma splits at blanks after its normalizer has replaced them all. */
static bool never_matches(const pybpe_spec *spec, const pybpe_step *step) {
    if (!has_delimiter(step) || step->pattern.size > 1 || spec->normalizer_count == 0) return false;
    const pybpe_step *last = &spec->normalizers[spec->normalizer_count - 1];
    return last->kind == PYBPE_NORMALIZE_REPLACE && !step_has_regex(last) &&
           bytes_equal(last->pattern, step->pattern) &&
           !memchr(last->text.data, *step->pattern.data, last->text.size);
}

bool pb_splitter_compile(Context *context, const pybpe_spec *spec, CpuLevel level,
                         Splitter *splitter) {
    splitter->scanner = scanner_for(level);
    for (uint32_t byte = 0; byte < 256; byte++)
        for (uint32_t bit = 0, found = 0; bit < 8; bit++)
            if (byte >> bit & 1) splitter->bit_places[byte][found++] = bit;
    TRY(splitter->steps = pb_allocate_zeroed(context, spec->splitter_count, sizeof(SplitStep)));
    size_t at = spec->splitter_count > 0 && never_matches(spec, spec->splitters);
    while (at < spec->splitter_count) {
        SplitStep *step = &splitter->steps[splitter->count++];
        const pybpe_step *given = &spec->splitters[at];
        step->spec = given;
        if (given->kind == PYBPE_SPLIT_METASPACE) {
            if (given->text.size == 0 || mark_of(given).size != given->text.size)
                return pb_fail(context, PYBPE_INVALID_DATA,
                               "Metaspace's mark is not one character");
            if (given->flags & PYBPE_STEP_FIRST_ONLY && at + spec->normalizer_count > 0)
                splitter->needs_first_origins = true;
        }
        splitter->rewrites |= rewrites(given);
        size_t taken = pb_recognize_steps(given, spec->splitter_count - at, &step->rules);
        if (!taken && given->kind == PYBPE_SPLIT_PATTERN)
            TRY(pb_pattern_compile(context, given, &step->pattern));
        at += MAX(taken, 1);
    }
    while (splitter->seam_step < splitter->count &&
           seldom_cuts(splitter->steps[splitter->seam_step].spec))
        splitter->seam_step++;
    return true;
}

void pb_splitter_free(Context *context, Splitter *splitter) {
    for (size_t i = 0; i < splitter->count; i++)
        if (splitter->steps[i].pattern) pb_pattern_free(context, splitter->steps[i].pattern);
    pb_free(context, splitter->steps);
}

double pb_splitter_growth(const Splitter *splitter) {
    double growth = 1;
    for (size_t i = 0; i < splitter->count; i++) {
        const pybpe_step *step = splitter->steps[i].spec;
        if (step->kind == PYBPE_SPLIT_METASPACE) growth *= 1 + (double)step->text.size;
        else if (rewrites(step)) growth *= 2;
    }
    return growth;
}

void pb_split_scratch_free(Context *context, SplitScratch *scratch) {
    for (size_t i = 0; i < 2; i++) {
        spans_free(context, &scratch->spans[i]);
        draft_free(context, &scratch->drafts[i]);
    }
    RELEASE(context, scratch->blocks);
    if (scratch->pattern) pb_pattern_scratch_free(context, scratch->pattern);
}

static bool scan_words(Context *context, const Splitter *splitter, const SplitStep *step,
                       SplitScratch *scratch, const Words *words, Spans *spans) {
    for (size_t i = 0; i < words->count; i++) {
        TextView word = word_at(words, i);
        TRY(RESET(context, scratch->blocks, word.size / BLOCK_BYTES + 1));
        Scan scan = {step->rules, word.bytes, word.size, scratch->blocks.items,
                     splitter->bit_places};
        size_t first = spans->starts.count;
        TRY(splitter->scanner(context, &scan, words->starts[i], spans));
        if (drops_space(step->rules.family)) continue;
        if (words->count == 1) {
            TRY(spans_end_contiguous(context, spans, words->ends[0]));
        } else if (spans->starts.count > first) {
            size_t found = spans->starts.count - first;
            TRY(APPEND(context, spans->ends, spans->starts.items + first + 1, found - 1));
            TRY(PUSH(context, spans->ends, words->ends[i]));
        }
    }
    /* A huge word's masks are over twice its size, and the model will need memory next. */
    RELEASE_IF_HUGE(context, scratch->blocks);
    return true;
}

static bool check_size(Context *context, size_t size) {
    return size <= INT32_MAX ||
           pb_fail(context, PYBPE_LIMIT_EXCEEDED, "a part of the text with no seam is over 2 GiB");
}

bool pb_split(Context *context, const Splitter *splitter, SplitScratch *scratch, TextStart position,
              Words *words) {
    Spans *spans = &scratch->spans[1];
    spans_clear(spans);
    TRY(check_size(context, words->text.size) && spans_push(context, spans, 0, words->text.size));
    words_point_at(words, spans);
    for (size_t i = 0, rewritten = 0; i < splitter->count; i++) {
        const SplitStep *step = &splitter->steps[i];
        spans = &scratch->spans[i % 2];
        spans_clear(spans);
        position.after_seam &= i <= splitter->seam_step;
        if (step->rules.family != FAMILY_NONE) {
            TRY(scan_words(context, splitter, step, scratch, words, spans));
        } else if (rewrites(step->spec)) {
            Draft *draft = &scratch->drafts[rewritten++ % 2];
            TRY(pb_rewrite(context, step->spec, words, position, draft, spans));
            TRY(check_size(context, draft->bytes.count));
            words->text = draft_view(draft);
        } else {
            TRY(pb_delimit(context, step, &scratch->pattern, words, spans));
        }
        words_point_at(words, spans);
        ASSERT(words_are_in_order(words));
        TRY(keep_going(context, words->text.size));
    }
    return true;
}

/* In every published pattern a word ends before a blank, after the last of some digits, and after
 * the last of some letters unless a contraction may follow; and nothing looks across that end. */
static bool ends_any_patterns_word(uint32_t left, uint32_t right) {
    if (right == ' ') return !is_space(left);
    if (class_of(left) == CLASS_NUMBER) return class_of(right) != CLASS_NUMBER;
    return is_letter(left) && !is_letter(right) && class_of(right) != CLASS_MARK && right != '\'';
}

static bool is_blank_or_mark(const pybpe_step *step, uint32_t code) {
    return code == ' ' || code == mark_of(step).code;
}

static bool always_cuts(const SplitStep *step, uint32_t left, uint32_t right) {
    bool at_space = is_space(left) || is_space(right);
    switch (step->spec->kind) {
    case PYBPE_SPLIT_PATTERN:
        if (step->rules.family != FAMILY_NONE) return ends_any_patterns_word(left, right);
        return !(step->spec->flags & (PYBPE_STEP_CONTIGUOUS | PYBPE_STEP_MERGED_WITH_NEXT |
                                      PYBPE_STEP_MERGED_WITH_PREVIOUS)) &&
               pb_pattern_seam(step->pattern, left, right) == MATCH_ENDS;
    case PYBPE_SPLIT_BERT:
        return at_space || (traits_of(left) | traits_of(right)) & TRAIT_PUNCTUATION;
    case PYBPE_SPLIT_WHITESPACE:
    case PYBPE_SPLIT_WORDS: return at_space;
    case PYBPE_SPLIT_METASPACE:
        return is_blank_or_mark(step->spec, right) &&
               !(step->spec->flags & PYBPE_STEP_CONTIGUOUS && is_blank_or_mark(step->spec, left));
    default: return false;
    }
}

SeamKind pb_split_seam(const Splitter *splitter, uint32_t *left, uint32_t *right) {
    for (size_t i = 0; i < splitter->seam_step; i++) {
        const pybpe_step *step = splitter->steps[i].spec;
        unsigned traits = traits_of(*left) | traits_of(*right);
        if (step->kind == PYBPE_SPLIT_DIGITS && traits & TRAIT_NUMERIC) {
            bool is_clean_cut = step->flags == 0 && !splitter->rewrites;
            return is_clean_cut && !seams_lie_inside_words(splitter) ? SEAM_BETWEEN_WORDS : SEAM_NO;
        }
        if (step->kind == PYBPE_SPLIT_PUNCTUATION && traits & TRAIT_PUNCTUATION) return SEAM_NO;
        if (has_delimiter(step) &&
            (*left == delimiter_of(step).code || *right == delimiter_of(step).code))
            return SEAM_NO;
        if (step->kind == PYBPE_SPLIT_METASPACE && *left == ' ') *left = mark_of(step).code;
        if (step->kind == PYBPE_SPLIT_METASPACE && *right == ' ') *right = mark_of(step).code;
    }
    if (seams_lie_inside_words(splitter)) return SEAM_INSIDE_WORD;
    const SplitStep *step = &splitter->steps[splitter->seam_step];
    return always_cuts(step, *left, *right) ? SEAM_BETWEEN_WORDS : SEAM_NO;
}
