#include "added/added.h"

#include "text/classes.h"

bool pb_added_compile(Context *context, const pybpe_added_token *tokens, const TrieKey *keys,
                      size_t count, AddedTokens *added) {
    bool is_first[256] = {false};
    added->tokens = tokens;
    added->all_special = true;
    for (size_t i = 0; i < count; i++) {
        const TrieKey *key = &keys[i];
        const uint8_t *bytes = (const uint8_t *)key->text.data;
        size_t size = key->text.size;
        uint32_t flags = tokens[key->value].flags;
        if (size == 0) continue;
        added->count++;
        added->all_special &= (flags & PYBPE_ADDED_SPECIAL) != 0;
        added->strips |= (flags & (PYBPE_ADDED_LSTRIP | PYBPE_ADDED_RSTRIP)) != 0;
        is_first[bytes[0]] = true;
        if (size == 1) memset(added->openings[bytes[0]], 0xFF, sizeof added->openings[0]);
        else bits_add(added->openings[bytes[0]], bytes[1]);
        for (size_t at = 1; at < size; at++) bits_add(added->touching[bytes[at - 1]], bytes[at]);
        memset(added->touching[bytes[size - 1]], 0xFF, sizeof added->touching[0]);
    }
    for (unsigned byte = 0; byte < 256; byte++) {
        if (!is_first[byte]) continue;
        first_bytes_add(&added->first_bytes, (uint8_t)byte);
        for (unsigned before = 0; before < 256; before++) bits_add(added->touching[before], byte);
    }
    return added->count == 0 || pb_trie_build(context, &added->trie, keys, count);
}

void pb_added_free(Context *context, AddedTokens *added) { pb_trie_free(context, &added->trie); }

bool pb_added_seam(const AddedTokens *added, uint32_t left, uint32_t right) {
    uint8_t before[4], after[4];
    size_t size = utf8_write(before, left);
    utf8_write(after, right);
    return !(added->strips && is_space(left)) &&
           !bits_have(added->touching[before[size - 1]], after[0]);
}

/* The next place whose bytes open some token, or the text's size. */
static size_t next_opening(const AddedTokens *added, TextView text, size_t at) {
    for (;; at++) {
        at = first_bytes_next(&added->first_bytes, text, at);
        if (at == text.size) return at;
        uint8_t second = at + 1 < text.size ? text.bytes[at + 1] : 0;
        if (added_has_opening(added, text.bytes[at], second)) return at;
    }
}

bool pb_added_may_be_in(const AddedTokens *added, const TextView *text) {
    return next_opening(added, *text, 0) < text->size;
}

static bool is_trusted(const AddedSearch *search, size_t start, size_t end) {
    const pybpe_span *spans = search->options->trusted;
    size_t low = 0, high = search->options->trusted_count;
    if (high == 0) return false;
    const Origin *origins = search->text.origins;
    uint64_t first = search->base, last_end = search->base;
    first += origins ? origins[start].start : pb_unit_at(search->units, search->text, start);
    last_end += origins ? origins[end - 1].end : pb_unit_at(search->units, search->text, end);
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (spans[middle].start <= first) low = middle;
        else high = middle;
    }
    if (spans[low].start > first) return false;
    for (; spans[low].end < last_end; low++) /* spans that touch count as one */
        if (low + 1 == search->options->trusted_count || spans[low + 1].start != spans[low].end)
            return false;
    return true;
}

bool pb_added_is_allowed(const AddedSearch *search, uint32_t id, size_t start, size_t end) {
    const pybpe_encode_options *options = search->options;
    if (options->flags & PYBPE_ALLOW_ALL_SPECIAL) return true;
    for (size_t i = 0; i < options->allowed_special_count; i++)
        if (options->allowed_special[i] == id) return true;
    return is_trusted(search, start, end);
}

static Character before(TextView text, size_t at) { return utf8_read_last(text.bytes, at); }
static Character after(TextView text, size_t at) {
    return utf8_read(text.bytes + at, text.size - at);
}

static bool touches_word(TextView text, size_t start, size_t end) {
    return (start > 0 && traits_of(before(text, start).code) & TRAIT_WORD) ||
           (end < text.size && traits_of(after(text, end).code) & TRAIT_WORD);
}

/* The length of the run that starts here, if its token need not be taken out; otherwise 0. */
static size_t redundant_run(const AddedSearch *search, size_t start) {
    TextView text = search->text;
    const pybpe_encode_options *options = search->options;
    uint8_t byte = text.bytes[start];
    if (byte >= COUNT_OF(search->added->redundant_runs) || options->dropout > 0 ||
        options->flags & (PYBPE_WANT_OFFSETS | PYBPE_WANT_WORD_IDS) ||
        (start > 0 && text.bytes[start - 1] == byte))
        return 0;
    size_t size = 1;
    while (size <= LONGEST_REDUNDANT_RUN && start + size < text.size &&
           text.bytes[start + size] == byte)
        size++;
    return search->added->redundant_runs[byte] >> size & 1 ? size : 0;
}

bool pb_added_next(AddedSearch *search) {
    const AddedTokens *added = search->added;
    TextView text = search->text;
    for (;;) {
        size_t start = next_opening(added, text, search->searched);
        if (start >= text.size) return false;
        search->searched = start + redundant_run(search, start);
        if (search->searched > start) continue;
        TrieMatch match = trie_longest(&added->trie, 0, text.bytes + start, text.size - start);
        size_t end = start + MAX(match.size, 1);
        search->searched = end;
        if (match.size == 0) continue;

        const pybpe_added_token *token = &added->tokens[match.value];
        bool is_guarded = token->flags & PYBPE_ADDED_SPECIAL ||
                          (search->options->trusted && bits_have(search->markers, token->id));
        if (is_guarded && !pb_added_is_allowed(search, token->id, start, end)) continue;
        if (token->flags & PYBPE_ADDED_SINGLE_WORD && touches_word(text, start, end)) continue;
        if (token->flags & PYBPE_ADDED_LSTRIP) {
            while (start > search->end && is_space(before(text, start).code))
                start -= before(text, start).size;
            start = MAX(start, search->end);
        }
        if (token->flags & PYBPE_ADDED_RSTRIP)
            for (end = MAX(end, search->end); end < text.size && is_space(after(text, end).code);)
                end += after(text, end).size;
        if (start >= end) continue; /* the token before has stripped it */
        search->id = token->id;
        search->start = start;
        search->end = end;
        return true;
    }
}
