/* The parts of a regular expression that match one character. */
#include "text/dialect.h"
#include "text/properties.h"

enum { ZERO_WIDTH_NON_JOINER = 0x200C, ZERO_WIDTH_JOINER = 0x200D };

static const Property *find_property(const char *name) {
    for (const Property *property = pb_properties; *property->name; property++)
        if (strcmp(property->name, name) == 0) return property;
    return NULL;
}

static bool add_property(Parser *parser, CharacterSet *set, const Property *property) {
    return pb_set_combine(parser->context, set, SET_UNION, pb_property_bounds + property->first,
                          property->count);
}

static bool add_word(Parser *parser, CharacterSet *set, bool in_brackets) {
    /* Outside brackets, Oniguruma also counts Latin-1's superscripts and fractions. */
    static const uint32_t latin_numbers[] = {0xB2, 0xB4, 0xB9, 0xBA, 0xBC, 0xBF};
    TRY(add_property(parser, set, find_property(":word")));
    if (!parser->oniguruma)
        return set_add(parser->context, set, ZERO_WIDTH_NON_JOINER, ZERO_WIDTH_JOINER);
    return in_brackets ||
           pb_set_combine(parser->context, set, SET_UNION, latin_numbers, COUNT_OF(latin_numbers));
}

bool pb_add_word_characters(Parser *parser, CharacterSet *set) {
    return add_word(parser, set, false);
}

/* fancy-regex folds each part of a class before it is negated or combined. */
static bool finish_part(Parser *parser, CharacterSet *set, bool negated) {
    if (parser->modes & IGNORE_CASE && !parser->oniguruma)
        TRY(pb_set_add_other_cases(parser->context, set));
    return !negated || set_invert(parser->context, set);
}

/* Reads a name up to `closer`, in the form that pb_properties has. */
static bool take_name(Parser *parser, const char *closer, char *name, size_t room) {
    for (size_t size = 0; !parser_takes(parser, closer); parser->at++) {
        if (parser->at == parser->end || !*parser->at || size + 1 == room)
            return pb_parser_refuse(parser, "an unknown class");
        char letter = (char)*parser->at;
        if (!strchr(" _-", letter))
            name[size++] = letter >= 'A' && letter <= 'Z' ? letter | ' ' : letter;
    }
    return true;
}

static const Property *find_unicode_property(const Parser *parser, const char *name) {
    static const char *const prefixes[] = {"", "is", "sc=", "script=", "gc=", "generalcategory="};
    if (parser->oniguruma && strchr(name, '=')) return NULL; /* it lacks scx= */
    for (size_t i = 0; i < (parser->oniguruma ? 1 : COUNT_OF(prefixes)); i++) {
        size_t size = strlen(prefixes[i]);
        if (strncmp(name, prefixes[i], size) != 0 || name[size] == ':') continue;
        const Property *property = find_property(name + size);
        if (property) return property;
    }
    return NULL;
}

static bool parse_property(Parser *parser, CharacterSet *set, bool negated, bool in_brackets) {
    char posix_name[48] = ":", *name = posix_name + 1;
    if (parser_takes(parser, "{")) {
        negated ^= parser_takes(parser, "^");
        TRY(take_name(parser, "}", name, sizeof posix_name - 1));
    } else if (!parser->oniguruma && parser->at < parser->end) {
        *name = (char)(*parser->at++ | ' ');
    }
    const Property *property = find_unicode_property(parser, name);
    if (!property && parser->oniguruma) property = find_property(posix_name);
    if (!property) return pb_parser_refuse(parser, "an unknown property");
    if (strcmp(property->name, ":word") == 0) TRY(add_word(parser, set, in_brackets));
    else TRY(add_property(parser, set, property));
    return finish_part(parser, set, negated);
}

static bool parse_posix_class(Parser *parser, CharacterSet *set) {
    char name[16] = ":";
    bool negated = parser_takes(parser, "^");
    TRY(take_name(parser, ":]", name + 1, sizeof name - 1));
    const Property *property = find_property(name);
    if (!property) return pb_parser_refuse(parser, "an unknown class");
    TRY(add_property(parser, set, property));
    if (!parser->oniguruma)
        TRY(pb_set_combine(parser->context, set, SET_INTERSECTION, (uint32_t[]){0, ASCII_END}, 2));
    return finish_part(parser, set, negated);
}

static bool take_digits(Parser *parser, unsigned base, size_t least, size_t most, uint32_t *value) {
    static const char digits[] = "0123456789abcdef";
    size_t count = 0;
    for (*value = 0; count < most && parser->at < parser->end; count++, parser->at++) {
        const char *digit = memchr(digits, *parser->at | (*parser->at >= 'A' ? ' ' : 0), base);
        if (!digit) break;
        *value = *value * base + (uint32_t)(digit - digits);
    }
    return count >= least;
}

/* After \x, \u, \U or \0. In Oniguruma, \xE9 is a byte and not a character. */
static bool parse_code(Parser *parser, uint32_t letter, uint32_t *code) {
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
    bool valid;
    if (letter == '0') valid = take_digits(parser, 8, 0, 2, code);
    else if ((letter == 'x' || !parser->oniguruma) && parser_takes(parser, "{"))
        valid = take_digits(parser, 16, 1, 8, code) && parser_takes(parser, "}");
    else
        valid = take_digits(parser, 16, digits, digits, code) &&
                !(parser->oniguruma && letter == 'x' && *code >= ASCII_END);
    return (valid && *code < STRAY_BYTE) || pb_parser_refuse(parser, "this character code");
}

static uint32_t take_character(Parser *parser) {
    Character next = utf8_read(parser->at, (size_t)(parser->end - parser->at));
    parser->at += next.size;
    return next.code;
}

/* Gives either a `literal`, or NO_CHARACTER and the members of an empty `set`. */
static bool parse_escape(Parser *parser, CharacterSet *set, uint32_t *literal, bool in_brackets) {
    static const char control_letters[] = "abtnvfr"; /* from U+0007 on */
    if (parser->at == parser->end) return pb_parser_refuse(parser, "a backslash at the end");
    uint32_t letter = take_character(parser), lower = letter | ' ';
    bool is_capital = letter != lower;
    *literal = letter;
    if ((lower < 'a' || lower > 'z') && (letter < '0' || letter > '9')) return true;

    const char *control = strchr(control_letters, (int)letter);
    if (control || letter == 'e') {
        *literal = control ? '\a' + (uint32_t)(control - control_letters) : 0x1B;
        return true;
    }
    if (letter == 'x' || letter == 'u' || letter == (parser->oniguruma ? '0' : 'U'))
        return parse_code(parser, letter, literal);
    *literal = NO_CHARACTER;
    switch (lower) {
    case 'p': return parse_property(parser, set, is_capital, in_brackets);
    case 'd': TRY(add_property(parser, set, find_property(":digit"))); break;
    case 'h': TRY(add_property(parser, set, find_property(":xdigit"))); break;
    case 's': TRY(add_property(parser, set, find_property(":space"))); break;
    case 'w': TRY(add_word(parser, set, in_brackets)); break;
    default:
        return pb_parser_refuse(parser,
                                letter <= '9' || letter == 'k' ? "a backreference" : "this escape");
    }
    return !is_capital || set_invert(parser->context, set);
}

static bool parse_literal_or_escape(Parser *parser, CharacterSet *set, uint32_t *literal,
                                    bool in_brackets) {
    if (parser->at == parser->end) return pb_parser_refuse(parser, "a [ that is not closed");
    *literal = take_character(parser);
    return *literal != '\\' || parse_escape(parser, set, literal, in_brackets);
}

static bool parse_brackets(Parser *parser, CharacterSet *set, bool outermost);

/* One member of a class, into an empty set. */
static bool parse_item(Parser *parser, CharacterSet *set) {
    if (parser_takes(parser, "[:")) return parse_posix_class(parser, set);
    if (parser_takes(parser, "[")) return parse_brackets(parser, set, false);
    uint32_t first = NO_CHARACTER, last;
    TRY(parse_literal_or_escape(parser, set, &first, true));
    last = first;
    bool is_range = parser_sees(parser, "-") && !parser_sees(parser, "-]") &&
                    (parser->oniguruma || !parser_sees(parser, "--"));
    if (is_range) {
        parser->at++;
        if (parser_sees(parser, "[") || parser_sees(parser, "&&")) last = NO_CHARACTER;
        else TRY(parse_literal_or_escape(parser, set, &last, true));
        if (last == NO_CHARACTER || first > last) return pb_parser_refuse(parser, "this range");
    }
    return first == NO_CHARACTER || set_add(parser->context, set, first, last);
}

static SetOperation take_operator(Parser *parser) {
    if (parser_takes(parser, "&&")) return SET_INTERSECTION;
    if (!parser->oniguruma && parser_takes(parser, "--")) return SET_DIFFERENCE;
    if (!parser->oniguruma && parser_takes(parser, "~~")) return SET_SYMMETRIC_DIFFERENCE;
    return SET_UNION;
}

/* Members, and operators between lists of them, up to the closing bracket. */
static bool parse_members(Parser *parser, CharacterSet *set, CharacterSet *list,
                          CharacterSet *item) {
    Context *context = parser->context;
    const uint8_t *first = parser->at;
    if (!parser->oniguruma && parser_takes(parser, "]")) TRY(set_add(context, list, ']', ']'));
    else
        while (!parser->oniguruma && parser_takes(parser, "-"))
            TRY(set_add(context, list, '-', '-'));
    for (SetOperation pending = SET_UNION;;) {
        bool closed = parser->at != first && parser_takes(parser, "]");
        SetOperation next = closed ? SET_UNION : take_operator(parser);
        if (closed || next != SET_UNION) {
            TRY(finish_part(parser, list, false));
            TRY(pb_set_combine(context, set, pending, list->items, list->count));
            if (closed) return true;
            pending = next;
            list->count = 0;
        } else {
            item->count = 0;
            TRY(parse_item(parser, item));
            TRY(pb_set_combine(context, list, SET_UNION, item->items, item->count));
        }
    }
}

/* Oniguruma lets one character match several, and several match one, when it ignores case. */
static bool check_long_folds(Parser *parser, const CharacterSet *set, uint32_t previous) {
    CharacterSet before = {0};
    bool succeeded =
        previous == NO_CHARACTER || (set_add(parser->context, &before, previous, previous) &&
                                     pb_set_add_other_cases(parser->context, &before));
    for (const LongFold *fold = pb_long_folds; succeeded && fold->code; fold++)
        if (pb_set_has(set, fold->code) ||
            (pb_set_has(&before, fold->first) && pb_set_has(set, fold->second)))
            succeeded = pb_parser_refuse(parser, "ignoring case where one letter can equal two");
    RELEASE(parser->context, before);
    return succeeded;
}

static bool parse_brackets(Parser *parser, CharacterSet *set, bool outermost) {
    if (++parser->depth > DEEPEST_NESTING) return pb_parser_refuse(parser, "nesting this deep");
    bool negated = parser_takes(parser, "^");
    CharacterSet list = {0}, item = {0};
    bool succeeded = parse_members(parser, set, &list, &item);
    RELEASE(parser->context, list);
    RELEASE(parser->context, item);
    TRY(succeeded);
    parser->depth--;
    if (outermost && parser->oniguruma && parser->modes & IGNORE_CASE) {
        TRY(pb_set_add_other_cases(parser->context, set));
        TRY(negated || check_long_folds(parser, set, NO_CHARACTER));
    }
    return !negated || set_invert(parser->context, set);
}

bool pb_parse_character(Parser *parser, CharacterSet *set) {
    Context *context = parser->context;
    uint32_t literal = NO_CHARACTER, previous = parser->last_literal;
    parser->last_literal = NO_CHARACTER;
    if (parser_takes(parser, "[")) return parse_brackets(parser, set, true);
    if (parser_takes(parser, "\\O") || (parser->modes & DOT_ALL && parser_takes(parser, ".")))
        return set_invert(context, set);
    if (parser_takes(parser, "\\N") || parser_takes(parser, "."))
        return set_add(context, set, '\n', '\n') && set_invert(context, set);

    TRY(parse_literal_or_escape(parser, set, &literal, false));
    if (literal == NO_CHARACTER) return true;
    TRY(set_add(context, set, literal, literal));
    if (!(parser->modes & IGNORE_CASE)) return true;
    parser->last_literal = literal;
    return pb_set_add_other_cases(context, set) &&
           (!parser->oniguruma || check_long_folds(parser, set, previous));
}
