#include "engine/tokenizer.h"

#include "base/bits.h"

#include "engine/redundant.h"

/* The added tokens' keys, by the pass that looks for them. */
typedef struct {
    ARRAY(TrieKey) raw, normalized;
    ARRAY(pybpe_added_token) rewritten; /* owns each text */
    NormalizeScratch scratch;
} AddedKeys;

static bool normalize_token(Context *context, const Normalizer *normalizer,
                            const pybpe_added_token *token, AddedKeys *keys, pybpe_bytes *string) {
    TextView text = {(const uint8_t *)token->text.data, token->text.size, NULL};
    TRY(pb_normalize(context, normalizer, &keys->scratch, &text, 0));
    if (bytes_equal((pybpe_bytes){(const char *)text.bytes, text.size}, token->text)) return true;
    char *copy;
    TRY(RESERVE(context, keys->rewritten, 1) && (copy = pb_allocate(context, text.size, 1)));
    *string = (pybpe_bytes){memcpy(copy, text.bytes, text.size), text.size};
    return PUSH(context, keys->rewritten, (pybpe_added_token){*string, token->id, token->flags});
}

static bool compile_stages(Context *context, pybpe_tokenizer *tokenizer, AddedKeys *keys) {
    pybpe_spec *spec = &tokenizer->owned.spec;
    CpuLevel level = pb_cpu_level();
    pb_transcoder_start(&tokenizer->transcoder, level);
    TRY(pb_normalizer_compile(context, spec, level, &tokenizer->normalizer));
    TRY(pb_splitter_compile(context, spec, level, &tokenizer->splitter));
    TRY(pb_model_compile(context, spec, level, &tokenizer->model));
    TRY(pb_markers_compile(context, spec, tokenizer->model.vocabulary.usable, &tokenizer->markers));
    for (uint32_t i = 0; i < spec->added_count; i++) {
        const pybpe_added_token *token = &spec->added[i];
        TrieKey key = {token->text, i, 0};
        if (!(token->flags & PYBPE_ADDED_NORMALIZED)) {
            TRY(PUSH(context, keys->raw, key));
            continue;
        }
        if (!(token->flags & PYBPE_ADDED_VERBATIM))
            TRY(normalize_token(context, &tokenizer->normalizer, token, keys, &key.text));
        TRY(PUSH(context, keys->normalized, key));
    }
    return pb_added_compile(context, spec->added, keys->raw.items, keys->raw.count,
                            &tokenizer->raw_added) &&
           pb_added_compile(context, spec->added, keys->normalized.items, keys->normalized.count,
                            &tokenizer->normalized_added) &&
           pb_find_redundant_tokens(context, tokenizer) &&
           pb_decode_table_compile(context, spec, keys->rewritten.items, keys->rewritten.count,
                                   &tokenizer->decode_table);
}

bool pb_tokenizer_compile(Context *context, OwnedSpec *owned, pybpe_tokenizer **result) {
    pybpe_tokenizer *tokenizer = pb_allocate_zeroed(context, 1, sizeof *tokenizer);
    if (!tokenizer) {
        pb_spec_free(context, owned);
        return false;
    }
    tokenizer->allocator = context->allocator;
    tokenizer->owned = *owned;
    AddedKeys keys = {0};
    bool succeeded = compile_stages(context, tokenizer, &keys);
    for (size_t i = 0; i < keys.rewritten.count; i++)
        pb_free(context, (void *)keys.rewritten.items[i].text.data);
    RELEASE(context, keys.rewritten);
    RELEASE(context, keys.raw);
    RELEASE(context, keys.normalized);
    pb_normalize_scratch_free(context, &keys.scratch);
    if (succeeded) *result = tokenizer;
    else pybpe_tokenizer_free(tokenizer);
    return succeeded;
}

pybpe_status pybpe_tokenizer_new(const pybpe_spec *spec, const pybpe_allocator *allocator,
                                 pybpe_tokenizer **tokenizer, pybpe_error *error) {
    if (tokenizer) *tokenizer = NULL;
    if (!spec || !tokenizer) return pb_report_null("spec and tokenizer", error);
    Context context = pb_context(allocator);
    OwnedSpec owned;
    bool succeeded =
        pb_spec_copy(&context, spec, &owned) && pb_tokenizer_compile(&context, &owned, tokenizer);
    return pb_report(&context, succeeded, error);
}

void pybpe_tokenizer_free(pybpe_tokenizer *tokenizer) {
    if (!tokenizer) return;
    Context context = pb_context(&tokenizer->allocator);
    pb_added_free(&context, &tokenizer->raw_added);
    pb_normalizer_free(&context, &tokenizer->normalizer);
    pb_added_free(&context, &tokenizer->normalized_added);
    pb_markers_free(&context, &tokenizer->markers);
    pb_splitter_free(&context, &tokenizer->splitter);
    pb_model_free(&context, &tokenizer->model);
    if (tokenizer->decode_table) pb_decode_table_free(&context, tokenizer->decode_table);
    pb_spec_free(&context, &tokenizer->owned);
    pb_free(&context, tokenizer);
}

const pybpe_spec *pybpe_tokenizer_spec(const pybpe_tokenizer *tokenizer) {
    return tokenizer ? &tokenizer->owned.spec : NULL;
}

uint32_t pybpe_token_to_id(const pybpe_tokenizer *tokenizer, const char *token, size_t size) {
    return tokenizer && token ? pb_vocabulary_find(&tokenizer->model.vocabulary, token, size)
                              : PYBPE_NO_ID;
}

int pybpe_is_marker(const pybpe_tokenizer *tokenizer, uint32_t id) {
    return tokenizer && id < tokenizer->owned.spec.token_count &&
           bits_have(tokenizer->markers.ids, id);
}

const char *pybpe_cpu_level(const pybpe_tokenizer *tokenizer) {
    return tokenizer ? pb_cpu_name(tokenizer->model.level) : NULL;
}
