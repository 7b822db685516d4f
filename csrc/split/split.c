#include "split/split.h"

#include "base/bits.h"
#include "spec/spec.h"

enum { SHORTEST_LONG_TEXT = 3 * LANE_BYTES };

static Scanners scanners_for(CpuLevel level) {
#if defined(__x86_64__)
    if (level == CPU_AVX512) return (Scanners){pb_scan_short_avx512, pb_scan_avx512};
    if (level == CPU_AVX2) return (Scanners){pb_scan_short_avx2, pb_scan_avx2};
#elif defined(__aarch64__)
    if (level == CPU_NEON) return (Scanners){pb_scan_neon, pb_scan_neon};
#endif
    (void)level;
    return (Scanners){pb_scan_portable, pb_scan_portable};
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
    splitter->scanners = scanners_for(level);
    for (uint32_t byte = 0; byte < 256; byte++)
        for (uint32_t bit = 0, found = 0; bit < 8; bit++)
            if (byte >> bit & 1) splitter->tables.bit_places[byte][found++] = bit;
    for (uint32_t code = 0; level == CPU_AVX512 && code < PAGE_CHARACTERS; code++)
        for (uint32_t bit = 0; bit < 8; bit++)
            splitter->tables.trait_sets[bit][code / 8] |=
                (uint8_t)((traits_of(code) >> bit & 1) << code % 8);
    for (unsigned byte = 0; byte < 256; byte++) {
        uint8_t letter[4] = {0};
        utf8_write(letter, printable_of_byte((uint8_t)byte));
        memcpy(splitter->alphabet.letters[byte], letter, sizeof *splitter->alphabet.letters);
    }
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
        size_t taken;
        TRY(pb_recognize_steps(context, given, spec->splitter_count - at, &step->rules, &taken));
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
    for (size_t i = 0; i < splitter->count; i++) {
        pb_pattern_free(context, splitter->steps[i].pattern);
        pb_runs_free(context, splitter->steps[i].rules.runs);
    }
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
    RELEASE(context, scratch->masks);
    if (scratch->pattern) pb_pattern_scratch_free(context, scratch->pattern);
}

/* Sets the cuts at the bounds of the words, and returns whether text lies between any two. */
static bool mark_cuts(const Scan *scan, const Words *words) {
    memset(scan->cuts, 0, scan_lane_count(scan->size) * sizeof *scan->cuts);
    bool has_gaps = false;
    for (size_t i = 1; i < words->count; i++) {
        bits_add(scan->cuts, words->starts[i] - words->starts[0]);
        if (words->ends[i - 1] == words->starts[i]) continue;
        bits_add(scan->cuts, words->ends[i - 1] - words->starts[0]);
        has_gaps = true;
    }
    return has_gaps;
}

/* Leaves out the spans that lie between `words`. */
static void drop_gaps(const Words *words, Spans *spans) {
    uint32_t *starts = spans->starts.items, *ends = spans->ends.items;
    size_t kept = 0;
    for (size_t i = 0, word = 0; i < spans->starts.count; i++) {
        while (words->ends[word] <= starts[i]) word++;
        starts[kept] = starts[i];
        ends[kept] = ends[i];
        kept += words->starts[word] <= starts[i];
    }
    spans->starts.count = spans->ends.count = kept;
}

/* Runs the step at `*index` over all the words at once. The steps after it that have a scanner too
 * take its words as cuts, with no list between; `*index` is left at the last of them. */
static bool scan_words(Context *context, const Splitter *splitter, size_t *index,
                       SplitScratch *scratch, const Words *words, Spans *spans) {
    uint32_t start = words->starts[0], end = words->ends[words->count - 1];
    size_t lane_count = scan_lane_count(end - start);
    TRY(RESET(context, scratch->masks,
              (MASK_COUNT + 1) * lane_count + CACHE_LINE / sizeof(uint64_t)));
    uint64_t *room = scratch->masks.items;
    room += -(uintptr_t)room % CACHE_LINE / sizeof *room;
    Scan scan = {.rules = splitter->steps[*index].rules,
                 .text = words->text.bytes + start,
                 .size = end - start,
                 .has_cuts = words->count > 1,
                 .cuts = room,
                 .masks = room + lane_count,
                 .tables = &splitter->tables};
    Scanner *scanner = scan.size < SHORTEST_LONG_TEXT ? splitter->scanners.for_short_text
                                                      : splitter->scanners.for_long_text;
    bool has_gaps = scan.has_cuts && mark_cuts(&scan, words);
    while (!drops_space(scan.rules.family) && *index + 1 < splitter->count &&
           splitter->steps[*index + 1].rules.family != FAMILY_NONE) {
        TRY(scanner(context, &scan, start, NULL));
        ++*index;
        scan.rules = splitter->steps[*index].rules;
        scan.has_cuts = true;
    }
    TRY(scanner(context, &scan, start, spans));
    /* A huge word's masks are over twice its size, and the model will need memory next. */
    RELEASE_IF_HUGE(context, scratch->masks);
    if (!drops_space(scan.rules.family)) {
        if (!has_gaps) return spans_end_contiguous(context, spans, end);
        TRY(APPEND(context, spans->ends, spans->starts.items + 1, spans->starts.count - 1));
        TRY(PUSH(context, spans->ends, end));
    }
    if (has_gaps) drop_gaps(words, spans);
    return true;
}

bool pb_split(Context *context, const Splitter *splitter, SplitScratch *scratch, TextStart position,
              Words *words) {
    Spans *spans = &scratch->spans[1];
    for (size_t i = 0, rewritten = 0; i < splitter->count && words->count > 0; i++) {
        const SplitStep *step = &splitter->steps[i];
        spans = &scratch->spans[spans == scratch->spans]; /* the other one */
        spans_clear(spans);
        if (position == AFTER_SEAM && i > splitter->seam_step) position = AFTER_WORD;
        if (step->rules.family != FAMILY_NONE) {
            TRY(scan_words(context, splitter, &i, scratch, words, spans));
        } else if (rewrites(step->spec)) {
            Draft *draft = &scratch->drafts[rewritten++ % 2];
            TRY(step->spec->kind == PYBPE_SPLIT_BYTE_ALPHABET
                    ? pb_rewrite_in_alphabet(context, &splitter->alphabet, words, draft, spans)
                    : pb_rewrite(context, step->spec, words, position, draft, spans));
            TRY(check_split_size(context, draft->bytes.count));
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
    if (traits_of(left) & traits_of(right) & TRAIT_HAN) return false;
    if (class_of(left) == CLASS_NUMBER) return class_of(right) != CLASS_NUMBER;
    return is_letter(left) && !is_letter(right) && class_of(right) != CLASS_MARK && right != '\'';
}

static bool is_blank_or_mark(const pybpe_step *step, uint32_t code) {
    return code == ' ' || code == mark_of(step).code;
}

static bool always_cuts(const SplitStep *step, uint32_t left, uint32_t right) {
    if (step->rules.family == FAMILY_RUNS)
        return pb_runs_seam(&step->rules, left, right) == RUN_CUTS;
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
    for (const SplitStep *last = &splitter->steps[splitter->count - 1]; step < last; step++)
        if (step->rules.family != FAMILY_RUNS || step[1].rules.family == FAMILY_NONE ||
            pb_runs_seam(&step->rules, *left, *right) != RUN_STAYS_AWAY)
            break;
    return always_cuts(step, *left, *right) ? SEAM_BETWEEN_WORDS : SEAM_NO;
}
