/* The published split patterns, and the rules in rules.h that each one equals. */
#include "spec/spec.h"
#include "split/scan.h"

#define CONTRACTIONS "'s|'t|'re|'ve|'m|'ll|'d"
#define PREFIX "[^\\r\\n\\p{L}\\p{N}]?"
#define SYMBOLS " ?[^\\s\\p{L}\\p{N}]+"
#define SPACES "\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"

#define GPT2 CONTRACTIONS "| ?\\p{L}+| ?\\p{N}+|" SYMBOLS "|\\s+(?!\\S)|\\s+"
#define R50K "'(?:[sdmt]|ll|ve|re)| ?\\p{L}++| ?\\p{N}++|" SYMBOLS "+|\\s++$|\\s+(?!\\S)|\\s"
#define CL100K                                                                                     \
    "'(?i:[sdmt]|ll|ve|re)|" PREFIX "+\\p{L}++|\\p{N}{1,3}+|" SYMBOLS "+[\\r\\n]*+|\\s++$|"        \
    "\\s*[\\r\\n]|\\s+(?!\\S)|\\s"
#define LLAMA(letter, digits, symbols)                                                             \
    "(?i:" CONTRACTIONS ")|" PREFIX letter "+|" digits "|" symbols "[\\r\\n]*|" SPACES
#define O200K(contraction, digits)                                                                 \
    PREFIX UPPER "*" LOWER "+" contraction "|" PREFIX UPPER "+" LOWER "*" contraction "|" digits   \
                 "|" SYMBOLS "[\\r\\n/]*|" SPACES
#define DEEPSEEK_HAN_AND_KANA                                                                      \
    "[\xE4\xB8\x80-\xE9\xBE\xA5\xE3\x81\x80-\xE3\x82\x9F\xE3\x82\xA0-\xE3\x83\xBF]+"
#define DEEPSEEK                                                                                   \
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?"             \
    "[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+"

#define STEP(dialect, regex) {PYBPE_SPLIT_PATTERN, dialect, {regex, sizeof(regex) - 1}, {"", 0}}
#define ANY_DIALECT(regex) STEP(PYBPE_STEP_REGEX_TOKENIZERS, regex)
#define TIKTOKEN_ONLY(regex) STEP(PYBPE_STEP_REGEX_TIKTOKEN, regex)

typedef struct {
    const char *name;
    ScanRules rules;
    size_t step_count;
    pybpe_step steps[3];
} Preset;

#define GPT2_RULES {FAMILY_GPT2, CONTRACTIONS_LOWER_CASE, .digits = ANY_DIGITS}
#define CL100K_RULES(...) {FAMILY_CL100K, CONTRACTIONS_ALL_CASES, __VA_ARGS__}

static const Preset presets[] = {
    {"gpt2", GPT2_RULES, 1, {ANY_DIALECT(GPT2)}},
    {"gpt2", GPT2_RULES, 1, {TIKTOKEN_ONLY(R50K)}},
    {"cl100k", CL100K_RULES(.digits = 3, .whole_last_space = true), 1, {TIKTOKEN_ONLY(CL100K)}},
    {"llama3",
     CL100K_RULES(.digits = 3),
     1,
     {ANY_DIALECT(LLAMA("\\p{L}", "\\p{N}{1,3}", SYMBOLS))}},
    {"qwen2", CL100K_RULES(.digits = 1), 1, {ANY_DIALECT(LLAMA("\\p{L}", "\\p{N}", SYMBOLS))}},
    {"qwen3.5",
     CL100K_RULES(.digits = 1, .marks_are_letters = true),
     1,
     {ANY_DIALECT(LLAMA("[\\p{L}\\p{M}]", "\\p{N}", " ?[^\\s\\p{L}\\p{M}\\p{N}]+"))}},
    {"o200k",
     {FAMILY_O200K, CONTRACTIONS_ALL_CASES, .digits = 3, .slash_in_tail = true},
     1,
     {ANY_DIALECT(O200K("(?i:" CONTRACTIONS ")?", "\\p{N}{1,3}"))}},
    {"tekken",
     {FAMILY_O200K, CONTRACTIONS_NONE, .digits = 1, .slash_in_tail = true},
     1,
     {ANY_DIALECT(O200K("", "\\p{N}"))}},
    {"deepseek",
     {FAMILY_DEEPSEEK, CONTRACTIONS_NONE, .digits = 3},
     3,
     {ANY_DIALECT("\\p{N}{1,3}"), ANY_DIALECT(DEEPSEEK_HAN_AND_KANA), ANY_DIALECT(DEEPSEEK)}},
};

const pybpe_step *pybpe_split_preset(const char *name, size_t *count) {
    for (size_t i = 0; name && count && i < COUNT_OF(presets); i++) {
        if (strcmp(name, presets[i].name) != 0) continue;
        *count = presets[i].step_count;
        return presets[i].steps;
    }
    return NULL;
}

static bool step_matches(const pybpe_step *step, const pybpe_step *known, bool matches_all_text) {
    bool has_dialect = known->flags == PYBPE_STEP_REGEX_TIKTOKEN
                           ? (step->flags & DIALECTS) == PYBPE_STEP_REGEX_TIKTOKEN
                           : step->flags & DIALECTS;
    return step->kind == PYBPE_SPLIT_PATTERN && has_dialect &&
           (keeps_all_text(step) || (keeps_only_matches(step) && matches_all_text)) &&
           bytes_equal(step->pattern, known->pattern);
}

size_t pb_match_preset(const pybpe_step *steps, size_t count, ScanRules *rules) {
    for (const Preset *preset = presets; preset < presets + COUNT_OF(presets); preset++) {
        size_t same = 0;
        while (same < MIN(count, preset->step_count) &&
               step_matches(&steps[same], &preset->steps[same], preset->step_count == 1))
            same++;
        if (same < preset->step_count) continue;
        *rules = preset->rules;
        return same;
    }
    return 0;
}
