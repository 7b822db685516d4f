#include "text/regex.h"
#include "text/utf8.h"

struct Pattern {
    Regex *regex; /* or NULL for a plain string */
    const uint8_t *string;
    size_t size;
    size_t borders[]; /* for each length, the longest shorter prefix that is also a suffix */
};

/* Knuth, Morris and Pratt: how much of the string is matched after one more byte. */
static size_t extend(const Pattern *pattern, size_t matched, uint8_t byte) {
    while (matched && pattern->string[matched] != byte) matched = pattern->borders[matched];
    return matched + (pattern->string[matched] == byte);
}

bool pb_pattern_compile(Context *context, const pybpe_step *step, Pattern **result) {
    bool is_regex = step_has_regex(step);
    size_t size = is_regex ? 0 : step->pattern.size;
    Pattern *pattern =
        pb_allocate_zeroed(context, sizeof *pattern / sizeof(size_t) + size + 1, sizeof(size_t));
    TRY(pattern);
    if (is_regex && !pb_regex_compile(context, step, &pattern->regex)) {
        pb_pattern_free(context, pattern);
        return false;
    }
    pattern->string = (const uint8_t *)step->pattern.data;
    pattern->size = size;
    for (size_t i = 1; i < size; i++)
        pattern->borders[i + 1] = extend(pattern, pattern->borders[i], pattern->string[i]);
    *result = pattern;
    return true;
}

void pb_pattern_free(Context *context, Pattern *pattern) {
    if (pattern) pb_regex_free(context, pattern->regex);
    pb_free(context, pattern);
}

PatternSeam pb_pattern_seam(const Pattern *pattern, uint32_t left, uint32_t right) {
    return pattern->regex ? pb_regex_seam(pattern->regex, left, right) : MAY_CROSS;
}

static void find_string(const Pattern *pattern, PatternSearch *search) {
    size_t at = search->end, matched = 0;
    while (at < search->size && matched < pattern->size) {
        if (!matched) {
            const uint8_t *first = memchr(search->text + at, *pattern->string, search->size - at);
            if (!first) break;
            at = (size_t)(first - search->text);
        }
        matched = extend(pattern, matched, search->text[at++]);
    }
    search->found = matched == pattern->size;
    if (!search->found) return;
    search->start = at - matched;
    search->end = at;
}

/* The empty string is found around every character. */
static void find_nothing(PatternSearch *search) {
    size_t left = search->size - search->end;
    if (search->found && left) search->end += utf8_read(search->text + search->end, left).size;
    search->start = search->end;
    search->found = !search->found || left;
}

bool pb_search_next(Context *context, PatternScratch **scratch, PatternSearch *search) {
    const Pattern *pattern = search->pattern;
    if (pattern->regex) return pb_regex_next(context, pattern->regex, scratch, search);
    size_t from = search->end;
    if (pattern->size) find_string(pattern, search);
    else find_nothing(search);
    return keep_going(context, (search->found ? search->end : search->size) - from + 1);
}
