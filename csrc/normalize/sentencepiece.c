/* SentencePiece's normalizer, in two passes. The first applies the rules and squeezes spaces, and
 * often finds nothing to do. The second adds the dummy space and writes spaces as their symbol. */
#include "normalize/step.h"
#include "spec/spec.h"

static bool squeezes(const NormalizeStep *step) { return step->spec->flags & PYBPE_STEP_SQUEEZE; }

/* What the text at `at` becomes: a user-defined symbol, the longest rule or one character. */
static Rule next_rule(const NormalizeStep *step, TextView text, size_t at) {
    const uint8_t *bytes = text.bytes + at;
    size_t size =
        step->symbols.nodes ? trie_longest(&step->symbols, 0, bytes, text.size - at).size : 0;
    if (!size) {
        Rule rule = pb_charmap_find(&step->map, bytes, text.size - at, true);
        if (rule.size) return rule;
        Character next = character_at(text, at);
        if (next.code >= STRAY_BYTE) return (Rule){1, {"\xEF\xBF\xBD", 3}};
        size = next.size;
    }
    return (Rule){size, {(const char *)bytes, size}};
}

static bool is_blank(const NormalizeStep *step, TextView text) {
    for (size_t at = 0; at < text.size;) {
        Rule rule = next_rule(step, text, at);
        if (!bytes_equal(rule.replacement, (pybpe_bytes){" ", 1})) return false;
        at += rule.size;
    }
    return true;
}

/* Whether a space at `at` would be one too many. */
static bool follows_space(const Rewrite *rewrite, size_t at) {
    const ByteArray *written = &rewrite->draft->bytes;
    if (at > rewrite->done) return rewrite->text.bytes[at - 1] == ' ';
    if (written->count) return written->items[written->count - 1] == ' ';
    return !(rewrite->cuts & PYBPE_CUT_BEFORE);
}

/* Rewrites one rule, and goes on for as long as spaces are too many. */
static bool rewrite_from(const NormalizeStep *step, Rewrite *rewrite, size_t *at) {
    TextView text = rewrite->text;
    do {
        Rule rule = next_rule(step, text, *at);
        pybpe_bytes new = rule.replacement;
        if (squeezes(step) && follows_space(rewrite, *at))
            while (new.size && *new.data == ' ') new = (pybpe_bytes){new.data + 1, new.size - 1};
        size_t end = *at + rule.size;
        if (new.data != (const char *)text.bytes + *at)
            TRY(pb_rewrite_put(rewrite, *at, end, new, *at, end));
        *at = end;
    } while (squeezes(step) && *at < text.size && text.bytes[*at] == ' ' &&
             follows_space(rewrite, *at));
    return true;
}

static bool apply_rules(const NormalizeStep *step, Rewrite *rewrite) {
    TRY(!step->folds_blanks || pb_fold_ascii(rewrite, false, true));
    TextView text = rewrite->text;
    size_t at = 0;
    if (!pb_is_utf8(text.bytes, text.size)) {
        while (at < text.size) TRY(rewrite_from(step, rewrite, &at));
    } else if (step->sieve) {
        if (text.bytes[0] == ' ') TRY(rewrite_from(step, rewrite, &at));
        SieveSearch search = rewrite_search(rewrite, step->sieve);
        for (size_t member = at; sieve_next(&search, &member); member = at) {
            if (step->folds_blanks && text.bytes[member] == ' ') { /* a repeated one */
                for (at = member; at < text.size && text.bytes[at] == ' ';) at++;
                TRY(rewrite_open(rewrite, member, at, 0));
                continue;
            }
            /* The sieve catches a longer rule by its second character. */
            if (member > at) at = member - utf8_read_last(text.bytes, member).size;
            while (at <= member) TRY(rewrite_from(step, rewrite, &at));
        }
    }
    return pb_rewrite_commit(rewrite);
}

static void strip_last_spaces(TextView *text, pybpe_bytes symbol) {
    while (text->size) {
        const uint8_t *end = text->bytes + text->size;
        if (end[-1] == ' ') text->size--;
        else if (symbol.size && text->size >= symbol.size &&
                 memcmp(end - symbol.size, symbol.data, symbol.size) == 0)
            text->size -= symbol.size;
        else break;
    }
}

static bool apply(const NormalizeStep *step, Rewrite *rewrite) {
    pybpe_bytes symbol = step->spec->text;
    bool starts = !(rewrite->cuts & PYBPE_CUT_BEFORE), ends = !(rewrite->cuts & PYBPE_CUT_AFTER);
    bool prefix = starts && step->spec->flags & PYBPE_STEP_LEFT;
    bool suffix = ends && step->spec->flags & PYBPE_STEP_RIGHT;
    TextView text = rewrite->text;
    const Origin *origins = text.origins;
    Origin whole = origins ? (Origin){origins[0].start, origins[text.size - 1].end} : (Origin){0};
    if (suffix && starts && squeezes(step) && is_blank(step, text)) suffix = false;

    TRY(apply_rules(step, rewrite));
    if (ends && squeezes(step)) strip_last_spaces(&rewrite->text, symbol);
    if (!rewrite->text.size) { /* a dummy space may still stand for the whole text */
        if (!suffix && (!prefix || squeezes(step))) return true;
        rewrite->text = (TextView){(const uint8_t *)" ", 1, origins ? &whole : NULL};
        return pb_rewrite_put(rewrite, 0, 1, symbol, 0, 1) && pb_rewrite_commit(rewrite);
    }
    if (prefix) TRY(pb_rewrite_put(rewrite, 0, 0, symbol, 0, character_at(rewrite->text, 0).size));
    TRY(pb_replace_byte(rewrite, ' ', symbol));
    size_t end = rewrite->text.size;
    return !suffix || !end ||
           (pb_rewrite_put(rewrite, end, end, symbol, end, end) && pb_rewrite_commit(rewrite));
}

static void note_symbol(NormalizeStep *step, pybpe_bytes symbol) {
    const uint8_t *bytes = (const uint8_t *)symbol.data;
    for (size_t at = 0, size; at < symbol.size; at += size) {
        Character next = utf8_read(bytes + at, symbol.size - at);
        size = next.size;
        if (next.code >= STRAY_BYTE) return;
        pb_sieve_add(at ? step->map.followers : step->sieve, bytes + at);
        if (!at) pb_sieve_add(step->map.leaders, bytes);
    }
}

static bool compile_symbols(Context *context, const pybpe_spec *spec, NormalizeStep *step) {
    ARRAY(TrieKey) keys = {0};
    bool succeeded = true;
    for (size_t id = 0; succeeded && spec->token_flags && id < spec->token_count; id++) {
        if (!(spec->token_flags[id] & PYBPE_TOKEN_USER_DEFINED)) continue;
        note_symbol(step, spec_token(spec, id));
        succeeded = PUSH(context, keys, (TrieKey){.text = spec_token(spec, id)});
    }
    if (succeeded && keys.count)
        succeeded = pb_trie_build(context, &step->symbols, keys.items, keys.count);
    RELEASE(context, keys);
    return succeeded;
}

static bool compile(Context *context, const pybpe_spec *spec, NormalizeStep *step) {
    /* An earlier step may leave a last part empty, with nothing to put the dummy space after. */
    step->seamless = step->spec->flags & PYBPE_STEP_RIGHT && step->spec != spec->normalizers;
    if (!step->spec->pattern.size && !squeezes(step)) return true;
    TRY(step_new_sieve(context, step));
    step->sieve->repeated_spaces = squeezes(step);
    TRY(pb_charmap_compile(context, step->spec->pattern, &step->map, step->sieve));
    TRY(compile_symbols(context, spec, step));
    bool *members = step->sieve->ascii;
    step->folds_blanks = !members[' '] && pb_charmap_has_plain_blanks(&step->map);
    if (step->folds_blanks) members['\t'] = members['\n'] = false;
    return true;
}

static bool seam(const NormalizeStep *step, uint32_t *left, uint32_t *right) {
    pybpe_bytes symbol = step->spec->text;
    uint32_t symbol_end = ' ';
    TRY(last_character(symbol, &symbol_end));
    if (step->sieve) {
        /* A symbol of one character is among the leaders, and no rule applies to it. */
        if (step->symbols.nodes && pb_sieve_has(step->map.leaders, *left) &&
            pb_sieve_has(step->sieve, *left))
            return false;
        TRY(pb_charmap_seam(&step->map, left, right));
    }
    if (squeezes(step) && (*left == ' ' || *left == symbol_end)) return false;
    if (*left == ' ') *left = symbol_end;
    return *right != ' ' || first_character(symbol, right);
}

const NormalizeMethod pb_sentencepiece = {compile, apply, seam};
