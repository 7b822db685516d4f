#include "model/folding.h"

#include "text/utf8.h"

#define NEVER UINT32_MAX

/* The character that a token is, if it has two or three bytes; otherwise 0. */
static uint32_t character_of(pybpe_bytes token) {
    if (token.size != 2 && token.size != 3) return 0;
    Character character = utf8_read((const uint8_t *)token.data, token.size);
    return character.size == token.size ? character.code : 0;
}

/* Follows the one or two merges that the character's bytes go through on their own. */
static void note_character(const PairTable *table, const uint32_t *byte_ids, pybpe_bytes token,
                           Folding *folding) {
    const uint8_t *bytes = (const uint8_t *)token.data;
    uint32_t first = pair_of_bytes(table, bytes), last = first, code = character_of(token);
    if (token.size == 3) {
        uint32_t other = pair_of_bytes(table, bytes + 1);
        if (MIN(first, other) == table->none) return;
        last = first <= other ? pair_find(table, table->merged[first], byte_ids[bytes[2]])
                              : pair_find(table, byte_ids[bytes[0]], table->merged[other]);
        first = MIN(first, other);
    }
    if (last == table->none) return;
    folding->characters[code].id = table->merged[last];
    folding->characters[code].whole_at = MAX(first, last);
}

static void note_use(pybpe_bytes part, uint32_t index, Folding *folding) {
    uint32_t *whole_at = &folding->characters[character_of(part)].whole_at;
    if (index <= *whole_at) *whole_at = NEVER;
}

void pb_folding_compile(const pybpe_spec *spec, const PairTable *table, const uint32_t *byte_ids,
                        Folding *folding) {
    memset(folding, 0xFF, sizeof *folding);
    for (size_t id = 0; id < spec->token_count; id++)
        if (character_of(spec_token(spec, id)))
            note_character(table, byte_ids, spec_token(spec, id), folding);
    for (uint32_t index = 0; index < spec->merge_count; index++) {
        pybpe_bytes left = spec_token(spec, spec->merges[index].left);
        pybpe_bytes right = spec_token(spec, spec->merges[index].right);
        uint8_t last = (uint8_t)left.data[left.size - 1], first = (uint8_t)right.data[0];
        if ((last | first) < 0x80) continue;
        note_use(left, index, folding);
        note_use(right, index, folding);
        bool left_is_part = utf8_is_continuation((uint8_t)left.data[0]) && left.size <= 2;
        bool right_is_part = first >= 0xC0 && right.size <= 2 && !character_of(right);
        uint32_t *first_merge = &folding->first_partial_merge[last][first];
        if (left_is_part || right_is_part) *first_merge = MIN(*first_merge, index);
    }
}

size_t pb_fold(const Folding *folding, const uint32_t *byte_ids, const uint8_t *word, size_t size,
               uint32_t *symbols) {
    size_t count = 0;
    for (; count < size && (word[count] < 0x80 || !folding); count++)
        symbols[count] = byte_ids[word[count]];
    for (size_t at = count, end; at < size; at = end) {
        Character next = utf8_read(word + at, size - at);
        end = at + next.size;
        if (next.size > 1 && next.code < FOLDED_CHARACTERS) {
            uint32_t before = at > 0 ? folding->first_partial_merge[word[at - 1]][word[at]] : NEVER;
            uint32_t after =
                end < size ? folding->first_partial_merge[word[end - 1]][word[end]] : NEVER;
            if (folding->characters[next.code].whole_at < MIN(before, after)) {
                symbols[count++] = folding->characters[next.code].id;
                continue;
            }
        }
        while (at < end) symbols[count++] = byte_ids[word[at++]];
    }
    return count;
}
