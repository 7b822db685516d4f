#include "engine/redundant.h"

static bool has_byte(pybpe_bytes text, uint8_t byte) { return memchr(text.data, byte, text.size); }

static bool is_run_of(pybpe_bytes text, uint8_t byte) {
    for (size_t at = 0; at < text.size; at++)
        if ((uint8_t)text.data[at] != byte) return false;
    return true;
}

/* Whether the stages treat the text on each side of a run of `byte` as they would treat it alone.
 */
static bool stages_keep_apart(const pybpe_tokenizer *tokenizer, uint8_t byte) {
    const pybpe_spec *spec = &tokenizer->owned.spec;
    for (size_t i = 0; i < spec->normalizer_count; i++) {
        const pybpe_step *step = &spec->normalizers[i];
        if (step->kind != PYBPE_NORMALIZE_REPLACE || step_has_regex(step) ||
            step->pattern.size == 0 || has_byte(step->pattern, byte) || step->text.size == 0 ||
            has_byte(step->text, byte))
            return false;
    }
    for (size_t i = 0; i < spec->added_count; i++) {
        const pybpe_added_token *token = &spec->added[i];
        /* A longer token could start at the run, and one that strips could take it. */
        if (token->flags & ~(uint32_t)PYBPE_ADDED_SPECIAL) return false;
        if (has_byte(token->text, byte) && !is_run_of(token->text, byte)) return false;
    }
    return tokenizer->splitter.count == 0 && pb_model_keeps_apart(&tokenizer->model, byte);
}

static bool try_tokens(Context *context, pybpe_tokenizer *tokenizer, uint8_t byte,
                       ModelScratch *scratch, Tokens *tokens) {
    const pybpe_spec *spec = &tokenizer->owned.spec;
    for (size_t i = 0; i < spec->added_count; i++) {
        const pybpe_added_token *token = &spec->added[i];
        pybpe_bytes text = token->text;
        if (token->flags || text.size > LONGEST_REDUNDANT_RUN || !is_run_of(text, byte)) continue;
        tokens_clear(tokens);
        TRY(pb_model_encode(context, &tokenizer->model, scratch, (const uint8_t *)text.data,
                            text.size, tokens));
        if (tokens->ids.count == 1 && tokens->ids.items[0] == token->id)
            tokenizer->raw_added.redundant_runs[byte] |= UINT64_C(1) << text.size;
    }
    return true;
}

bool pb_find_redundant_tokens(Context *context, pybpe_tokenizer *tokenizer) {
    bool succeeded = true;
    for (const char *byte = "\t\n\r"; succeeded && *byte; byte++) {
        if (!added_has_opening(&tokenizer->raw_added, (uint8_t)*byte, (uint8_t)*byte) ||
            !stages_keep_apart(tokenizer, (uint8_t)*byte))
            continue;
        ModelScratch *scratch = pb_allocate_zeroed(context, 1, sizeof *scratch);
        TRY(scratch);
        Tokens tokens = {0};
        succeeded = try_tokens(context, tokenizer, (uint8_t)*byte, scratch, &tokens);
        tokens_free(context, &tokens);
        pb_model_scratch_free(context, scratch);
        pb_free(context, scratch);
    }
    return succeeded;
}
