#include "engine/seam.h"

#include "engine/tokenizer.h"

/* Where a part has no seam, the text is one long word or the like, so the search skips ahead. */
enum { TRIED_IN_A_ROW = 96, SKIPPED = 4096 };

static bool is_seam_once_normalized(const pybpe_tokenizer *tokenizer, uint32_t left, uint32_t right,
                                    SeamReach reach) {
    if (!pb_added_seam(&tokenizer->normalized_added, left, right)) return false;
    SeamKind kind = pb_split_seam(&tokenizer->splitter, &left, &right);
    if (kind != SEAM_INSIDE_WORD) return kind == SEAM_BETWEEN_WORDS;
    return reach == BETWEEN_TOKENS && pb_model_seam(&tokenizer->model, left, right);
}

static bool is_seam(const pybpe_tokenizer *tokenizer, uint32_t left, uint32_t right,
                    SeamReach reach) {
    if (left >= STRAY_BYTE || right >= STRAY_BYTE ||
        !pb_added_seam(&tokenizer->raw_added, left, right) ||
        !pb_normalize_seam(&tokenizer->normalizer, &left, &right))
        return false;
    uint32_t other = right == ' ' ? pb_normalize_run_start(&tokenizer->normalizer) : right;
    return is_seam_once_normalized(tokenizer, left, right, reach) &&
           (other == right || is_seam_once_normalized(tokenizer, left, other, reach));
}

/* Read from its middle, a character looks like stray bytes or U+FFFD. */
static bool may_be_partial(Character character) { return character.code == REPLACEMENT_CHARACTER; }

size_t pb_find_seam(const pybpe_tokenizer *tokenizer, const pybpe_text *text, size_t from,
                    SeamReach reach) {
    for (size_t at = from ? from - 1 : 0; from < text->length && at < text->length; at += SKIPPED) {
        Character left = pb_text_read(text, at);
        for (size_t tried = 0; tried < TRIED_IN_A_ROW; tried++) {
            at += left.size;
            if (at >= text->length) break;
            Character right = pb_text_read(text, at);
            if (!may_be_partial(left) && !may_be_partial(right) &&
                is_seam(tokenizer, left.code, right.code, reach))
                return at;
            left = right;
        }
    }
    return text->length;
}

int pybpe_carries_score(const pybpe_tokenizer *tokenizer) {
    return tokenizer && !parts_are_independent(tokenizer);
}

size_t pybpe_find_scored_seam(const pybpe_tokenizer *tokenizer, const pybpe_text *text,
                              size_t from) {
    if (!text) return 0;
    Context context = pb_context(NULL);
    if (!tokenizer || !pb_text_check(&context, text)) return text->length;
    return pb_find_seam(tokenizer, text, from, BETWEEN_TOKENS);
}

size_t pybpe_find_seam(const pybpe_tokenizer *tokenizer, const pybpe_text *text, size_t from) {
    return pybpe_find_scored_seam(tokenizer, text,
                                  pybpe_carries_score(tokenizer) ? SIZE_MAX : from);
}
