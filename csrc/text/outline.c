#include "text/outline.h"

#include "text/dialect.h"

enum { OPENER_SIZE = 3, NAMELESS = '#' };

static bool sets_equal(const CharacterSet *a, const CharacterSet *b) {
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

bool pb_outline_write_set(Context *context, SetNames *names, const CharacterSet *set,
                          ByteArray *outline) {
    size_t index = 0;
    while (index < names->count && !sets_equal(&names->items[index], set)) index++;
    if (index == MOST_SET_NAMES) return PUSH(context, *outline, NAMELESS);
    if (index == names->count) {
        TRY(PUSH(context, *names, (CharacterSet){0}));
        TRY(APPEND(context, names->items[index], set->items, set->count));
    }
    return PUSH(context, *outline, (uint8_t)(FIRST_SET_NAME + index));
}

void pb_set_names_free(Context *context, SetNames *names) {
    for (size_t i = 0; i < names->count; i++) RELEASE(context, names->items[i]);
    RELEASE(context, *names);
}

static void erase(char *at, size_t size) { memmove(at, at + size, strlen(at + size) + 1); }

static char *find_closer(char *opener, bool *has_alternatives) {
    char *at = opener + 1;
    for (size_t depth = 1; depth > 1 || *at != ')'; at++) {
        ASSERT(*at);
        *has_alternatives |= depth == 1 && *at == '|';
        if (*at == '(') depth++;
        if (*at == ')') depth--;
    }
    return at;
}

/* Removes the group that opens at `opener`, if the pattern means the same without it. */
static bool remove_group(const char *start, char *opener) {
    bool is_atomic = strncmp(opener, "(?>", OPENER_SIZE) == 0, has_alternatives = false;
    if (!is_atomic && strncmp(opener, "(?:", OPENER_SIZE) != 0) return false;
    char *inside = opener + OPENER_SIZE, *closer = find_closer(opener, &has_alternatives);
    bool starts_with_set = (uint8_t)*inside >= FIRST_SET_NAME, is_repeated = closer[1] == '{';
    if (is_atomic) { /* (?>A{1,3}) is A{1,3}+ */
        if (!starts_with_set || inside[1] != '{' || strchr(inside, '}') + 1 != closer ||
            is_repeated)
            return false;
        *closer = '+';
    } else {
        bool stands_alone = (opener == start || strchr("|:", opener[-1])) &&
                            (closer[1] == '\0' || strchr("|)", closer[1]));
        if (is_repeated && !(starts_with_set && inside + 1 == closer)) return false;
        if (has_alternatives && !stands_alone) return false;
        erase(closer, 1);
    }
    erase(opener, OPENER_SIZE);
    return true;
}

bool pb_outline(Context *context, const pybpe_step *step, SetNames *names, ByteArray *outline) {
    TRY(pb_dialect_name_sets(context, step, names, outline));
    if (outline->count > LONGEST_OUTLINE || memchr(outline->items, NAMELESS, outline->count))
        outline->count = 0;
    TRY(PUSH(context, *outline, '\0'));
    char *start = (char *)outline->items;
    for (char *at = start; *at;)
        if (!remove_group(start, at)) at++;
    outline->count = strlen(start);
    return true;
}
