/* Replace, which runs without PCRE2 for one byte and for the squeezing of spaces. */
#include "normalize/step.h"

enum { SHORT_REPLACEMENT = 8 };

/* Copies more than it must, so that hardly a branch hangs on the size. */
ALWAYS_INLINE void copy_within_block(uint8_t *out, const uint8_t *bytes, size_t size) {
    memcpy(out, bytes, SHORT_COPY);
    if (size > SHORT_COPY) memcpy(out + SHORT_COPY, bytes + SHORT_COPY, SIEVE_BLOCK - SHORT_COPY);
}

static bool replace_byte_in_blocks(Rewrite *rewrite, uint8_t byte, pybpe_bytes replacement) {
    uint8_t word[SHORT_REPLACEMENT] = {0}, padded[SIEVE_BLOCK + SHORT_COPY];
    if (replacement.size) memcpy(word, replacement.data, replacement.size);
    TextView text = rewrite->text;
    for (size_t base = 0; base < text.size; base += SIEVE_BLOCK) {
        const uint8_t *block = text.bytes + base;
        size_t left = text.size - base, size = MIN(left, SIEVE_BLOCK);
        if (left < sizeof padded) block = copy_padded(padded, sizeof padded, block, left);
        uint64_t matches = block_find(block, byte) & block_within(left);
        if (!matches) continue;

        uint8_t *start = rewrite_open(rewrite, base, base + size, sizeof word * SIEVE_BLOCK);
        TRY(start);
        uint8_t *out = start;
        size_t from = 0;
        for (; matches; matches &= matches - 1) {
            size_t match = (size_t)__builtin_ctzll(matches);
            copy_within_block(out, block + from, match - from);
            memcpy(out + (match - from), word, sizeof word);
            out += match - from + replacement.size;
            from = match + 1;
        }
        copy_within_block(out, block + from, size - from);
        rewrite->draft->bytes.count += (size_t)(out - start) + size - from;
    }
    return pb_rewrite_commit(rewrite);
}

bool pb_replace_byte(Rewrite *rewrite, uint8_t byte, pybpe_bytes replacement) {
    TextView text = rewrite->text;
#ifdef __x86_64__
    if (rewrite->level == CPU_AVX512 && !text.origins && replacement.size > 0 &&
        replacement.size <= sizeof(uint32_t) && memchr(text.bytes, byte, text.size)) {
        uint8_t *out =
            rewrite_open(rewrite, 0, text.size, text.size * replacement.size + SIEVE_BLOCK);
        TRY(out);
        rewrite->draft->bytes.count += pb_replace_byte_avx512(text, byte, replacement, out);
        return pb_rewrite_commit(rewrite);
    }
#endif
    if (!text.origins && replacement.size <= SHORT_REPLACEMENT)
        return replace_byte_in_blocks(rewrite, byte, replacement);
    for (size_t at = 0; at < text.size; at++)
        if (text.bytes[at] == byte)
            TRY(pb_rewrite_put(rewrite, at, at + 1, replacement, at, at + 1));
    return pb_rewrite_commit(rewrite);
}

static bool replace_repeated_spaces(const NormalizeStep *step, Rewrite *rewrite) {
    SieveSearch search = rewrite_search(rewrite, step->sieve);
    for (size_t at = 0; sieve_next(&search, &at);) {
        size_t start = at - 1;
        while (at < search.size && search.text[at] == ' ') at++;
        TRY(pb_rewrite_put(rewrite, start, at, step->spec->text, at, at));
    }
    return pb_rewrite_commit(rewrite);
}

/* As in tokenizers, the new text has the origin of the match's last character. */
static bool apply(const NormalizeStep *step, Rewrite *rewrite) {
    const pybpe_step *spec = step->spec;
    if (step->sieve) return replace_repeated_spaces(step, rewrite);
    if (!step->pattern) return pb_replace_byte(rewrite, (uint8_t)*spec->pattern.data, spec->text);
    PatternSearch search = {step->pattern, rewrite->text.bytes, .size = rewrite->text.size};
    for (;;) {
        TRY(pb_search_next(rewrite->context, &rewrite->scratch->pattern, &search));
        if (!search.found) return pb_rewrite_commit(rewrite);
        TRY(pb_rewrite_put(rewrite, search.start, search.end, spec->text, search.end, search.end));
    }
}

static bool compile(Context *context, const pybpe_spec *spec, NormalizeStep *step) {
    static const char repeated_spaces[] = " {2,}";
    (void)spec;
    pybpe_bytes pattern = step->spec->pattern;
    bool is_regex = step_has_regex(step->spec);
    if (is_regex && pattern.size == strlen(repeated_spaces) &&
        memcmp(pattern.data, repeated_spaces, pattern.size) == 0) {
        TRY(step_new_sieve(context, step));
        step->sieve->repeated_spaces = true;
        first_character(step->spec->text, &step->run_start);
        return true;
    }
    if (!is_regex && pattern.size == 1 && (uint8_t)*pattern.data < 0x80) return true;
    step->seamless =
        !is_regex && (!pattern.size || !pb_is_utf8((const uint8_t *)pattern.data, pattern.size));
    return pb_pattern_compile(context, step->spec, &step->pattern);
}

static bool seam(const NormalizeStep *step, uint32_t *left, uint32_t *right) {
    pybpe_bytes pattern = step->spec->pattern, text = step->spec->text;
    if (step->sieve)
        return *left != ' ' &&
               (*right != ' ' || step->run_start == ' ' || (step->run_start && step->is_last));
    if (step_has_regex(step->spec))
        return pb_pattern_seam(step->pattern, *left, *right) == NEITHER_MATCHES;

    const uint8_t *bytes = (const uint8_t *)pattern.data;
    Character first = utf8_read(bytes, pattern.size), last = first;
    if (first.size == pattern.size)
        return (*left != first.code || last_character(text, left)) &&
               (*right != first.code || first_character(text, right));
    for (size_t at = first.size; at < pattern.size; at += last.size) {
        Character next = utf8_read(bytes + at, pattern.size - at);
        if (last.code == *left && next.code == *right) return false;
        last = next;
    }
    return *left != last.code && *right != first.code;
}

const NormalizeMethod pb_replace = {compile, apply, seam};
