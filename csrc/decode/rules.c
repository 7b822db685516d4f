/* What each decoder step does to one token. */
#include "decode/chain.h"
#include "text/utf8.h"

#define SENTENCEPIECE_SPACE LITERAL("\xE2\x96\x81")

/* A token on its way through the rules. A rule that changes it writes to the idle draft. */
typedef struct {
    Context *context;
    pybpe_bytes text;
    ByteArray *idle, *busy;
} Token;

static ByteArray *start_draft(Token *token) {
    token->idle->count = 0;
    return token->idle;
}

/* Ends the draft with `rest`, and makes it the token's text. */
static bool adopt_draft(Token *token, pybpe_bytes rest) {
    ByteArray *draft = token->idle;
    TRY(APPEND(token->context, *draft, rest.data, rest.size));
    token->text = bytes_of(draft);
    token->idle = token->busy;
    token->busy = draft;
    return true;
}

static bool replace(Token *token, pybpe_bytes pattern, pybpe_bytes replacement) {
    pybpe_bytes rest = token->text;
    TRY(pb_replace_matches(token->context, &rest, pattern, replacement, start_draft(token)));
    return rest.size == token->text.size || adopt_draft(token, rest);
}

static bool prepend(Token *token, uint8_t byte, pybpe_bytes rest) {
    ByteArray *draft = start_draft(token);
    return PUSH(token->context, *draft, byte) && adopt_draft(token, rest);
}

static bool drop_prefix(Token *token, pybpe_bytes prefix) {
    TRY(bytes_start_with(token->text, prefix));
    token->text = bytes_from(token->text, prefix.size);
    return true;
}

static bool strip(Token *token, const pybpe_step *rule) {
    token->text = bytes_from(token->text, pb_run_at_start(token->text, rule->pattern));
    token->text.size -= pb_run_at_end(token->text, rule->text);
    return true;
}

/* tokenizers decodes <0x0a> too, though it never encodes to it. */
static bool read_byte_token(Token *token) {
    char upper[sizeof "<0x00>" - 1];
    if (token->text.size != sizeof upper) return true;
    memcpy(upper, token->text.data, sizeof upper);
    for (size_t i = 3; i < 5; i++)
        if (upper[i] >= 'a') upper[i] = (char)(upper[i] - 'a' + 'A');
    int byte = pb_fallback_byte((pybpe_bytes){upper, sizeof upper});
    return byte < 0 || prepend(token, (uint8_t)byte, LITERAL(""));
}

/* Spares nearly every token the search for each pattern. */
static bool may_need_cleanup(pybpe_bytes text) {
    for (size_t at = 0; at + 1 < text.size; at++) {
        if (text.data[at] != ' ') continue;
        for (size_t i = 0; i < CLEANUP_COUNT; i++)
            if (text.data[at + 1] == pb_cleanups[i].pattern.data[1]) return true;
    }
    return false;
}

static bool join_wordpiece(Token *token, const pybpe_step *rule, bool is_first) {
    if (!is_first && !drop_prefix(token, rule->text)) TRY(prepend(token, ' ', token->text));
    if (rule->flags & PYBPE_STEP_CLEAN && may_need_cleanup(token->text))
        for (size_t i = 0; i < CLEANUP_COUNT; i++)
            TRY(replace(token, pb_cleanups[i].pattern, pb_cleanups[i].text));
    return true;
}

/* Undoes printable_of_byte, or gives -1. */
static int byte_of_printable(uint32_t code) {
    const uint32_t candidates[] = {code, code - 0x100, code - 0x121 + 0x7F, 0xAD};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (printable_of_byte((uint8_t)candidates[i]) == code) return (uint8_t)candidates[i];
    return -1;
}

/* A token with any character outside the alphabet stays as it is. */
static bool read_byte_alphabet(Token *token) {
    ByteArray *draft = start_draft(token);
    for (pybpe_bytes rest = token->text; rest.size > 0;) {
        Character character = utf8_read((const uint8_t *)rest.data, rest.size);
        int byte = byte_of_printable(character.code);
        if (byte < 0) return true;
        TRY(PUSH(token->context, *draft, (uint8_t)byte));
        rest = bytes_from(rest, character.size);
    }
    return adopt_draft(token, LITERAL(""));
}

static bool read_sentencepiece(Token *token, const pybpe_step *rule, uint32_t token_flags,
                               bool is_first) {
    if (token_flags & PYBPE_TOKEN_BYTE) return read_byte_token(token);
    if (token_flags & PYBPE_TOKEN_UNKNOWN) {
        token->text = rule->text;
        return true;
    }
    if (is_first && rule->flags & (PYBPE_STEP_LEFT | PYBPE_STEP_SQUEEZE))
        drop_prefix(token, SENTENCEPIECE_SPACE);
    return replace(token, SENTENCEPIECE_SPACE, LITERAL(" "));
}

static bool apply(Token *token, const pybpe_step *rule, uint32_t token_flags, unsigned place) {
    bool is_first = place & PLACE_FIRST, is_last = place & PLACE_LAST;
    switch (rule->kind) {
    case PYBPE_DECODE_SPACES: return is_first || prepend(token, ' ', token->text);
    case PYBPE_DECODE_REPLACE: return replace(token, rule->pattern, rule->text);
    case PYBPE_DECODE_BYTE_FALLBACK: return read_byte_token(token);
    case PYBPE_DECODE_STRIP: return strip(token, rule);
    case PYBPE_DECODE_METASPACE:
        return replace(token, rule->text,
                       is_first && rule->flags & PYBPE_STEP_LEFT ? LITERAL("") : LITERAL(" "));
    case PYBPE_DECODE_WORDPIECE: return join_wordpiece(token, rule, is_first);
    case PYBPE_DECODE_SUFFIX:
        return replace(token, rule->text, is_last ? LITERAL("") : LITERAL(" "));
    case PYBPE_DECODE_BYTE_ALPHABET: return read_byte_alphabet(token);
    default: return read_sentencepiece(token, rule, token_flags, is_first);
    }
}

bool pb_chain_apply(Context *context, const Chain *chain, ChainScratch *scratch,
                    uint32_t token_flags, unsigned place, pybpe_bytes *text) {
    Token token = {context, *text, &scratch->drafts[0], &scratch->drafts[1]};
    for (size_t i = 0; i < chain->rule_count; i++)
        TRY(apply(&token, &chain->rules[i], token_flags, place));
    *text = token.text;
    return true;
}

void pb_chain_scratch_free(Context *context, ChainScratch *scratch) {
    RELEASE(context, scratch->drafts[0]);
    RELEASE(context, scratch->drafts[1]);
}
