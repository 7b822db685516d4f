/* WordPiece: take the longest token, again and again; if that gets stuck, the word is unknown. */
#include "model/model.h"

enum { AT_START, INSIDE }; /* the trie's two roots */

bool pb_wordpiece_compile(Context *context, Model *model) {
    const pybpe_spec *spec = model->spec;
    TrieKey *keys = pb_allocate(context, 2 * spec->token_count, sizeof *keys);
    size_t count = 0;
    for (uint32_t id = 0; keys && id < spec->token_count; id++) {
        pybpe_bytes token = spec_token(spec, id);
        if (!model->vocabulary.usable[id]) continue;
        keys[count++] = (TrieKey){token, id, AT_START};
        if (!bytes_start_with(token, spec->prefix)) continue;
        pybpe_bytes rest = {token.data + spec->prefix.size, token.size - spec->prefix.size};
        keys[count++] = (TrieKey){rest, id, INSIDE};
    }
    bool succeeded = keys && pb_trie_build(context, &model->trie, keys, count);
    pb_free(context, keys);
    return succeeded;
}

static bool is_too_long(const pybpe_spec *spec, const uint8_t *word, size_t size) {
    size_t limit = spec_max_word_chars(spec), count = 0;
    for (size_t at = 0; size > limit && at < size && count <= limit; count++)
        at += utf8_read(word + at, size - at).size;
    return count > limit;
}

bool pb_wordpiece_encode(Context *context, const Model *model, const uint8_t *word, size_t size,
                         Tokens *tokens) {
    size_t first_id = tokens->ids.count, first_place = tokens->places.count, at = 0;
    bool may_match = !is_too_long(model->spec, word, size);
    while (may_match) {
        TrieMatch match = trie_longest(&model->trie, at ? INSIDE : AT_START, word + at, size - at);
        if (match.size == 0) break;
        TRY(tokens_push(context, tokens, match.value, at, at + match.size));
        at += match.size;
        if (at == size) return true;
    }
    tokens->ids.count = first_id;
    tokens->places.count = first_place;
    return tokens_push_unknown(context, tokens, model->vocabulary.unknown, 0, size);
}
