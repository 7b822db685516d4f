#include "spec/check.h"

#include <math.h>

#include "base/hash.h"

#define INVALID(...) pb_fail(context, PYBPE_INVALID_DATA, __VA_ARGS__)

/* Whether `flags` has a bit above the flag `highest`. */
static bool has_unknown(uint32_t flags, uint32_t highest) { return flags >= highest * 2; }

bool pb_check_limit(Context *context, size_t count, size_t limit, const char *things) {
    if (count <= limit) return true;
    return pb_fail(context, PYBPE_LIMIT_EXCEEDED, "there are %zu %s, but the limit is %zu", count,
                   things, limit);
}

bool pb_spec_check_counts(Context *context, const pybpe_spec *spec) {
    return pb_check_limit(context, spec->token_count, PYBPE_MAX_TOKENS, "tokens") &&
           pb_check_limit(context, spec->merge_count, PYBPE_MAX_MERGES, "merges") &&
           pb_check_limit(context, spec->added_count, PYBPE_MAX_TOKENS, "added tokens") &&
           pb_check_limit(context, spec->normalizer_count, MAX_STEPS, "normalizers") &&
           pb_check_limit(context, spec->splitter_count, MAX_STEPS, "splitters") &&
           pb_check_limit(context, spec->decoder_count, MAX_STEPS, "decoders") &&
           pb_check_limit(context, MAX(spec->single_template_count, spec->pair_template_count),
                          MAX_TEMPLATE_ITEMS, "items in a template");
}

/* ---- Pointers -------------------------------------------------------------------------------- */

static bool check_array(Context *context, const void *items, size_t count, const char *name) {
    if (items || count == 0) return true;
    return pb_fail(context, PYBPE_INVALID_ARGUMENT, "the spec's %s is NULL, but not empty", name);
}

static bool check_string(Context *context, pybpe_bytes string, const char *name) {
    return check_array(context, string.data, string.size, name) &&
           pb_check_limit(context, string.size, MAX_FILE_BYTES, "bytes in one string");
}

static bool check_step_pointers(Context *context, const pybpe_step *steps, size_t count,
                                const char *name) {
    TRY(check_array(context, steps, count, name));
    for (size_t i = 0; i < count; i++)
        TRY(check_string(context, steps[i].pattern, "step pattern") &&
            check_string(context, steps[i].text, "step text"));
    return true;
}

bool pb_spec_check_pointers(Context *context, const pybpe_spec *spec) {
    size_t tokens = spec->token_count;
    TRY(check_array(context, spec->token_bounds, tokens, "token_bounds") &&
        check_array(context, spec->token_bytes, tokens ? spec->token_bounds[tokens] : 0,
                    "token_bytes") &&
        check_array(context, spec->merges, spec->merge_count, "merges") &&
        check_array(context, spec->added, spec->added_count, "added") &&
        check_array(context, spec->single_template, spec->single_template_count,
                    "single_template") &&
        check_array(context, spec->pair_template, spec->pair_template_count, "pair_template") &&
        check_string(context, spec->prefix, "prefix") &&
        check_string(context, spec->suffix, "suffix") &&
        check_string(context, spec->metadata, "metadata") &&
        check_step_pointers(context, spec->normalizers, spec->normalizer_count, "normalizers") &&
        check_step_pointers(context, spec->splitters, spec->splitter_count, "splitters") &&
        check_step_pointers(context, spec->decoders, spec->decoder_count, "decoders"));
    for (size_t i = 0; i < spec->added_count; i++)
        TRY(check_string(context, spec->added[i].text, "added text"));
    return true;
}

/* ---- Contents -------------------------------------------------------------------------------- */

static bool check_model(Context *context, const pybpe_spec *spec) {
    if (spec->model > PYBPE_MODEL_WORD_LEVEL) return INVALID("unknown model %u", spec->model);
    if (has_unknown(spec->flags, PYBPE_CHARACTERS_ONLY))
        return INVALID("unknown flags 0x%X in the spec", spec->flags);
    if (spec->model == PYBPE_MODEL_UNIGRAM && !spec->scores && spec->token_count > 0)
        return INVALID("a Unigram model needs a score for each token");
    return pb_check_limit(context, MAX(spec->prefix.size, spec->suffix.size), PYBPE_MAX_TOKEN_BYTES,
                          "bytes in the word prefix or suffix");
}

static bool check_tokens(Context *context, const pybpe_spec *spec) {
    enum { ROLES = ~(PYBPE_TOKEN_ABSENT | PYBPE_TOKEN_HIDDEN | PYBPE_TOKEN_SILENT) };
    const uint32_t *bounds = spec->token_bounds;
    if (bounds[0] != 0) return INVALID("token 0 starts at byte %u, not at 0", bounds[0]);
    for (size_t id = 0; id < spec->token_count; id++) {
        if (bounds[id + 1] < bounds[id]) return INVALID("token %zu ends before it starts", id);
        if (bounds[id + 1] - bounds[id] > PYBPE_MAX_TOKEN_BYTES)
            return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                           "token %zu has %u bytes, but the limit is %d", id,
                           bounds[id + 1] - bounds[id], PYBPE_MAX_TOKEN_BYTES);
        if (has_unknown(spec->token_flags[id], PYBPE_TOKEN_BEFORE_DUMMY))
            return INVALID("token %zu has unknown flags 0x%X", id, spec->token_flags[id]);
        if (spec->token_flags[id] & PYBPE_TOKEN_ABSENT && spec->token_flags[id] & ROLES)
            return INVALID("id %zu is a gap, but has the flags 0x%X", id, spec->token_flags[id]);
    }
    for (size_t id = 0; spec->scores && id < spec->token_count; id++)
        if (!isfinite(spec->scores[id]))
            return INVALID("the score of token %zu is not a finite number", id);
    return true;
}

static bool check_merges(Context *context, const pybpe_spec *spec) {
    for (size_t i = 0; i < spec->merge_count; i++) {
        uint32_t highest = MAX(spec->merges[i].left, spec->merges[i].right);
        if (highest >= spec->token_count)
            return INVALID("merge %zu names the id %u, which is not in the vocabulary", i, highest);
    }
    return true;
}

static bool has_token(const pybpe_spec *spec, uint32_t id) {
    return id < spec->token_count && !(spec->token_flags[id] & PYBPE_TOKEN_ABSENT);
}

static int shown_size(pybpe_bytes text) { return (int)MIN(text.size, 60); }

/* `slots` is an empty hash table of added tokens, and `taken` a cleared flag for each id. */
static bool check_each_added(Context *context, const pybpe_spec *spec,
                             const pybpe_added_token **slots, size_t slot_count, bool *taken) {
    HashSeed seed = pb_hash_seed();
    for (size_t i = 0; i < spec->added_count; i++) {
        const pybpe_added_token *token = &spec->added[i];
        pybpe_bytes text = token->text;
        if (text.size == 0) return INVALID("the added token with id %u is empty", token->id);
        TRY(pb_check_limit(context, text.size, PYBPE_MAX_TOKEN_BYTES, "bytes in an added token"));
        if (has_unknown(token->flags, PYBPE_ADDED_VERBATIM))
            return INVALID("added token %u has unknown flags 0x%X", token->id, token->flags);
        if (!has_token(spec, token->id))
            return INVALID("the added token '%.*s' has the id %u, which is not in the vocabulary",
                           shown_size(text), text.data, token->id);
        if (taken[token->id]) return INVALID("two added tokens have the id %u", token->id);
        taken[token->id] = true;

        size_t slot = hash_bytes(seed, text.data, text.size) & (slot_count - 1);
        for (; slots[slot]; slot = (slot + 1) & (slot_count - 1))
            if (bytes_equal(slots[slot]->text, text))
                return INVALID("the token '%.*s' is added twice, as ids %u and %u",
                               shown_size(text), text.data, slots[slot]->id, token->id);
        slots[slot] = token;
    }
    return true;
}

static bool check_added(Context *context, const pybpe_spec *spec) {
    size_t slot_count = power_of_two_at_least(2 * spec->added_count);
    const pybpe_added_token **slots = pb_allocate_zeroed(context, slot_count, sizeof *slots);
    bool *taken = pb_allocate_zeroed(context, spec->token_count, sizeof *taken);
    bool sound = slots && taken && check_each_added(context, spec, slots, slot_count, taken);
    pb_free(context, slots);
    pb_free(context, taken);
    return sound;
}

static bool check_steps(Context *context, const pybpe_step *steps, size_t count,
                        uint32_t first_kind, uint32_t last_kind, const char *name) {
    for (size_t i = 0; i < count; i++) {
        uint32_t kind = steps[i].kind;
        if (kind < first_kind || kind > last_kind)
            return INVALID("%s %zu has the kind %u, which is no %s", name, i, kind, name);
        if (has_unknown(steps[i].flags, PYBPE_STEP_CONTIGUOUS))
            return INVALID("%s %zu has unknown flags 0x%X", name, i, steps[i].flags);
        if ((kind == PYBPE_SPLIT_METASPACE || kind == PYBPE_DECODE_METASPACE) &&
            steps[i].text.size == 0)
            return INVALID("%s %zu is a Metaspace with nothing to stand for a space", name, i);
    }
    return true;
}

static bool check_template(Context *context, const pybpe_spec *spec,
                           const pybpe_template_item *items, size_t count, bool is_pair) {
    const char *name = is_pair ? "pair" : "single";
    size_t firsts = 0, seconds = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i].id == PYBPE_FIRST_TEXT) firsts++;
        else if (items[i].id == PYBPE_SECOND_TEXT) seconds++;
        else if (!has_token(spec, items[i].id))
            return INVALID("the %s template names the id %u, which is not in the vocabulary", name,
                           items[i].id);
        if (items[i].type_id > UINT8_MAX)
            return pb_fail(context, PYBPE_LIMIT_EXCEEDED,
                           "the %s template has the type id %u, but the limit is %d", name,
                           items[i].type_id, UINT8_MAX);
    }
    if (count == 0 || (firsts == 1 && seconds == (is_pair ? 1 : 0))) return true;
    return INVALID("the %s template must name %s", name,
                   is_pair ? "each text once" : "the first text once, and no second text");
}

bool pb_spec_check_contents(Context *context, const pybpe_spec *spec) {
    return check_model(context, spec) && check_tokens(context, spec) &&
           check_merges(context, spec) && check_added(context, spec) &&
           check_steps(context, spec->normalizers, spec->normalizer_count, PYBPE_NORMALIZE_NFC,
                       PYBPE_NORMALIZE_SENTENCEPIECE, "normalizer") &&
           check_steps(context, spec->splitters, spec->splitter_count, PYBPE_SPLIT_PATTERN,
                       PYBPE_SPLIT_BYTE_ALPHABET, "splitter") &&
           check_steps(context, spec->decoders, spec->decoder_count, PYBPE_DECODE_SPACES,
                       PYBPE_DECODE_SENTENCEPIECE, "decoder") &&
           check_template(context, spec, spec->single_template, spec->single_template_count,
                          false) &&
           check_template(context, spec, spec->pair_template, spec->pair_template_count, true);
}
