/* Translates the regular expressions of tiktoken (fancy-regex) and tokenizers (Oniguruma) for
 * PCRE2.
 *
 * The result matches symbols, one byte a character, and not UTF-8. Every class is worked out here
 * from the project's own tables, so PCRE2's Unicode version never matters. What would not mean the
 * same after translation is refused. */
#pragma once

#include "text/outline.h"
#include "text/reach.h"

/* Fills in a zeroed map and reach, and an empty array. The caller frees them even on failure. */
bool pb_dialect_translate(Context *context, const pybpe_step *step, SymbolMap *symbols,
                          Reach *reach, ByteArray *translation);

/* The same, with a name in place of each set, for outline.c. */
bool pb_dialect_name_sets(Context *context, const pybpe_step *step, SetNames *names,
                          ByteArray *translation);

/* ---- Between dialect.c and dialect_class.c --------------------------------------------------- */

enum { IGNORE_CASE = 1, MULTI_LINE = 2, DOT_ALL = 4, VERBOSE = 8, LAZY = 16 };
enum { DEEPEST_NESTING = 64 };
#define NO_CHARACTER UINT32_MAX

typedef struct {
    Context *context;
    const uint8_t *start, *at, *end;
    bool oniguruma;
    unsigned modes, depth;
    uint32_t last_literal; /* if case is ignored, and no class has come since */
    SymbolMap *symbols;
    SetNames *names; /* in place of `symbols`, for an outline */
    ByteArray *out;
    Reach *reach;
    SymbolSet latest; /* what may have been matched just before this point */
} Parser;

/* Names the `construct` that ends where the parser stands. */
bool pb_parser_refuse(const Parser *parser, const char *construct);

static inline bool parser_sees(const Parser *parser, const char *text) {
    size_t size = strlen(text);
    return (size_t)(parser->end - parser->at) >= size && memcmp(parser->at, text, size) == 0;
}

static inline bool parser_takes(Parser *parser, const char *text) {
    return parser_sees(parser, text) && (parser->at += strlen(text));
}

/* Reads whatever matches one character, into an empty set: a literal, an escape or a class. */
bool pb_parse_character(Parser *parser, CharacterSet *set);
/* Adds \w, as it is outside brackets. */
bool pb_add_word_characters(Parser *parser, CharacterSet *set);
