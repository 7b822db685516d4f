/* Telling from a pattern's outline which rules it amounts to, however it is written.
 *
 * The outline is read from left to right against parts that are themselves regular expressions. A
 * possessive repeat in a part may be a plain one in the pattern, so parts have one only where the
 * two match alike. */
#include <stdlib.h>

#include "split/scan.h"
#include "text/outline.h"
#include "text/pattern.h"

#define PREFIX "[^\\r\\n\\p{L}\\p{N}]?"
#define SYMBOLS " ?+[^\\s\\p{L}\\p{N}]++"
#define UPPER(limit) "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}" limit "]"
#define LOWER(limit) "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}" limit "]"
#define NOT_HAN "&&\\P{Han}"

typedef struct {
    Context *context;
    bool has_failed; /* the context has an error, after which nothing more is taken */
    SetNames names;
    ByteArray outline, part;
    const char *at; /* in `outline` */
} OutlineReader;

/* ---- Reading --------------------------------------------------------------------------------- */

static bool takes_text(OutlineReader *reader, const char *text) {
    if (strncmp(reader->at, text, strlen(text)) != 0) return false;
    reader->at += strlen(text);
    return true;
}

static bool takes(OutlineReader *reader, const char *part) {
    pybpe_step step = {PYBPE_SPLIT_PATTERN, PYBPE_STEP_REGEX_TIKTOKEN, {part, strlen(part)}, {0}};
    if (reader->has_failed) return false;
    reader->has_failed = !pb_outline(reader->context, &step, &reader->names, &reader->part);
    if (reader->has_failed || reader->part.count == 0) return false;
    const char *at = reader->at;
    for (const char *wanted = (const char *)reader->part.items; *wanted; wanted++) {
        if (*at == *wanted) at++;
        else if (*wanted != '+') return false;
    }
    reader->at = at;
    return true;
}

/* The result lasts until the next call of `takes`. */
static const CharacterSet *take_set(OutlineReader *reader) {
    uint8_t name = (uint8_t)*reader->at;
    if (name < FIRST_SET_NAME) return NULL;
    reader->at++;
    return &reader->names.items[name - FIRST_SET_NAME];
}

/* The repeat of a set that ends an alternative, which may therefore be possessive. */
static bool take_count(OutlineReader *reader, unsigned *least, unsigned *most) {
    *least = *most = 1;
    if (!takes_text(reader, "{")) return true;
    char *end;
    *least = (unsigned)strtoul(reader->at, &end, 10);
    bool is_open = end[1] == '}';
    *most = (unsigned)strtoul(end + 1, &end, 10);
    reader->at = end + 1;
    takes_text(reader, "+");
    return *least > 0 && (is_open ? *least == 1 : *most <= MOST_DIGITS);
}
_Static_assert(ANY_DIGITS == 0, "take_count reads no number as 0");

/* ---- Contractions ---------------------------------------------------------------------------- *
 * None starts another, so their order is of no account. Each way to write one has a bit: four for
 * each ending, by which of its letters are capitals. The long s takes one that "s" has to spare. */

enum {
    LOWER_CASE_BITS = 0x1111111,
    ASCII_CASE_BITS = 0xFFF3333,
    LONG_S_BIT = 0x4,
    UNKNOWN_ENDING_BIT = 0x8,
    LONG_S = 0x17F
};

static uint32_t bit_of_ending(uint32_t first, uint32_t second) {
    static const char endings[][3] = {"s", "t", "m", "d", "re", "ve", "ll"};
    if (first == LONG_S && !second) return LONG_S_BIT;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        for (uint32_t capitals = 0; capitals < (endings[i][1] ? 4 : 2); capitals++)
            if (first == (uint32_t)endings[i][0] - (capitals & 1 ? 0x20 : 0) &&
                second == (uint32_t)endings[i][1] - (capitals & 2 ? 0x20 : 0))
                return 1u << (4 * i + capitals);
    }
    return UNKNOWN_ENDING_BIT;
}

/* Lists a set that is small enough to be part of an ending. Returns its size, or 0. */
static size_t list_letters(const CharacterSet *set, uint32_t *letters, size_t room) {
    size_t count = 0;
    for (size_t i = 0; set && i < set->count; i += 2) {
        for (uint32_t code = set->items[i]; code < set->items[i + 1]; code++) {
            if (count == room || code == 0) return 0;
            letters[count++] = code;
        }
    }
    return count;
}

static uint32_t take_ending(OutlineReader *reader) {
    uint32_t firsts[16], seconds[2] = {0}, bits = 0;
    size_t first_count = list_letters(take_set(reader), firsts, COUNT_OF(firsts));
    const CharacterSet *second = take_set(reader);
    size_t second_count = second ? list_letters(second, seconds, COUNT_OF(seconds)) : 1;
    for (size_t i = 0; i < first_count * second_count; i++)
        bits |= bit_of_ending(firsts[i / second_count], seconds[i % second_count]);
    return bits ? bits : UNKNOWN_ENDING_BIT;
}

/* Takes the alternatives that start with an apostrophe, if there are any. */
static bool take_contractions(OutlineReader *reader, Contractions *contractions) {
    uint32_t bits = 0;
    while (takes(reader, bits ? "|'" : "'")) {
        bool is_group = takes_text(reader, "(?:");
        do bits |= take_ending(reader);
        while (is_group && takes_text(reader, "|"));
        if (is_group) TRY(takes_text(reader, ")"));
    }
    *contractions = bits == LOWER_CASE_BITS                  ? CONTRACTIONS_LOWER_CASE
                    : bits == ASCII_CASE_BITS                ? CONTRACTIONS_ASCII_CASES
                    : bits == (ASCII_CASE_BITS | LONG_S_BIT) ? CONTRACTIONS_ALL_CASES
                                                             : CONTRACTIONS_NONE;
    return bits == 0 || *contractions != CONTRACTIONS_NONE;
}

static bool take_leading_contractions(OutlineReader *reader, ScanRules *rules) {
    return take_contractions(reader, &rules->contractions) &&
           (rules->contractions == CONTRACTIONS_NONE || takes_text(reader, "|"));
}

/* An optional contraction, and the end of the alternative. */
static bool take_trailing_contractions(OutlineReader *reader, Contractions *contractions) {
    *contractions = CONTRACTIONS_NONE;
    if (takes_text(reader, "(?:"))
        TRY(take_contractions(reader, contractions) && takes_text(reader, "){0,1}"));
    return takes_text(reader, "|");
}

/* ---- The families ---------------------------------------------------------------------------- */

static bool take_numbers(OutlineReader *reader, ScanRules *rules) {
    unsigned least;
    return takes(reader, "\\p{N}") && take_count(reader, &least, &rules->digits) && least == 1 &&
           takes_text(reader, "|");
}

/* What the last alternative matches is one character, which is a word as a gap too. */
static bool take_last_spaces(OutlineReader *reader, const pybpe_step *step) {
    TRY(takes(reader, "\\s+(?!\\S)"));
    bool has_last = takes(reader, "|\\s++") || takes(reader, "|\\s");
    return !*reader->at && (keeps_all_text(step) || (has_last && keeps_only_matches(step)));
}

static bool take_spaces(OutlineReader *reader, const pybpe_step *step, ScanRules *rules) {
    rules->whole_last_space = takes(reader, "\\s++$|");
    return (takes(reader, "\\s*[\\r\\n]++|") || takes(reader, "\\s*[\\r\\n]|")) &&
           take_last_spaces(reader, step);
}

static bool is_gpt2(OutlineReader *reader, const pybpe_step *step, ScanRules *rules) {
    rules->family = FAMILY_GPT2;
    TRY(take_leading_contractions(reader, rules));
    TRY(takes(reader, " ?+\\p{L}++| ?+\\p{N}++|" SYMBOLS "|"));
    takes(reader, "\\s++$|");
    return take_last_spaces(reader, step);
}

static bool is_cl100k(OutlineReader *reader, const pybpe_step *step, ScanRules *rules) {
    rules->family = FAMILY_CL100K;
    TRY(take_leading_contractions(reader, rules));
    rules->marks_are_letters = takes(reader, PREFIX "[\\p{L}\\p{M}]++|");
    TRY(rules->marks_are_letters || takes(reader, PREFIX "+\\p{L}++|"));
    TRY(take_numbers(reader, rules));
    TRY(takes(reader, rules->marks_are_letters ? " ?+[^\\s\\p{L}\\p{M}\\p{N}]++" : SYMBOLS));
    return takes(reader, "[\\r\\n]*+|") && take_spaces(reader, step, rules);
}

static bool is_o200k(OutlineReader *reader, const pybpe_step *step, ScanRules *rules) {
    static const char *const words[][2] = {
        {PREFIX UPPER("") "*" LOWER("") "+", PREFIX UPPER("") "+" LOWER("") "*"},
        {PREFIX UPPER(NOT_HAN) "*" LOWER(NOT_HAN) "+",
         PREFIX UPPER(NOT_HAN) "+" LOWER(NOT_HAN) "*"}};
    rules->family = FAMILY_O200K;
    rules->han_apart = takes(reader, "\\p{Han}++|");
    Contractions again;
    TRY(takes(reader, words[rules->han_apart][0]));
    TRY(take_trailing_contractions(reader, &rules->contractions));
    TRY(takes(reader, words[rules->han_apart][1]));
    TRY(take_trailing_contractions(reader, &again) && again == rules->contractions);
    TRY(take_numbers(reader, rules) && takes(reader, SYMBOLS));
    rules->slash_in_tail = takes(reader, "[\\r\\n/]*+|");
    return (rules->slash_in_tail || takes(reader, "[\\r\\n]*+|")) &&
           take_spaces(reader, step, rules);
}

static bool sets_meet(const CharacterSet *a, const CharacterSet *b) {
    for (size_t i = 0; i < a->count; i += 2)
        if (pb_set_has(b, a->items[i])) return true;
    for (size_t i = 0; i < b->count; i += 2)
        if (pb_set_has(a, b->items[i])) return true;
    return false;
}

static bool is_runs(OutlineReader *reader, const pybpe_step *step, ScanRules *rules) {
    const CharacterSet *prefixes = &(CharacterSet){0}, *members = take_set(reader);
    if (members && takes_text(reader, "{0,1}")) {
        takes_text(reader, "+");
        prefixes = members;
        members = take_set(reader);
    }
    TRY(members && keeps_all_text(step));
    unsigned written = 1, least;
    for (char name = reader->at[-1]; *reader->at == name; reader->at++) written++;
    if (written == 1) TRY(take_count(reader, &least, &rules->digits));
    else least = rules->digits = written;
    bool is_exact = least > 1;
    TRY(!*reader->at && rules->digits <= MOST_DIGITS);
    TRY(!is_exact || (least == rules->digits && set_is_ascii(members)));
    TRY(prefixes->count == 0 || rules->digits == ANY_DIGITS);
    TRY(!sets_meet(prefixes, members) && !pb_set_has(prefixes, STRAY_BYTE));
    reader->has_failed = !pb_runs_of_set(reader->context, members, prefixes, rules);
    if (rules->runs) rules->runs->is_exact = is_exact;
    return true;
}

static bool recognize_pattern(Context *context, const pybpe_step *step, ScanRules *rules) {
    typedef bool Test(OutlineReader *, const pybpe_step *, ScanRules *);
    static Test *const tests[] = {is_runs, is_gpt2, is_cl100k, is_o200k};
    OutlineReader reader = {.context = context};
    reader.has_failed = !pb_outline(context, step, &reader.names, &reader.outline);
    for (size_t i = 0; i < COUNT_OF(tests) && !reader.has_failed; i++) {
        reader.at = (const char *)reader.outline.items;
        if (tests[i](&reader, step, rules)) break;
        *rules = (ScanRules){.family = FAMILY_NONE};
    }
    RELEASE(context, reader.outline);
    RELEASE(context, reader.part);
    pb_set_names_free(context, &reader.names);
    return !reader.has_failed;
}

bool pb_recognize_steps(Context *context, const pybpe_step *steps, size_t count, ScanRules *rules,
                        size_t *taken) {
    *taken = pb_match_preset(steps, count, rules);
    if (*taken) return true;
    uint32_t kind = steps->kind;
    if (kind == PYBPE_SPLIT_WHITESPACE) rules->family = FAMILY_WHITESPACE;
    if (kind == PYBPE_SPLIT_BERT) rules->family = FAMILY_BERT;
    if (kind == PYBPE_SPLIT_PATTERN && step_has_regex(steps))
        TRY(recognize_pattern(context, steps, rules));
    if ((kind == PYBPE_SPLIT_DIGITS || kind == PYBPE_SPLIT_PUNCTUATION) &&
        (steps->flags == 0 || steps->flags == PYBPE_STEP_CONTIGUOUS)) {
        rules->digits = steps->flags ? ANY_DIGITS : 1;
        uint8_t trait = kind == PYBPE_SPLIT_DIGITS ? TRAIT_NUMERIC : TRAIT_PUNCTUATION;
        TRY(pb_runs_of_trait(context, trait, rules));
    }
    *taken = rules->family != FAMILY_NONE;
    return true;
}
