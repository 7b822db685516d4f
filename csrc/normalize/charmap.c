#include "normalize/step.h"

/* A node's child by `byte` is the unit at node ^ byte, if that has the byte as its label. */
enum { UNIT_SIZE = 4, UNITS_IN_BLOCK = 256, UNIT_ENDS_RULE = 1 << 8, UNIT_IS_FAR = 1 << 9 };
#define UNIT_IS_VALUE 0x80000000u

/* A damaged trie may have cycles. */
enum { LONGEST_RULE = 256 };

static uint32_t read_u32(const uint8_t *bytes) {
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint32_t unit_at(const CharacterMap *map, size_t index) {
    return index < map->unit_count ? read_u32(map->units + index * UNIT_SIZE) : UNIT_IS_VALUE;
}

static uint32_t unit_label(uint32_t unit) { return unit & (UNIT_IS_VALUE | 0xFF); }

static size_t node_at(const CharacterMap *map, size_t index) {
    uint32_t unit = unit_at(map, index);
    return index ^ unit >> 10 << (unit & UNIT_IS_FAR ? 8 : 0);
}

Rule pb_charmap_find(const CharacterMap *map, const uint8_t *text, size_t size, bool longest) {
    Rule rule = {0};
    size_t node = node_at(map, 0), character_end = 0;
    for (size_t at = 0; at < MIN(size, LONGEST_RULE) && text[at];) {
        if (at == character_end) character_end += utf8_read(text + at, size - at).size;
        size_t index = node ^ text[at];
        uint32_t unit = unit_at(map, index);
        if (unit_label(unit) != text[at++]) break;
        node = node_at(map, index);
        if (!(unit & UNIT_ENDS_RULE) || at != character_end) continue;
        size_t place = unit_at(map, node) & ~UNIT_IS_VALUE;
        if (place >= map->replacements.size) continue;
        rule = (Rule){at, {map->replacements.data + place, 0}};
        if (!longest) break;
    }
    if (rule.size) rule.replacement.size = strlen(rule.replacement.data);
    return rule;
}

/* ---- Which characters the rules hold --------------------------------------------------------- */

/* The trie only says whether a node has a given child, so the children are first put in lists. */
typedef struct {
    uint8_t first_label; /* of the node with this index, or 0 */
    uint8_t next_label;  /* after the unit with this index, or 0 */
    bool reached;
} Links;

typedef struct {
    CharacterMap *map;
    Sieve *sieve;
    Links *links;
    U32Array pending;
} Survey;

static uint8_t first_label(const Survey *survey, size_t node) {
    return node < survey->map->unit_count ? survey->links[node].first_label : 0;
}

static void list_children(Survey *survey) {
    for (size_t index = 1; index < survey->map->unit_count; index++) {
        uint32_t label = unit_label(unit_at(survey->map, index));
        if (label == 0 || label > UINT8_MAX) continue;
        survey->links[index].next_label = survey->links[index ^ label].first_label;
        survey->links[index ^ label].first_label = (uint8_t)label;
    }
}

/* Notes each character that starts with `size` bytes, of which the last led to the unit `index`. */
static void note_characters(Survey *survey, size_t index, uint8_t *bytes, size_t size, bool first) {
    CharacterMap *map = survey->map;
    size_t node = node_at(map, index), needed = bytes[0] < 0x80 ? 1 : bytes[0] < 0xE0 ? 2 : 3;
    if (size < needed) {
        for (uint8_t label = first_label(survey, node); label;
             label = survey->links[node ^ label].next_label) {
            bytes[size] = label;
            note_characters(survey, node ^ label, bytes, size + 1, first);
        }
        return;
    }
    bool unfinished = bytes[0] >= 0xF0;
    if (!first || unfinished || unit_at(map, index) & UNIT_ENDS_RULE)
        pb_sieve_add(survey->sieve, bytes);
    if (!first) pb_sieve_add(map->followers, bytes);
    else if (first_label(survey, node)) pb_sieve_add(map->leaders, bytes);
}

static bool visit(Context *context, Survey *survey, size_t node, bool is_root) {
    for (uint8_t label = first_label(survey, node); label;
         label = survey->links[node ^ label].next_label) {
        uint8_t bytes[3] = {label};
        if (!utf8_is_continuation(label)) note_characters(survey, node ^ label, bytes, 1, is_root);
        size_t child = node_at(survey->map, node ^ label);
        if (!first_label(survey, child) || survey->links[child].reached) continue;
        survey->links[child].reached = true;
        TRY(PUSH(context, survey->pending, (uint32_t)child));
    }
    return true;
}

static bool survey_rules(Context *context, CharacterMap *map, Sieve *sieve) {
    Survey survey = {map, sieve,
                     .links = pb_allocate_zeroed(context, map->unit_count, sizeof(Links))};
    TRY(survey.links);
    list_children(&survey);
    bool succeeded = visit(context, &survey, node_at(map, 0), true);
    while (succeeded && survey.pending.count)
        succeeded = visit(context, &survey, survey.pending.items[--survey.pending.count], false);
    RELEASE(context, survey.pending);
    pb_free(context, survey.links);
    return succeeded;
}

bool pb_charmap_compile(Context *context, pybpe_bytes blob, CharacterMap *map, Sieve *sieve) {
    TRY(map->leaders = pb_allocate_zeroed(context, 2, sizeof(Sieve)));
    map->followers = map->leaders + 1;
    if (!blob.size) return true;

    const uint8_t *bytes = (const uint8_t *)blob.data;
    size_t trie_size = blob.size > UNIT_SIZE ? read_u32(bytes) : 0;
    if (!trie_size || trie_size % (UNIT_SIZE * UNITS_IN_BLOCK) ||
        trie_size >= blob.size - UNIT_SIZE || bytes[blob.size - 1])
        return pb_fail(context, PYBPE_INVALID_DATA,
                       "the normalizer's character map is damaged or cut short");
    map->units = bytes + UNIT_SIZE;
    map->unit_count = trie_size / UNIT_SIZE;
    map->replacements =
        (pybpe_bytes){blob.data + UNIT_SIZE + trie_size, blob.size - UNIT_SIZE - trie_size};
    for (size_t at = 0, size; at < map->replacements.size; at += size + 1) {
        size = strlen(map->replacements.data + at);
        map->longest_replacement = MAX(map->longest_replacement, size);
    }
    return survey_rules(context, map, sieve);
}

void pb_charmap_free(Context *context, CharacterMap *map) {
    pb_free(context, map->leaders);
    *map = (CharacterMap){0};
}

static pybpe_bytes mapped(const CharacterMap *map, uint32_t code, uint8_t *bytes) {
    size_t size = utf8_write(bytes, code);
    Rule rule = pb_charmap_find(map, bytes, size, false);
    return rule.size ? rule.replacement : (pybpe_bytes){(const char *)bytes, size};
}

bool pb_charmap_has_plain_blanks(const CharacterMap *map) {
    for (const char *blank = "\t\n\r "; *blank; blank++) {
        uint8_t code = (uint8_t)*blank, bytes[4];
        pybpe_bytes result = mapped(map, code, bytes);
        if (result.size != 1 || *result.data != ' ' || map->leaders->ascii[code] ||
            map->followers->ascii[code] ||
            (code != ' ' && memchr(map->replacements.data, code, map->replacements.size)))
            return false;
    }
    return true;
}

bool pb_charmap_seam(const CharacterMap *map, uint32_t *left, uint32_t *right) {
    uint8_t bytes[4];
    return !pb_sieve_has(map->followers, *left) && !pb_sieve_has(map->followers, *right) &&
           !pb_sieve_has(map->leaders, *right) && last_character(mapped(map, *left, bytes), left) &&
           first_character(mapped(map, *right, bytes), right);
}
