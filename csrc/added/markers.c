#include "added/markers.h"

#include "base/bits.h"
#include "spec/spec.h"
#include "text/classes.h"

enum { SPACE_MARK = 0x2581, LONGEST_TAG = 10 };

/* Tags that mark up ordinary text, which Gemma and others have tokens for. Those that also serve as
 * markers, such as <video> and <summary>, are left out. */
static const char HTML_TAGS[] =
    " a abbr article aside b bbox blockquote body br button caption center cite code col colgroup"
    " dd del div dl dt em figcaption figure font footer form h1 h2 h3 h4 h5 h6 head header hr html"
    " i iframe img ins kbd label li link main mark meta nav ol option p pre q s script section"
    " select small span strike strong style sub sup svg table tbody td textarea tfoot th thead"
    " title tr tt u ul ";

static bool is_opening_bracket(uint32_t code) {
    switch (code) {
    case '<':
    case '[':
    case 0x2329: /* three angle brackets */
    case 0x27E8:
    case 0x3008:
    case 0x25C1: /* Kimi's triangle */
    case 0xFF1C: /* the full-width < and | */
    case 0xFF5C: return true;
    default: return false;
    }
}

static bool is_html_tag(const uint8_t *bytes, size_t size) {
    if (size < 3 || bytes[0] != '<' || bytes[size - 1] != '>') return false;
    size_t start = bytes[1] == '/' ? 2 : 1, end = size - 1;
    while (end > start && (bytes[end - 1] == '/' || bytes[end - 1] == ' ')) end--;
    if (end - start > LONGEST_TAG) return false;
    char name[LONGEST_TAG + 3] = " ";
    for (size_t at = start; at < end; at++) {
        if (bytes[at] <= ' ') return false;
        name[1 + at - start] = (char)bytes[at];
    }
    name[1 + end - start] = ' ';
    return strstr(HTML_TAGS, name) != NULL;
}

/* Whether a token, less any leading space, opens with a bracket and then has a letter or is like
 * <|"|>. An HTML tag counts only if it has a role, as <s> may. */
static bool looks_like_marker(pybpe_bytes token, unsigned token_flags) {
    const uint8_t *bytes = (const uint8_t *)token.data;
    size_t size = token.size;
    Character next = {0, 0};
    do {
        bytes += next.size;
        size -= next.size;
        if (size == 0) return false;
        next = utf8_read(bytes, size);
    } while (next.code == SPACE_MARK || next.code == ' ' || next.code == '\n');
    if (!is_opening_bracket(next.code)) return false;
    if (size > 4 && memcmp(bytes, "<|", 2) == 0 && memcmp(bytes + size - 2, "|>", 2) == 0)
        return true;
    if (is_html_tag(bytes, size))
        return token_flags & (PYBPE_TOKEN_BOS | PYBPE_TOKEN_EOS | PYBPE_TOKEN_PAD);
    for (size_t at = next.size; at < size; at += next.size) {
        next = utf8_read(bytes + at, size - at);
        if (next.code < STRAY_BYTE && is_letter(next.code)) return true;
    }
    return false;
}

/* A tokenizer.json does not say which of Unigram's pieces a user defined. Training keeps brackets
 * and letters apart, so a piece with both was put there; it counts if it is also closed. */
static bool may_be_user_defined(const pybpe_spec *spec, uint32_t id) {
    unsigned flags = spec->token_flags[id];
    if (flags & PYBPE_TOKEN_USER_DEFINED) return true;
    if (spec->model != PYBPE_MODEL_UNIGRAM || flags & (PYBPE_TOKEN_BYTE | PYBPE_TOKEN_UNKNOWN))
        return false;
    pybpe_bytes token = spec_token(spec, id);
    return token.size > 0 &&
           (token.data[token.size - 1] == '>' || token.data[token.size - 1] == ']');
}

/* Whether a marker that the model could build may still be in trusted text when the model runs. */
static bool find_builds_trusted(Context *context, const pybpe_spec *spec, const TrieKey *buildable,
                                size_t count, Markers *markers) {
    uint64_t *taken_out;
    TRY(taken_out = pb_allocate_zeroed(context, spec->token_count / 64 + 1, sizeof(uint64_t)));
    for (size_t i = 0; i < spec->added_count; i++)
        if (!(spec->added[i].flags & (PYBPE_ADDED_NORMALIZED | PYBPE_ADDED_SINGLE_WORD)))
            bits_add(taken_out, spec->added[i].id);
    for (size_t i = 0; i < count; i++)
        markers->builds_trusted |= !bits_have(taken_out, buildable[i].value);
    pb_free(context, taken_out);
    return true;
}

bool pb_markers_compile(Context *context, const pybpe_spec *spec, const bool *usable,
                        Markers *markers) {
    TRY(markers->ids = pb_allocate_zeroed(context, spec->token_count / 64 + 1, sizeof(uint64_t)));
    for (size_t i = 0; i < spec->added_count; i++) {
        const pybpe_added_token *added = &spec->added[i];
        if (!(added->flags & PYBPE_ADDED_SPECIAL) &&
            looks_like_marker(added->text, spec->token_flags[added->id]))
            bits_add(markers->ids, added->id);
    }
    ARRAY(TrieKey) keys = {0};
    bool succeeded = true, is_first[256] = {false};
    for (uint32_t id = 0; succeeded && id < spec->token_count; id++) {
        if (!usable[id]) continue;
        if (may_be_user_defined(spec, id) &&
            looks_like_marker(spec_token(spec, id), spec->token_flags[id]))
            bits_add(markers->ids, id);
        if (!bits_have(markers->ids, id) || spec_token(spec, id).size == 0) continue;
        uint8_t first = (uint8_t)spec_token(spec, id).data[0];
        if (!is_first[first]) first_bytes_add(&markers->first_bytes, first);
        is_first[first] = true;
        succeeded = PUSH(context, keys, (TrieKey){spec_token(spec, id), id, 0});
    }
    if (succeeded && keys.count)
        succeeded = find_builds_trusted(context, spec, keys.items, keys.count, markers) &&
                    pb_trie_build(context, &markers->buildable, keys.items, keys.count);
    RELEASE(context, keys);
    return succeeded;
}

void pb_markers_free(Context *context, Markers *markers) {
    pb_free(context, markers->ids);
    pb_trie_free(context, &markers->buildable);
}

/* The end of the first character of the next forbidden marker in text[at .. end), or `end`. */
static size_t next_break(const Markers *markers, const AddedSearch *search, size_t at, size_t end) {
    const uint8_t *bytes = search->text.bytes;
    for (TextView text = {bytes, end, NULL}; at < end; at++) {
        at = first_bytes_next(&markers->first_bytes, text, at);
        if (at == end) break;
        TrieMatch match = trie_longest(&markers->buildable, 0, bytes + at, end - at);
        if (match.size > 0 && !pb_added_is_allowed(search, match.value, at, at + match.size))
            return at + utf8_read(bytes + at, end - at).size;
    }
    return end;
}

bool pb_markers_break(Context *context, const Markers *markers, const pybpe_encode_options *options,
                      size_t base, Words *words, Spans *spans) {
    if (!markers->buildable.nodes) return true;
    pybpe_encode_options rules = *options;
    if (!markers->builds_trusted) rules.trusted_count = 0;
    const AddedSearch search = {.text = words->text, .options = &rules, .base = base};
    /* Nearly every text has no such marker, which one pass over all its words shows. */
    if (next_break(markers, &search, 0, words->text.size) == words->text.size) return true;
    spans_clear(spans);
    for (size_t i = 0; i < words->count; i++)
        for (size_t start = words->starts[i], end; start < words->ends[i]; start = end) {
            end = next_break(markers, &search, start, words->ends[i]);
            TRY(spans_push(context, spans, start, end));
        }
    words_point_at(words, spans);
    ASSERT(words_are_in_order(words));
    return true;
}
