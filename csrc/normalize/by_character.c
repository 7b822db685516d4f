/* Steps that change each character by itself: Lowercase, StripAccents, Nmt and BERT's. Each is a
 * set of FORM_ flags, which say what to do to the characters that have them. */
#include "normalize/step.h"
#include "text/forms.h"

enum {
    CONTROLS = FORM_BERT_CONTROL | FORM_NMT_CONTROL,
    SPACES = FORM_BERT_SPACE | FORM_NMT_SPACE,
    MARKS = FORM_MARK | FORM_BERT_ACCENT,
    BERT_CLEAN = FORM_BERT_CONTROL | FORM_BERT_SPACE,
    BERT_NFD = FORM_NOT_NFD | FORM_COMBINING,
    MOST_BYTES = 64, /* that one character becomes */
    OUT_OF_ORDER = MOST_BYTES + 1
};

/* Writes what a character becomes and returns its size, or OUT_OF_ORDER if that leaves a mark that
 * may have to change places with its neighbours. */
ALWAYS_INLINE size_t change(unsigned forms, uint32_t code, uint8_t *out) {
    const Form *form = form_of(code);
    unsigned flags = form->flags & forms;
    if (flags & CONTROLS) return 0;
    if (flags & SPACES) return utf8_write(out, ' ');

    uint32_t parts[LONGEST_DECOMPOSITION];
    size_t size = 0, count = 1;
    if (flags & FORM_NOT_NFD) count = decompose(code, form->nfd, parts);
    else parts[0] = code;
    if (flags & FORM_BERT_CHINESE) out[size++] = ' ';
    for (size_t i = 0; i < count; i++) {
        const Form *part = form_of(parts[i]);
        if (!(part->flags & forms & (MARKS | FORM_COMBINING | FORM_NOT_LOWER))) {
            size += utf8_write(out + size, parts[i]);
        } else if (!(part->flags & forms & MARKS)) {
            if (part->flags & forms & FORM_COMBINING) return OUT_OF_ORDER;
            for (const uint32_t *lower = pb_spellings + part->lower; *lower; lower++)
                size += utf8_write(out + size, *lower);
        }
    }
    if (flags & FORM_BERT_CHINESE) out[size++] = ' ';
    return size;
}

/* Gives up, and clears `in_order`, where `change` does. */
static bool change_all(Rewrite *rewrite, const Sieve *sieve, unsigned forms, bool *in_order) {
    Scan scan = rewrite_scan(rewrite, sieve);
    for (size_t at = 0; scan_next(&scan, &at);) {
        Character next = character_at(rewrite->text, at);
        uint8_t *out = rewrite_open(rewrite, at, at + next.size, MOST_BYTES);
        TRY(out);
        size_t size = change(forms, next.code, out);
        if (UNLIKELY(size == OUT_OF_ORDER)) {
            pb_rewrite_discard(rewrite);
            *in_order = false;
            return true;
        }
        TRY(rewrite_accept(rewrite, size, at, at + next.size));
        if (UNLIKELY(rewrite->text.origins) && form_of(next.code)->flags & forms & MARKS)
            pb_rewrite_cover(rewrite, at + next.size);
        at += next.size;
    }
    return pb_rewrite_commit(rewrite);
}

/* Capitals and line ends are too common for the sieve, and keep their size. */
ALWAYS_INLINE Lanes fold_ascii(Lanes bytes, Lanes lower, Lanes clean) {
    Lanes capital = (Lanes)(bytes - 'A' <= 'Z' - 'A') & lower;
    Lanes space = (Lanes)((bytes == '\t') | (bytes == '\n') | (bytes == '\r')) & clean;
    return (bytes & ~space) | ((capital | space) & ' ');
}

static bool change_ascii(Rewrite *rewrite, unsigned forms) {
    Lanes lower = (Lanes){0} - (uint8_t)((forms & FORM_NOT_LOWER) != 0);
    Lanes clean = (Lanes){0} - (uint8_t)((forms & FORM_BERT_SPACE) != 0);
    size_t size = rewrite->text.size, width = MIN(size, sizeof(Lanes));
    uint8_t *out = NULL;
    if (size < sizeof(Lanes)) {
        Lanes bytes = {0};
        memcpy(&bytes, rewrite->text.bytes, size);
        Lanes folded = fold_ascii(bytes, lower, clean);
        if (!lanes_mask((Lanes)(folded != bytes))) return true;
        TRY(out = pb_rewrite_in_place(rewrite));
        memcpy(out, &folded, size);
        return true;
    }
    const uint8_t *text = rewrite->text.bytes;
    for (size_t next = 0; next < size; next += width) {
        size_t at = MIN(next, size - width);
        Lanes bytes = lanes_load(text + at), folded = fold_ascii(bytes, lower, clean);
        if (!out) {
            if (!lanes_mask((Lanes)(folded != bytes))) continue;
            TRY(out = pb_rewrite_in_place(rewrite));
        }
        memcpy(out + at, &folded, sizeof folded);
    }
    return true;
}

static bool apply(const NormalizeStep *step, Rewrite *rewrite) {
    unsigned forms = step->forms, early = forms & (BERT_CLEAN | FORM_BERT_CHINESE);
    bool in_order = true;
    TRY(change_all(rewrite, step->sieve, forms, &in_order));
    if (!in_order) {
        TRY(change_all(rewrite, step->sieve, early, &in_order));
        TRY(pb_put_in_form(rewrite, step->sieve, FORM_NOT_NFD));
        TRY(change_all(rewrite, step->sieve, forms & ~(early | BERT_NFD), &in_order));
    }
    return !(forms & (FORM_NOT_LOWER | FORM_BERT_SPACE)) || change_ascii(rewrite, forms);
}

static unsigned forms_of(const pybpe_step *step) {
    if (step->kind == PYBPE_NORMALIZE_LOWERCASE) return FORM_NOT_LOWER;
    if (step->kind == PYBPE_NORMALIZE_STRIP_ACCENTS) return FORM_MARK;
    if (step->kind == PYBPE_NORMALIZE_NMT) return FORM_NMT_CONTROL | FORM_NMT_SPACE;
    return (step->flags & PYBPE_STEP_CLEAN ? BERT_CLEAN : 0) |
           (step->flags & PYBPE_STEP_PAD_CHINESE ? FORM_BERT_CHINESE : 0) |
           (step->flags & PYBPE_STEP_STRIP_ACCENTS ? BERT_NFD | FORM_BERT_ACCENT : 0) |
           (step->flags & PYBPE_STEP_LOWERCASE ? FORM_NOT_LOWER : 0);
}

static bool compile(Context *context, const pybpe_spec *spec, NormalizeStep *step) {
    (void)spec;
    step->forms = forms_of(step->spec);
    TRY(step_new_sieve(context, step));
    pb_sieve_add_forms(step->sieve, step->forms);
    for (uint8_t byte[4] = {0}; *byte < 0x80; ++*byte)
        if (form_of(*byte)->flags & step->forms & ~(FORM_NOT_LOWER | FORM_BERT_SPACE))
            pb_sieve_add(step->sieve, byte);
    return true;
}

static pybpe_bytes changed(const NormalizeStep *step, uint32_t code, uint8_t *out) {
    size_t size = change(step->forms, code, out);
    return (pybpe_bytes){(const char *)out, size == OUT_OF_ORDER ? 0 : size};
}

static bool seam(const NormalizeStep *step, uint32_t *left, uint32_t *right) {
    uint8_t out[MOST_BYTES];
    return last_character(changed(step, *left, out), left) &&
           first_character(changed(step, *right, out), right);
}

const NormalizeMethod pb_by_character = {compile, apply, seam};
