#include "normalize/step.h"

static const NormalizeMethod *method_of(uint32_t kind) {
    switch (kind) {
    case PYBPE_NORMALIZE_NFC:
    case PYBPE_NORMALIZE_NFD:
    case PYBPE_NORMALIZE_NFKC:
    case PYBPE_NORMALIZE_NFKD: return &pb_normal_form;
    case PYBPE_NORMALIZE_LOWERCASE:
    case PYBPE_NORMALIZE_STRIP_ACCENTS:
    case PYBPE_NORMALIZE_BERT:
    case PYBPE_NORMALIZE_NMT: return &pb_by_character;
    case PYBPE_NORMALIZE_STRIP: return &pb_strip;
    case PYBPE_NORMALIZE_REPLACE: return &pb_replace;
    case PYBPE_NORMALIZE_PREPEND: return &pb_prepend;
    case PYBPE_NORMALIZE_PRECOMPILED: return &pb_precompiled;
    case PYBPE_NORMALIZE_SENTENCEPIECE: return &pb_sentencepiece;
    default: return NULL;
    }
}

static bool compile_step(Context *context, const pybpe_spec *spec, const pybpe_step *given,
                         NormalizeStep *step) {
    *step = (NormalizeStep){.method = method_of(given->kind), .spec = given};
    step->is_last = given + 1 == spec->normalizers + spec->normalizer_count;
    if (!step->method)
        return pb_fail(context, PYBPE_UNSUPPORTED, "step kind %u is not a normalizer", given->kind);
    return !step->method->compile || step->method->compile(context, spec, step);
}

bool pb_normalizer_compile(Context *context, const pybpe_spec *spec, CpuLevel level,
                           Normalizer *normalizer) {
    *normalizer = (Normalizer){.level = level};
    TRY(normalizer->steps = pb_allocate(context, spec->normalizer_count, sizeof(NormalizeStep)));
    for (size_t i = 0; i < spec->normalizer_count; i++) {
        normalizer->count++;
        if (!compile_step(context, spec, &spec->normalizers[i], &normalizer->steps[i])) {
            pb_normalizer_free(context, normalizer);
            return false;
        }
    }
    return true;
}

void pb_normalizer_free(Context *context, Normalizer *normalizer) {
    for (size_t i = 0; i < normalizer->count; i++) {
        NormalizeStep *step = &normalizer->steps[i];
        pb_free(context, step->sieve);
        pb_pattern_free(context, step->pattern);
        pb_charmap_free(context, &step->map);
        pb_trie_free(context, &step->symbols);
    }
    pb_free(context, normalizer->steps);
    *normalizer = (Normalizer){0};
}

void pb_normalize_scratch_free(Context *context, NormalizeScratch *scratch) {
    draft_free(context, &scratch->drafts[0]);
    draft_free(context, &scratch->drafts[1]);
    RELEASE(context, scratch->parts);
    pb_pattern_scratch_free(context, scratch->pattern);
    scratch->pattern = NULL;
}

bool pb_normalize(Context *context, const Normalizer *normalizer, NormalizeScratch *scratch,
                  TextView *text, unsigned cuts) {
    Rewrite rewrite = {context, scratch, *text, cuts, normalizer->level, .draft = scratch->drafts};
    draft_clear(rewrite.draft);
    for (size_t i = 0; i < normalizer->count && rewrite.text.size; i++)
        TRY(normalizer->steps[i].method->apply(&normalizer->steps[i], &rewrite) &&
            keep_going(context, rewrite.text.size));
    *text = rewrite.text;
    return true;
}

/* What a step adds once to a text is charged to each byte, since added tokens can leave texts of
 * one byte between them. */
static double growth_of(const NormalizeStep *step) {
    /* In UTF-8, a Hangul syllable decomposes to 3 times its size, and U+FDFA to 11 times. */
    enum { CANONICAL = 3, COMPATIBLE = 11, REPLACEMENT_BYTES = 3 };
    const pybpe_step *spec = step->spec;
    double text = (double)spec->text.size, rule = (double)step->map.longest_replacement;
    switch (spec->kind) {
    case PYBPE_NORMALIZE_NFC:
    case PYBPE_NORMALIZE_NFD:
    case PYBPE_NORMALIZE_BERT: return CANONICAL;
    case PYBPE_NORMALIZE_NFKC:
    case PYBPE_NORMALIZE_NFKD: return COMPATIBLE;
    case PYBPE_NORMALIZE_LOWERCASE: return 2;
    case PYBPE_NORMALIZE_PREPEND: return 1 + text;
    case PYBPE_NORMALIZE_REPLACE: /* an empty match can stand on both sides of a byte */
        return step_has_regex(spec) || spec->pattern.size == 0 ? 1 + 2 * text : MAX(text, 1);
    case PYBPE_NORMALIZE_PRECOMPILED: return MAX(rule, 1);
    case PYBPE_NORMALIZE_SENTENCEPIECE:
        return MAX(rule, REPLACEMENT_BYTES) * MAX(text, 1) + 2 * text;
    default: return 1;
    }
}

double pb_normalizer_growth(const Normalizer *normalizer) {
    double growth = 1;
    for (size_t i = 0; i < normalizer->count; i++) growth *= growth_of(&normalizer->steps[i]);
    return growth;
}

uint32_t pb_normalize_run_start(const Normalizer *normalizer) {
    uint32_t start = normalizer->count ? normalizer->steps[normalizer->count - 1].run_start : 0;
    return start ? start : ' ';
}

bool pb_normalize_seam(const Normalizer *normalizer, uint32_t *left, uint32_t *right) {
    for (size_t i = 0; i < normalizer->count; i++) {
        const NormalizeStep *step = &normalizer->steps[i];
        /* Stray bytes may be the halves of a character. */
        if (step->seamless || *left >= STRAY_BYTE || *right >= STRAY_BYTE) return false;
        TRY(step->method->seam(step, left, right));
    }
    return true;
}
