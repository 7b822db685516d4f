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
    OUT_OF_ORDER = MOST_BYTES + 1,
    LONGEST_RUN = 64
};
enum { COMMON_HAN = 0x4E00, COMMON_HAN_END = 0xA000 };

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
            for (const uint32_t *lower = pb_mappings + part->lower; *lower; lower++)
                size += utf8_write(out + size, *lower);
        }
    }
    if (flags & FORM_BERT_CHINESE) out[size++] = ' ';
    return size;
}

ALWAYS_INLINE void write_three(uint8_t *out, uint32_t code) {
    uint32_t bytes = 0x8080E0 | code >> 12 | (code << 2 & 0x3F00) | (code << 16 & 0x3F0000);
    memcpy(out, &bytes, sizeof bytes);
}

/* As `change`, with short cuts for the scripts in which BERT changes every character. */
ALWAYS_INLINE size_t change_quickly(unsigned forms, uint32_t code, uint8_t *out) {
    if (forms & FORM_BERT_CHINESE && code >= COMMON_HAN && code < COMMON_HAN_END) {
        write_three(out + 1, code);
        out[0] = out[4] = ' ';
        return 5;
    }
    if (forms & FORM_NOT_NFD && code - HANGUL_SYLLABLE < HANGUL_SYLLABLES) {
        uint32_t letters[LONGEST_DECOMPOSITION];
        size_t count = decompose(code, 0, letters);
        for (size_t i = 0; i < 3; i++) write_three(out + 3 * i, letters[i]);
        return 3 * count;
    }
    return form_of(code)->flags & forms ? change(forms, code, out) : utf8_write(out, code);
}

/* Gives up, and clears `in_order`, where `change` does. Scripts of three-byte characters have many
 * to change, so it goes on through those without the sieve. */
static bool change_all(Rewrite *rewrite, const Sieve *sieve, unsigned forms, bool *in_order) {
    TextView text = rewrite->text;
    SieveSearch search = rewrite_search(rewrite, sieve);
    for (size_t at = 0; sieve_next(&search, &at); rewrite->done = at) {
        size_t first = at, last = text.origins ? at : MIN(at + LONGEST_RUN * 3, text.size) - 1;
        uint8_t *start = rewrite_open(rewrite, at, at, LONGEST_RUN * MOST_BYTES), *out = start;
        TRY(start);
        Character next;
        do {
            next = character_at(text, at);
            size_t size = change_quickly(forms, next.code, out);
            if (UNLIKELY(size == OUT_OF_ORDER)) {
                pb_rewrite_discard(rewrite);
                *in_order = false;
                return true;
            }
            out += size;
            at += next.size;
        } while (at <= last && next.size == 3 && text.bytes[at] >= 0xE0);
        TRY(rewrite_accept(rewrite, (size_t)(out - start), first, at));
        if (text.origins && form_of(next.code)->flags & forms & MARKS)
            pb_rewrite_cover(rewrite, at);
    }
    return pb_rewrite_commit(rewrite);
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
    return !(forms & (FORM_NOT_LOWER | FORM_BERT_SPACE)) ||
           pb_fold_ascii(rewrite, forms & FORM_NOT_LOWER, forms & FORM_BERT_SPACE);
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
