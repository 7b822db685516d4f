/* The structure of a regular expression: alternatives, groups, repeats and assertions. It is read
 * twice: first to learn which characters it tells apart, then to write it in their symbols. */
#include "text/dialect.h"

#include <stdio.h>

enum { LONGEST_PATTERN = 32768, MOST_REPEATS = 65535, UNBOUNDED = MOST_REPEATS + 1 };

/* How little a term can match. */
typedef enum { ASSERTION, MAYBE_EMPTY, NEVER_EMPTY } Width;

bool pb_parser_refuse(const Parser *parser, const char *construct) {
    enum { SHOWN = 24 };
    const uint8_t *shown = parser->at - MIN(parser->at - parser->start, SHOWN), *end = parser->at;
    while (shown < end && utf8_is_continuation(*shown)) shown++;
    while (end < parser->end && end - parser->at < 3 && utf8_is_continuation(*end)) end++;
    return pb_fail(parser->context, PYBPE_UNSUPPORTED,
                   "%s is not supported in a regular expression of %s: see byte %zu, after '%.*s'",
                   construct, parser->oniguruma ? "tokenizers" : "tiktoken",
                   (size_t)(parser->at - parser->start), (int)(end - shown), (const char *)shown);
}

static bool emit(Parser *parser, const char *text) {
    return APPEND(parser->context, *parser->out, text, strlen(text));
}

static bool has_symbol(const SymbolMap *map, const CharacterSet *set, size_t symbol) {
    if (symbol < ASCII_END) return pb_set_has(set, (uint32_t)symbol);
    return symbol - ASCII_END < map->wide_count &&
           pb_set_has(set, map->examples[symbol - ASCII_END]);
}

static bool emit_set(Parser *parser, const CharacterSet *set) {
    if (parser->names)
        return pb_outline_write_set(parser->context, parser->names, set, parser->out);
    if (!parser->symbols->blocks)
        return pb_symbols_tell_apart(parser->context, parser->symbols, set);
    SymbolSet symbols = {{0}};
    for (size_t symbol = 0; symbol < SYMBOL_LIMIT; symbol++)
        if (has_symbol(parser->symbols, set, symbol)) bits_add(symbols.bits, symbol);
    reach_join(parser->reach, parser->latest, symbols);
    symbols_add_all(&parser->reach->used, symbols);
    parser->latest = symbols;

    TRY(emit(parser, "["));
    size_t start = parser->out->count;
    for (unsigned first = 0, end; first < SYMBOL_LIMIT; first = end + 1) {
        for (end = first; end < SYMBOL_LIMIT && bits_have(symbols.bits, end);) end++;
        if (end == first) continue;
        char range[24];
        snprintf(range, sizeof range, end - first > 1 ? "\\x%02x-\\x%02x" : "\\x%02x", first,
                 end - 1);
        TRY(emit(parser, range));
    }
    return emit(parser, parser->out->count == start ? "^\\x00-\\xff]" : "]");
}

/* Writes a formula in which W stands for a word character, and V for one that ends a line. */
static bool emit_formula(Parser *parser, const char *formula) {
    static const uint32_t line_ends[] = {'\n', '\r' + 1, 0x85, 0x86, 0x2028, 0x202A};
    CharacterSet set = {0};
    bool succeeded = true;
    if (strchr(formula, 'W')) succeeded = pb_add_word_characters(parser, &set);
    else succeeded = APPEND(parser->context, set, line_ends, COUNT_OF(line_ends));
    for (; succeeded && *formula; formula++)
        succeeded = *formula == 'W' || *formula == 'V' ? emit_set(parser, &set)
                                                       : emit(parser, (char[]){*formula, 0});
    RELEASE(parser->context, set);
    return succeeded;
}

static const char *take_assertion(Parser *parser) {
    bool oniguruma = parser->oniguruma, by_line = oniguruma || parser->modes & MULTI_LINE;
    if (parser_takes(parser, "^"))
        return oniguruma ? "(?:\\A|(?<=\\n)(?!\\z))" : by_line ? "(?<![^\\n])" : "\\A";
    if (parser_takes(parser, "$")) return by_line ? "(?![^\\n])" : "\\z";
    if (parser_takes(parser, "\\A")) return "\\A";
    if (parser_takes(parser, "\\z")) return "\\z";
    if (parser_takes(parser, "\\Z")) return oniguruma ? "(?=\\n?\\z)" : "(?=\\n*\\z)";
    if (parser_takes(parser, "\\b")) return "(?:(?<=W)(?!W)|(?<!W)(?=W))";
    if (parser_takes(parser, "\\B")) return "(?:(?<=W)(?=W)|(?<!W)(?!W))";
    if (!oniguruma && parser_takes(parser, "\\<")) return "(?<!W)(?=W)";
    if (!oniguruma && parser_takes(parser, "\\>")) return "(?<=W)(?!W)";
    return NULL;
}

static void skip_past(Parser *parser, char closer) {
    while (parser->at < parser->end && *parser->at++ != closer)
        if (closer == ')' && parser->at[-1] == '\\' && parser->at < parser->end) parser->at++;
}

static void skip_comments(Parser *parser) {
    while (parser->at < parser->end) {
        bool verbose = parser->modes & VERBOSE;
        if (parser_takes(parser, "(?#")) skip_past(parser, ')');
        else if (verbose && parser_takes(parser, "#")) skip_past(parser, '\n');
        else if (verbose && memchr(" \t\n\r\f", *parser->at, parser->oniguruma ? 5 : 4))
            parser->at++;
        else return;
    }
}

static bool parse_alternatives(Parser *parser, Width *width);

static bool parse_inside(Parser *parser, const char *opener, Width *width) {
    if (++parser->depth > DEEPEST_NESTING) return pb_parser_refuse(parser, "nesting this deep");
    TRY(emit(parser, opener) && parse_alternatives(parser, width));
    parser->depth--;
    return emit(parser, ")");
}

/* Reads such as "i-x". Oniguruma's m is the others' s. */
static bool parse_modes(Parser *parser) {
    const char *letters = parser->oniguruma ? "i.mx" : "imsxU";
    for (bool on = true; !parser_sees(parser, ":") && !parser_sees(parser, ")");) {
        int letter = parser->at < parser->end ? *parser->at++ : 0;
        const char *found = letter && letter != '.' ? strchr(letters, letter) : NULL;
        if (found && on) parser->modes |= 1u << (found - letters);
        else if (found) parser->modes &= ~(1u << (found - letters));
        else if (letter == '-') on = false;
        else if (letter != 'u' || parser->oniguruma || !on)
            return pb_parser_refuse(parser, "this kind of group or flag");
    }
    return true;
}

/* After a "(". */
static bool parse_group(Parser *parser, Width *width) {
    static const char *const special[] = {"(?>", "(?=", "(?!", "(?<=", "(?<!"};
    const char *opener = "(?:";
    unsigned outer_modes = parser->modes;
    bool restores_modes = parser->oniguruma; /* fancy-regex does only at the end of (?:...) */
    size_t kind = 0;
    while (kind < COUNT_OF(special) && !parser_takes(parser, special[kind] + 1)) kind++;
    if (kind < COUNT_OF(special)) {
        opener = special[kind];
    } else if (parser_takes(parser, "?<") || parser_takes(parser, "?P<")) {
        skip_past(parser, '>');
    } else if (parser_takes(parser, "?")) {
        TRY(parse_modes(parser));
        if (parser_takes(parser, ")")) {
            /* In Oniguruma, a(?i)b|c means a(?i:b|c). */
            *width = ASSERTION;
            return !parser->oniguruma || parse_inside(parser, "(?:", width);
        }
        parser->at++;
        restores_modes = true;
    }
    SymbolSet before = parser->latest;
    TRY(parse_inside(parser, opener, width));
    if (!parser_takes(parser, ")")) return pb_parser_refuse(parser, "a ( that is not closed");
    if (restores_modes) parser->modes = outer_modes;
    if (kind > 0 && kind < COUNT_OF(special)) {
        *width = ASSERTION;
        parser->latest = before;
    }
    parser->reach->forbids_cuts |= opener[2] == '<';
    return true;
}

typedef struct {
    unsigned least, most;
    bool braced, exact; /* written {n,m} or {n}; written {n} */
} Repeat;

static bool take_number(Parser *parser, unsigned *number) {
    const uint8_t *start = parser->at;
    unsigned value = 0;
    for (; parser->at < parser->end && *parser->at >= '0' && *parser->at <= '9'; parser->at++)
        value = MIN(value * 10 + (unsigned)(*parser->at - '0'), UNBOUNDED + 1);
    if (parser->at > start) *number = value == UNBOUNDED ? value + 1 : value;
    return parser->at > start;
}

/* A brace that starts no repeat is a literal. */
static bool take_repeat(Parser *parser, Repeat *repeat) {
    const uint8_t *start = parser->at;
    *repeat = (Repeat){.least = parser_sees(parser, "+"),
                       .most = parser_sees(parser, "?") ? 1 : UNBOUNDED};
    if (parser_takes(parser, "*") || parser_takes(parser, "+") || parser_takes(parser, "?"))
        return true;
    repeat->braced = parser_takes(parser, "{");
    if (!repeat->braced) return false;
    bool valid = take_number(parser, &repeat->least);
    repeat->exact = !parser_takes(parser, ",");
    if (repeat->exact) repeat->most = repeat->least;
    else valid |= take_number(parser, &repeat->most) || !parser->oniguruma;
    if (valid && parser_takes(parser, "}")) return true;
    parser->at = start;
    return false;
}

/* The end of the text can be told from any symbol, and \Z looks for it beyond line ends. */
static void note_assertion(Parser *parser, bool is_about_the_end) {
    SymbolSet before = parser->latest, all;
    memset(&all, 0xFF, sizeof all);
    if (parser->at[-1] == 'Z') bits_add(before.bits, '\n');
    reach_join(parser->reach, before, all);
    parser->reach->forbids_cuts |= !is_about_the_end;
}

static bool parse_atom(Parser *parser, Width *width) {
    Repeat repeat;
    if (take_repeat(parser, &repeat)) return pb_parser_refuse(parser, "a repeat of nothing");
    if (parser_takes(parser, "(")) return parse_group(parser, width);
    const char *assertion = take_assertion(parser);
    *width = assertion ? ASSERTION : NEVER_EMPTY;
    if (assertion && !parser->oniguruma && parser_sees(parser, "{"))
        return pb_parser_refuse(parser, "a brace after an assertion");
    if (assertion) {
        note_assertion(parser, strchr("$zZ", parser->at[-1]));
        return emit_formula(parser, assertion);
    }
    if (parser_takes(parser, "\\R")) {
        TRY(emit_formula(parser, "(?>\\r\\n|V)"));
        reach_join(parser->reach, parser->latest, parser->latest);
        return true;
    }
    CharacterSet set = {0};
    bool succeeded = pb_parse_character(parser, &set) && emit_set(parser, &set);
    RELEASE(parser->context, set);
    return succeeded;
}

/* Puts a group around what was written from `start` on. */
static bool wrap(Parser *parser, size_t start, const char *opener) {
    size_t size = parser->out->count - start;
    TRY(emit(parser, opener));
    uint8_t *term = parser->out->items + start;
    memmove(term + strlen(opener), term, size);
    memcpy(term, opener, strlen(opener));
    return emit(parser, ")");
}

/* In Oniguruma a{2}? is optional and a{1,3}+ repeats; in fancy-regex they are lazy and possessive.
 */
static bool emit_repeat(Parser *parser, Repeat repeat, size_t start) {
    bool oniguruma = parser->oniguruma;
    if (!oniguruma) skip_comments(parser);
    bool marked_lazy = !(oniguruma && repeat.exact) && parser_takes(parser, "?");
    bool lazy = marked_lazy != ((parser->modes & LAZY) != 0);
    bool possessive = !(oniguruma && (repeat.braced || marked_lazy)) && parser_takes(parser, "+");
    char text[32];
    snprintf(text, sizeof text, repeat.most == UNBOUNDED ? "{%u,}" : "{%u,%u}", repeat.least,
             repeat.most);
    TRY(emit(parser, text) && emit(parser, lazy ? "?" : possessive ? "+" : ""));
    return !(lazy && possessive) || wrap(parser, start, "(?>");
}

static bool parse_repeated(Parser *parser, Width *width) {
    size_t start = parser->out->count;
    Reach *reach = parser->reach;
    SymbolSet before = parser->latest, used_before = reach->used;
    reach->used = (SymbolSet){{0}};
    TRY(parse_atom(parser, width));
    Repeat repeat;
    for (unsigned count = 0;; count++) {
        skip_comments(parser);
        if (!take_repeat(parser, &repeat)) break;
        if (repeat.least > MIN(repeat.most, MOST_REPEATS) || repeat.most > UNBOUNDED)
            return pb_parser_refuse(parser, "this count");
        /* Engines disagree on what follows a round that matched nothing. */
        if (*width == ASSERTION || (*width == MAYBE_EMPTY && repeat.most > 1))
            return pb_parser_refuse(parser, "a repeat of what may be empty");
        if (count > (parser->oniguruma ? 1 : 0))
            return pb_parser_refuse(parser, "a repeat of a repeat");
        if (count) TRY(wrap(parser, start, "(?:"));
        TRY(emit_repeat(parser, repeat, start));
        if (repeat.most > 1) reach_join(reach, parser->latest, reach->used);
        if (repeat.least == 0) {
            *width = MAYBE_EMPTY;
            symbols_add_all(&parser->latest, before);
        }
    }
    symbols_add_all(&reach->used, used_before);
    return true;
}

static bool parse_alternatives(Parser *parser, Width *width) {
    SymbolSet before = parser->latest, after = {{0}};
    for (*width = NEVER_EMPTY;; parser->latest = before) {
        Width sequence = MAYBE_EMPTY, term;
        skip_comments(parser);
        while (parser->at < parser->end && !parser_sees(parser, "|") && !parser_sees(parser, ")")) {
            TRY(parse_repeated(parser, &term));
            sequence = MAX(sequence, term);
            skip_comments(parser);
        }
        *width = MIN(*width, sequence);
        symbols_add_all(&after, parser->latest);
        parser->latest = after;
        if (!parser_takes(parser, "|")) return true;
        parser->last_literal = NO_CHARACTER;
        TRY(emit(parser, "|"));
    }
}

static bool read_through(Parser parser) {
    Width width;
    parser.out->count = 0;
    TRY(parse_alternatives(&parser, &width));
    parser.reach->forbids_cuts |= width != NEVER_EMPTY;
    return !parser_takes(&parser, ")") || pb_parser_refuse(&parser, "a ) that closes nothing");
}

static bool start_parser(Context *context, const pybpe_step *step, ByteArray *out, Parser *parser) {
    if (step->pattern.size > LONGEST_PATTERN)
        return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                       "a regular expression may have at most %d bytes", LONGEST_PATTERN);
    parser->context = context;
    parser->start = parser->at = (const uint8_t *)step->pattern.data;
    parser->end = parser->start + step->pattern.size;
    parser->oniguruma = step->flags & PYBPE_STEP_REGEX_TOKENIZERS;
    parser->last_literal = NO_CHARACTER;
    parser->out = out;
    return RESERVE(context, *out, 0);
}

bool pb_dialect_translate(Context *context, const pybpe_step *step, SymbolMap *symbols,
                          Reach *reach, ByteArray *translation) {
    Parser parser = {.symbols = symbols, .reach = reach};
    return start_parser(context, step, translation, &parser) && read_through(parser) &&
           pb_symbols_finish(context, symbols) && read_through(parser);
}

bool pb_dialect_name_sets(Context *context, const pybpe_step *step, SetNames *names,
                          ByteArray *translation) {
    Parser parser = {.names = names, .reach = &(Reach){.forbids_cuts = false}};
    return start_parser(context, step, translation, &parser) && read_through(parser);
}
