#include "model/junctions.h"

static uint32_t filter_bit(uint32_t left, uint32_t right) {
    return (uint32_t)(((uint64_t)left << 32 | right) * GOLDEN_RATIO >> (64 - JUNCTION_FILTER_BITS));
}

/* Byte-level tokens can start and end inside a character. Such a junction is known by the byte
 * before it and by up to two bytes after it. */
static uint32_t partial_bit(uint8_t before, const uint8_t *after, bool two_bytes) {
    return filter_bit(CHARACTER_LIMIT + before, after[0] | after[two_bytes] << 8);
}

static unsigned is_set(const Junctions *junctions, uint32_t bit) {
    return junctions->filter[bit / 8] >> bit % 8 & 1;
}

void pb_junctions_add(Junctions *junctions, pybpe_bytes left, pybpe_bytes right) {
    const uint8_t *before = (const uint8_t *)left.data, *after = (const uint8_t *)right.data;
    uint8_t *state = &junctions->by_bytes[before[left.size - 1]][after[0]];
    bool is_wide = after[0] >= 0x80;
    if ((before[left.size - 1] < 0x80 && !is_wide) || (is_wide && right.size == 1)) *state = JOINED;
    if (*state == JOINED) return;
    *state = MAYBE_JOINED;
    uint32_t first = utf8_read_last(before, left.size).code;
    uint32_t second = utf8_read(after, right.size).code;
    uint32_t bit = first < STRAY_BYTE && second < STRAY_BYTE
                       ? filter_bit(first, second)
                       : partial_bit(before[left.size - 1], after, is_wide);
    junctions->filter[bit / 8] |= (uint8_t)(1 << bit % 8);
}

/* `at` is the start of `right`. No branches: in Chinese, the answer is anyone's guess. */
ALWAYS_INLINE bool is_apart(const Junctions *junctions, const uint8_t *at, Character left,
                            Character right) {
    unsigned state = junctions->by_bytes[at[-1]][at[0]];
    unsigned in_filter = is_set(junctions, filter_bit(left.code, right.code)) |
                         is_set(junctions, partial_bit(at[-1], at, right.size > 1));
    return (state + (state & in_filter) < JOINED) & (right.code < STRAY_BYTE);
}

bool pb_junctions_allow_cut(const Junctions *junctions, const uint8_t *text, size_t size,
                            size_t at) {
    return is_apart(junctions, text + at, utf8_read_last(text, at),
                    utf8_read(text + at, size - at));
}

size_t pb_junctions_find_cuts(const Junctions *junctions, const uint8_t *word, size_t size,
                              uint32_t base, uint32_t *cuts) {
    size_t count = 0;
    Character left = utf8_read(word, size);
    for (size_t at = left.size; at < size; at += left.size) {
        cuts[count] = base + (uint32_t)at;
        if ((word[at - 1] | word[at]) < 0x80) {
            count += junctions->by_bytes[word[at - 1]][word[at]] == APART;
            left = (Character){word[at], 1};
        } else {
            Character right = utf8_read(word + at, size - at);
            count += is_apart(junctions, word + at, left, right);
            left = right;
        }
    }
    return count;
}
