/* NFD, NFKD, NFC and NFKC (UAX #15). */
#include "normalize/step.h"
#include "text/forms.h"

enum { COMPOSING = FORM_NOT_NFC | FORM_NOT_NFKC, COMPATIBLE = FORM_NOT_NFKD | FORM_NOT_NFKC };
enum { SHORT_RUN = 32, COMBINING_CLASSES = 256 };

static void insertion_sort(FormPart *marks, size_t count) {
    for (size_t i = 1; i < count; i++) {
        FormPart mark = marks[i];
        size_t to = i;
        for (; to > 0 && marks[to - 1].combining_class > mark.combining_class; to--)
            marks[to] = marks[to - 1];
        marks[to] = mark;
    }
}

static bool counting_sort(Context *context, FormPart *marks, size_t count) {
    FormPart *sorted = pb_allocate(context, count, sizeof *sorted);
    TRY(sorted);
    size_t places[COMBINING_CLASSES + 1] = {0};
    for (size_t i = 0; i < count; i++) places[marks[i].combining_class + 1]++;
    for (size_t i = 0; i < COMBINING_CLASSES; i++) places[i + 1] += places[i];
    for (size_t i = 0; i < count; i++) sorted[places[marks[i].combining_class]++] = marks[i];
    memcpy(marks, sorted, count * sizeof *marks);
    pb_free(context, sorted);
    return true;
}

static bool order_marks(Context *context, FormPart *parts, size_t count) {
    for (size_t start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && parts[end].combining_class;) end++;
        if (end - start <= SHORT_RUN) insertion_sort(parts + start, end - start);
        else TRY(counting_sort(context, parts + start, end - start));
    }
    return true;
}

/* The character that two make, or 0. */
static uint32_t composition(uint32_t first, uint32_t second) {
    if (!(form_of(second)->flags & FORM_COMPOSES_SECOND)) return 0;
    uint32_t lead = first - HANGUL_LEAD, syllable = first - HANGUL_SYLLABLE;
    uint32_t vowel = second - HANGUL_VOWEL, trail = second - HANGUL_TRAIL;
    if (lead < HANGUL_LEADS && vowel < HANGUL_VOWELS)
        return HANGUL_SYLLABLE + (lead * HANGUL_VOWELS + vowel) * HANGUL_TRAILS;
    if (syllable < HANGUL_SYLLABLES && syllable % HANGUL_TRAILS == 0 && trail < HANGUL_TRAILS)
        return first + trail;
    if (!(form_of(first)->flags & FORM_COMPOSES_FIRST)) return 0;

    const Composition *found = pb_compositions;
    for (size_t count = COMPOSITION_COUNT; count > 1; count -= count / 2) {
        const Composition *middle = found + count / 2;
        if (middle->first < first || (middle->first == first && middle->second <= second))
            found = middle;
    }
    return found->first == first && found->second == second ? found->composed : 0;
}

/* Returns how many parts are left. */
static size_t compose(FormPart *parts, size_t count) {
    FormPart *starter = NULL, *out = parts;
    for (size_t i = 0; i < count; i++) {
        FormPart part = parts[i];
        bool reaches =
            starter && (starter == out - 1 || out[-1].combining_class < part.combining_class);
        uint32_t composed = reaches ? composition(starter->code, part.code) : 0;
        if (composed) {
            starter->code = composed;
            starter->sources += part.sources;
        } else {
            if (!part.combining_class) starter = out;
            *out++ = part;
        }
    }
    return (size_t)(out - parts);
}

static bool gather_parts(Rewrite *rewrite, size_t start, size_t end, unsigned form) {
    NormalizeScratch *scratch = rewrite->scratch;
    scratch->parts.count = 0;
    while (start < end) {
        Character next = character_at(rewrite->text, start);
        const Form *known = form_of(next.code);
        uint32_t codes[LONGEST_DECOMPOSITION];
        size_t count = decompose(next.code, form & COMPATIBLE ? known->nfkd : known->nfd, codes);
        TRY(RESERVE(rewrite->context, scratch->parts, count));
        for (size_t i = 0; i < count; i++)
            scratch->parts.items[scratch->parts.count++] =
                (FormPart){codes[i], form_of(codes[i])->combining_class, i == 0};
        start += next.size;
    }
    return true;
}

/* As in tokenizers, origins stay in their order when marks change places. */
static bool rewrite_segment(Rewrite *rewrite, size_t start, size_t end, unsigned form) {
    TRY(gather_parts(rewrite, start, end, form));
    FormPart *parts = rewrite->scratch->parts.items;
    size_t count = rewrite->scratch->parts.count;
    TRY(order_marks(rewrite->context, parts, count));
    if (form & COMPOSING) count = compose(parts, count);

    uint8_t *out = rewrite_open(rewrite, start, end, count * 4);
    TRY(out);
    for (size_t i = 0, used = start; i < count; i++) {
        size_t source = used, size = utf8_write(out, parts[i].code);
        for (unsigned n = 0; rewrite->text.origins && n < parts[i].sources; n++)
            used += character_at(rewrite->text, used).size;
        TRY(rewrite_accept(rewrite, size, source, used));
        out += size;
    }
    RELEASE_IF_HUGE(rewrite->context, rewrite->scratch->parts);
    return true;
}

bool pb_put_in_form(Rewrite *rewrite, const Sieve *sieve, unsigned form) {
    TextView text = rewrite->text;
    SieveSearch search = rewrite_search(rewrite, sieve);
    for (size_t at = 0; sieve_next(&search, &at);) {
        size_t start = at;
        bool in_form = true;
        for (unsigned last_class = 0; at < text.size;) {
            Character next = character_at(text, at);
            const Form *known = form_of(next.code);
            if (!(known->flags & (form | FORM_COMBINING))) break;
            in_form &= !(known->flags & form) && known->combining_class >= last_class;
            last_class = known->combining_class;
            at += next.size;
        }
        if (in_form) continue;
        if (start > 0 && form & COMPOSING) start -= utf8_read_last(text.bytes, start).size;
        TRY(rewrite_segment(rewrite, start, at, form));
    }
    return pb_rewrite_commit(rewrite);
}

static bool compile(Context *context, const pybpe_spec *spec, NormalizeStep *step) {
    static const unsigned forms[] = {[PYBPE_NORMALIZE_NFC] = FORM_NOT_NFC,
                                     [PYBPE_NORMALIZE_NFD] = FORM_NOT_NFD,
                                     [PYBPE_NORMALIZE_NFKC] = FORM_NOT_NFKC,
                                     [PYBPE_NORMALIZE_NFKD] = FORM_NOT_NFKD};
    (void)spec;
    step->forms = forms[step->spec->kind];
    TRY(step_new_sieve(context, step));
    pb_sieve_add_forms(step->sieve, step->forms | FORM_COMBINING);
    return true;
}

static bool apply(const NormalizeStep *step, Rewrite *rewrite) {
    return pb_put_in_form(rewrite, step->sieve, step->forms);
}

/* The right character must also be one that no later mark can change. */
static bool seam(const NormalizeStep *step, uint32_t *left, uint32_t *right) {
    unsigned changing = step->forms | FORM_COMBINING;
    unsigned composing = step->forms & COMPOSING ? FORM_COMPOSES_FIRST | FORM_NOT_NFD : 0;
    return !(form_of(*left)->flags & changing) &&
           !(form_of(*right)->flags & (changing | composing));
}

const NormalizeMethod pb_normal_form = {compile, apply, seam};
