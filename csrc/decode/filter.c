#include "decode/filter.h"

#include "base/hash.h"
#include "text/utf8.h"

/* Each filter takes a start of `*rest` to the output, and says how much of the end of what is left
 * is `undecided`. What lies between is unchanged, so most text is never copied. */

static bool replace(Context *context, const Filter *filter, FilterState *state, pybpe_bytes *rest,
                    size_t *undecided) {
    TRY(pb_replace_matches(context, rest, filter->pattern, filter->text, &state->output));
    *undecided = pb_unfinished_match(*rest, filter->pattern);
    return true;
}

static size_t strip(const Filter *filter, FilterState *state, bool is_last, pybpe_bytes *rest) {
    size_t leading = pb_run_at_start(*rest, bytes_from(filter->pattern, state->stripped));
    state->stripped += leading;
    *rest = bytes_from(*rest, leading);
    pybpe_bytes next = pb_first_character(bytes_from(filter->pattern, state->stripped));
    if (!is_last && bytes_start_with(next, *rest)) return rest->size;
    state->stripped = is_last ? 0 : filter->pattern.size;

    if (is_last) {
        rest->size -= pb_run_at_end(*rest, filter->text);
        return 0;
    }
    size_t unfinished = pb_unfinished_match(*rest, pb_first_character(filter->text));
    return unfinished +
           pb_run_at_end((pybpe_bytes){rest->data, rest->size - unfinished}, filter->text);
}

static size_t valid_size(pybpe_bytes text) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    size_t at = 0;
    while (at < text.size) {
        if (at + 8 <= text.size && !(load64(bytes + at) & UINT64_C(0x8080808080808080))) {
            at += 8;
            continue;
        }
        Character character = utf8_read(bytes + at, text.size - at);
        if (character.code >= STRAY_BYTE) break;
        at += character.size;
    }
    return at;
}

/* How many bytes at the start of invalid text could begin a character: 0 to 3. Some second byte
 * fits every lead, and 0x80 or 0xBF is always among them. */
static size_t unfinished_size(pybpe_bytes text) {
    for (size_t size = MIN(text.size, 3); size > 0; size--) {
        uint8_t low[] = {0x80, 0x80, 0x80, 0x80}, high[] = {0xBF, 0xBF, 0xBF, 0xBF};
        if (utf8_read(memcpy(low, text.data, size), sizeof low).size > size ||
            utf8_read(memcpy(high, text.data, size), sizeof high).size > size)
            return size;
    }
    return 0;
}

static bool mend(Context *context, const Filter *filter, FilterState *state, bool is_last,
                 pybpe_bytes *rest, size_t *undecided) {
    const pybpe_bytes replacement = LITERAL("\xEF\xBF\xBD");
    for (;;) {
        size_t valid = valid_size(*rest);
        if (valid == rest->size) break;
        size_t unfinished = unfinished_size(bytes_from(*rest, valid));
        if (!is_last && valid + unfinished == rest->size) {
            *undecided = unfinished;
            break;
        }
        TRY(APPEND(context, state->output, rest->data, valid));
        TRY(APPEND(context, state->output, replacement.data, replacement.size));
        size_t invalid = filter->kind == FILTER_MEND_BYTES ? 1 : MAX(unfinished, 1);
        *rest = bytes_from(*rest, valid + invalid);
    }
    return true;
}

bool pb_filter_run(Context *context, const Filter *filter, FilterState *state, bool is_last,
                   pybpe_bytes *output) {
    pybpe_bytes rest = *output;
    if (state->held.count > 0) {
        state->input.count = 0;
        TRY(APPEND(context, state->input, state->held.items, state->held.count));
        TRY(APPEND(context, state->input, rest.data, rest.size));
        rest = bytes_of(&state->input);
    }
    state->output.count = state->held.count = 0;

    size_t undecided = 0;
    if (filter->kind == FILTER_REPLACE) TRY(replace(context, filter, state, &rest, &undecided));
    else if (filter->kind == FILTER_STRIP) undecided = strip(filter, state, is_last, &rest);
    else TRY(mend(context, filter, state, is_last, &rest, &undecided));

    if (!is_last) {
        rest.size -= undecided;
        TRY(APPEND(context, state->held, rest.data + rest.size, undecided));
    }
    if (state->output.count > 0) {
        TRY(APPEND(context, state->output, rest.data, rest.size));
        rest = bytes_of(&state->output);
    }
    *output = rest;
    return true;
}

void pb_filter_state_free(Context *context, FilterState *state) {
    RELEASE(context, state->held);
    RELEASE(context, state->input);
    RELEASE(context, state->output);
}
