/* A character map as tokenizers applies it. A short grapheme cluster is replaced whole by the
 * shortest rule that it starts with. In any other, rules apply to single characters. */
#include "normalize/step.h"
#include "text/forms.h"

enum { LONG_CLUSTER = 6 }; /* bytes */

/* Steps back over a character and returns its kind. */
static GraphemeKind kind_before(const uint8_t *text, size_t *at) {
    if (*at == 0) return GRAPHEME_CONTROL;
    Character last = utf8_read_last(text, *at);
    *at -= last.size;
    return form_of(last.code)->grapheme;
}

static bool is_control(GraphemeKind kind) {
    return kind == GRAPHEME_CONTROL || kind == GRAPHEME_CR || kind == GRAPHEME_LF;
}

static bool joins_hangul(GraphemeKind left, GraphemeKind right) {
    bool after_vowel = left == GRAPHEME_HANGUL_V || left == GRAPHEME_HANGUL_LV;
    if (right == GRAPHEME_HANGUL_T)
        return after_vowel || left == GRAPHEME_HANGUL_T || left == GRAPHEME_HANGUL_LVT;
    if (right == GRAPHEME_HANGUL_V) return after_vowel || left == GRAPHEME_HANGUL_L;
    return left == GRAPHEME_HANGUL_L && right >= GRAPHEME_HANGUL_L && right <= GRAPHEME_HANGUL_LVT;
}

/* Whether a cluster goes on across `at` (UAX #29). Flags need no rule here: half of one is never
 * part of a short cluster. */
static bool joins(TextView text, size_t at) {
    if (at == 0 || at == text.size) return false;
    GraphemeKind right = form_of(character_at(text, at).code)->grapheme;
    GraphemeKind left = kind_before(text.bytes, &at);
    if (is_control(left) || is_control(right)) return left == GRAPHEME_CR && right == GRAPHEME_LF;
    if (right >= GRAPHEME_SPACING_MARK || left == GRAPHEME_PREPEND) return true;
    if (right == GRAPHEME_CONSONANT) {
        bool linked = false;
        for (; left >= GRAPHEME_EXTEND; left = kind_before(text.bytes, &at))
            linked |= left == GRAPHEME_LINKER;
        return linked && left == GRAPHEME_CONSONANT;
    }
    if (right == GRAPHEME_PICTOGRAPH && left == GRAPHEME_JOINER) {
        do left = kind_before(text.bytes, &at);
        while (left >= GRAPHEME_NON_JOINER && left != GRAPHEME_JOINER);
        return left == GRAPHEME_PICTOGRAPH;
    }
    return joins_hangul(left, right);
}

/* Widens one character to its cluster, or far enough to show that the cluster is long. */
static void widen(TextView text, size_t *start, size_t *end) {
    while (*end - *start < LONG_CLUSTER && joins(text, *start)) kind_before(text.bytes, start);
    while (*end - *start < LONG_CLUSTER && joins(text, *end)) *end += character_at(text, *end).size;
}

/* New characters take the origins of the old ones in turn, and the last takes all that are left. */
static bool put(Rewrite *rewrite, size_t start, size_t end, pybpe_bytes replacement) {
    if (!rewrite->text.origins) return pb_rewrite_put(rewrite, start, end, replacement, start, end);
    do {
        const uint8_t *bytes = (const uint8_t *)replacement.data;
        size_t size = replacement.size ? utf8_read(bytes, replacement.size).size : 0;
        size_t next = size == replacement.size || start == end
                          ? end
                          : start + character_at(rewrite->text, start).size;
        TRY(pb_rewrite_put(rewrite, start, next, (pybpe_bytes){replacement.data, size}, start,
                           next));
        replacement = (pybpe_bytes){replacement.data + size, replacement.size - size};
        start = next;
    } while (replacement.size);
    return true;
}

/* Where the map removes a text's first characters, tokenizers gives their offset to the next one.
 * That fault decides whether the first word gets a space mark, so the ids depend on it. */
static void move_to_start(Rewrite *rewrite, Origin old_first) {
    Origin *origins = rewrite->holder->origins.items, first = origins[0];
    ASSERT(rewrite->text.origins == origins);
    for (size_t at = 0; at < rewrite->text.size && origins[at].start == first.start; at++)
        origins[at].start = old_first.start;
}

static bool apply(const NormalizeStep *step, Rewrite *rewrite) {
    TextView text = rewrite->text;
    Origin first = text.origins ? text.origins[0] : (Origin){0};
    SieveSearch search = rewrite_search(rewrite, step->sieve);
    for (size_t at = 0; sieve_next(&search, &at);) {
        size_t size = character_at(text, at).size, start = at, end = at + size;
        widen(text, &start, &end);
        Rule rule = {0};
        if (end - start > size && end - start < LONG_CLUSTER && start >= rewrite->done)
            rule = pb_charmap_find(&step->map, text.bytes + start, end - start, false);
        if (!rule.size) {
            start = at;
            end = at + size;
            rule = pb_charmap_find(&step->map, text.bytes + at, size, false);
        }
        if (rule.size) TRY(put(rewrite, start, end, rule.replacement));
        at = end;
    }
    bool may_have_moved = step->keeps_start && text.origins && rewrite->edited;
    TRY(pb_rewrite_commit(rewrite));
    if (may_have_moved && rewrite->text.size) move_to_start(rewrite, first);
    return !step->folds_blanks || pb_fold_ascii(rewrite, false, true);
}

/* A rule for a Prepend character could swallow whatever stands left of a seam. */
static bool has_rule_for_prepend(const NormalizeStep *step) {
    enum { PREPENDS_END = 0x12000 };
    for (uint32_t code = 0; code < PREPENDS_END; code++) {
        uint8_t bytes[4];
        if (form_of(code)->grapheme == GRAPHEME_PREPEND &&
            pb_charmap_find(&step->map, bytes, utf8_write(bytes, code), false).size)
            return true;
    }
    return false;
}

static bool compile(Context *context, const pybpe_spec *spec, NormalizeStep *step) {
    for (size_t i = 0; i < spec->splitter_count; i++)
        step->keeps_start |= spec->splitters[i].kind == PYBPE_SPLIT_METASPACE &&
                             spec->splitters[i].flags & PYBPE_STEP_FIRST_ONLY;
    TRY(step_new_sieve(context, step));
    TRY(pb_charmap_compile(context, step->spec->pattern, &step->map, step->sieve));
    /* CR stays in the sieve, as it makes a cluster with LF. */
    step->folds_blanks = pb_charmap_has_plain_blanks(&step->map);
    if (step->folds_blanks) step->sieve->ascii['\t'] = step->sieve->ascii['\n'] = false;
    step->seamless = has_rule_for_prepend(step);
    return true;
}

static bool seam(const NormalizeStep *step, uint32_t *left, uint32_t *right) {
    GraphemeKind before = form_of(*left)->grapheme, after = form_of(*right)->grapheme;
    return before <= GRAPHEME_CONTROL && after <= GRAPHEME_LF && !joins_hangul(before, after) &&
           pb_charmap_seam(&step->map, left, right);
}

const NormalizeMethod pb_precompiled = {compile, apply, seam};
