#include "added/added.h"

#include "base/bits.h"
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
        if (added->first_byte_count < FEW_FIRST_BYTES)
            added->first_bytes[added->first_byte_count] = (uint8_t)byte;
        added->first_byte_count++;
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

bool pb_added_may_be_in(const AddedTokens *added, const TextView *text) {
    if (added->first_byte_count > FEW_FIRST_BYTES) return true;
    for (size_t i = 0; i < added->first_byte_count; i++)
        if (memchr(text->bytes, added->first_bytes[i], text->size)) return true;
    return false;
}

/* The next place that has a token's first byte, if those are few enough to search for singly. */
static size_t next_first_byte(AddedSearch *search, size_t at) {
    const AddedTokens *added = search->added;
    TextView text = search->text;
    size_t nearest = added->first_byte_count > FEW_FIRST_BYTES ? at : text.size;
    for (size_t i = 0; nearest > at && i < added->first_byte_count; i++) {
        if (search->past_first_byte[i] <= at) {
            const uint8_t *found = memchr(text.bytes + at, added->first_bytes[i], text.size - at);
            search->past_first_byte[i] = (found ? (size_t)(found - text.bytes) : text.size) + 1;
        }
        nearest = MIN(nearest, search->past_first_byte[i] - 1);
    }
    return nearest;
}

/* The next place whose two bytes open some token. The last byte always counts as one. */
static size_t next_opening(AddedSearch *search) {
    TextView text = search->text;
    size_t at = next_first_byte(search, search->searched);
    while (at + 1 < text.size &&
           !bits_have(search->added->openings[text.bytes[at]], text.bytes[at + 1]))
        at = next_first_byte(search, at + 1);
    return at;
}

static bool is_trusted(const AddedSearch *search, size_t start, size_t end) {
    const pybpe_span *spans = search->options->trusted;
    size_t low = 0, high = search->options->trusted_count;
    if (high == 0) return false;
    uint64_t first = search->base + search->text.origins[start].start;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (spans[middle].start <= first) low = middle;
        else high = middle;
    }
    return spans[low].start <= first &&
           search->base + search->text.origins[end - 1].end <= spans[low].end;
}

static bool is_allowed(const AddedSearch *search, uint32_t id, size_t start, size_t end) {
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

bool pb_added_next(AddedSearch *search) {
    const AddedTokens *added = search->added;
    TextView text = search->text;
    for (;;) {
        size_t start = next_opening(search);
        if (start >= text.size) return false;
        TrieMatch match = trie_longest(&added->trie, 0, text.bytes + start, text.size - start);
        size_t end = start + MAX(match.size, 1);
        search->searched = end;
        if (match.size == 0) continue;

        const pybpe_added_token *token = &added->tokens[match.value];
        if (token->flags & PYBPE_ADDED_SPECIAL && !is_allowed(search, token->id, start, end))
            continue;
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
