#include "model/joins.h"

#include "base/bits.h"
#include "base/vector.h"

/* A place between two characters is known by up to this many bytes of the character on each side.
 */
enum { SIDE_BYTES = 3 };

/* The four bytes before a place and the four after it, the first in the lowest bits.
 *   bytes  61 E7 8C AB | C3 A9 20 62      a, U+732B | U+00E9, a blank, b
 *   kept   .. E7 8C AB | C3 A9 .. ..      the size before is 3, and after is 2 */
typedef uint64_t Surroundings;

static Surroundings surroundings_of(pybpe_bytes left, pybpe_bytes right) {
    Surroundings around = 0;
    for (size_t i = 0; i < SIDE_BYTES; i++) {
        if (i < left.size)
            around |= (uint64_t)(uint8_t)left.data[left.size - 1 - i] << (24 - 8 * i);
        if (i < right.size) around |= (uint64_t)(uint8_t)right.data[i] << (32 + 8 * i);
    }
    return around;
}

ALWAYS_INLINE unsigned size_before(Surroundings around) {
    return 1 + ((around & 0xC0000000) == 0x80000000) + ((around & 0xC0C00000) == 0x80800000);
}

ALWAYS_INLINE unsigned size_after(Surroundings around) {
    return 1 + ((uint8_t)(around >> 32) >= 0xC0) + ((uint8_t)(around >> 32) >= 0xE0);
}

ALWAYS_INLINE uint32_t hash_within(Surroundings around, unsigned before, unsigned after) {
    uint64_t kept = (UINT64_C(1) << (32 + 8 * after)) - (UINT64_C(1) << (32 - 8 * before));
    return (uint32_t)((around & kept) * GOLDEN_RATIO >> (64 - JOIN_FILTER_BITS));
}

/* Byte-level tokens can start and end inside a character. Such a place is known by less. */
ALWAYS_INLINE uint32_t partial_bit(Surroundings around) { return hash_within(around, 1, 2); }

/* Both bits of a place are read together, so they lie in one cache line. */
ALWAYS_INLINE uint32_t filter_bit(Surroundings around, unsigned before, unsigned after) {
    enum { LINE_BITS = 512 };
    return partial_bit(around) ^ hash_within(around, before, after) % LINE_BITS;
}

/* The row of `by_bytes` for what comes after a place. SentencePiece's mark for a space starts most
 * words, and has a row of its own so that the filter need not be asked. */
ALWAYS_INLINE unsigned row_of(Surroundings around) {
    enum { SPACE_MARK = 0x8196E2 };                             /* the bytes of U+2581 */
    unsigned is_mark = (around >> 32 & 0xFFFFFF) == SPACE_MARK; /* too mixed for a branch */
    return (uint8_t)(around >> 32) + (-is_mark & (SPACE_MARK_ROW - (uint8_t)SPACE_MARK));
}

Joins *pb_joins_new(Context *context) {
    Joins *joins = pb_allocate_table(context, 1, sizeof *joins, 0);
    if (joins) memset(joins->by_bytes[0x80], JOINED, 0x40 * sizeof *joins->by_bytes);
    return joins;
}

void pb_joins_add(Joins *joins, pybpe_bytes left, pybpe_bytes right) {
    uint8_t last = (uint8_t)left.data[left.size - 1], first = (uint8_t)right.data[0];
    if (first < 0x80 || right.size == 1) joins->by_bytes[first][last] = JOINED;
    if (first < 0x80) return;
    Surroundings around = surroundings_of(left, right);
    /* A byte-level token can be just the start of the mark. */
    if (row_of(around) == SPACE_MARK_ROW || (first == 0xE2 && right.size < SIDE_BYTES))
        joins->by_bytes[SPACE_MARK_ROW][last] = JOINED;
    uint8_t *state = &joins->by_bytes[row_of(around)][last];
    if (*state == JOINED) return;
    *state = MAYBE_JOINED;
    unsigned before = size_before(around), after = size_after(around);
    uint32_t bit = before <= left.size && after <= right.size ? filter_bit(around, before, after)
                                                              : partial_bit(around);
    bits_add(joins->filter, bit);
}

void pb_joins_add_inside(Joins *joins, pybpe_bytes token) {
    for (size_t at = 1; at < token.size; at++)
        if (!utf8_is_continuation((uint8_t)token.data[at]))
            pb_joins_add(joins, (pybpe_bytes){token.data, at},
                         (pybpe_bytes){token.data + at, token.size - at});
}

void pb_joins_add_byte(Joins *joins, uint8_t byte) {
    for (size_t other = 0; other < 256; other++)
        joins->by_bytes[byte][other] = joins->by_bytes[other][byte] = JOINED;
    memset(joins->by_bytes[SPACE_MARK_ROW], JOINED, sizeof *joins->by_bytes);
}

bool pb_joins_keep_apart(const Joins *joins, uint8_t byte) {
    for (size_t other = 0; other < COUNT_OF(joins->by_bytes); other++) {
        if (other == byte) continue;
        bool is_byte = other < 256, can_follow = !is_byte || !utf8_is_continuation((uint8_t)other);
        if (is_byte && joins->by_bytes[byte][other] != APART) return false;
        if (can_follow && joins->by_bytes[other][byte] != APART) return false;
    }
    return true;
}

ALWAYS_INLINE unsigned state_of(const Joins *joins, Surroundings around) {
    return joins->by_bytes[row_of(around)][(uint8_t)(around >> 24)];
}

/* No branches: in Chinese, the answer is anyone's guess. */
ALWAYS_INLINE unsigned is_in_filter(const Joins *joins, Surroundings around, unsigned before,
                                    unsigned after) {
    return (unsigned)bits_have(joins->filter, filter_bit(around, before, after)) |
           (unsigned)bits_have(joins->filter, partial_bit(around));
}

ALWAYS_INLINE bool can_read_around(TextView text, size_t at) {
    return at >= 4 && at + 4 <= text.size;
}

/* Whether both sizes are SIDE_BYTES: two continuation bytes, and then a lead of three. */
ALWAYS_INLINE bool is_between_wide(Surroundings around) {
    return (around & UINT64_C(0xF0C0C00000)) == UINT64_C(0xE080800000);
}

ALWAYS_INLINE bool can_cut(const Joins *joins, TextView text, size_t at) {
    const char *bytes = (const char *)text.bytes;
    Surroundings around =
        LIKELY(can_read_around(text, at))
            ? load64(bytes + at - 4)
            : surroundings_of((pybpe_bytes){bytes, at}, (pybpe_bytes){bytes + at, text.size - at});
    unsigned state = state_of(joins, around);
    if (state != MAYBE_JOINED) return state == APART;
    return is_between_wide(around)
               ? !is_in_filter(joins, around, SIDE_BYTES, SIDE_BYTES)
               : !is_in_filter(joins, around, size_before(around), size_after(around));
}

bool pb_joins_can_cut(const Joins *joins, TextView text, size_t at) {
    return can_cut(joins, text, at);
}

/* Most words of Chinese, Japanese and Korean have only characters of three bytes. This goes through
 * those that a word starts with, and moves `at` past them. Should one be malformed, stepping over
 * it only loses a cut. */
ALWAYS_INLINE size_t cut_wide_start(const Joins *joins, TextView text, size_t *at, size_t end,
                                    uint32_t *cuts) {
    size_t count = 0, start = *at - 1, next = start + (text.bytes[start] == ' ') + SIDE_BYTES;
    for (; next < end && can_read_around(text, next); next += SIDE_BYTES) {
        Surroundings around = load64(text.bytes + next - 4);
        if (!is_between_wide(around)) break;
        unsigned state = state_of(joins, around);
        cuts[count] = (uint32_t)next;
        count += state + (state & is_in_filter(joins, around, SIDE_BYTES, SIDE_BYTES)) < JOINED;
        *at = next + SIDE_BYTES;
    }
    return count;
}

ALWAYS_INLINE Vector is_ascii_letter(Vector bytes) { return (Vector)((bytes | 0x20) - 'a' < 26); }
ALWAYS_INLINE Vector leads_two_bytes(Vector bytes) { return (Vector)(bytes - 0xC2 < 0xE0 - 0xC2); }

/* Which of 16 places are worth a look-up. Those inside a character are not, nor those before a
 * letter of an alphabet that follows another or the mark for a space, nor those inside a run of
 * one character. These are seldom apart. */
ALWAYS_INLINE uint64_t find_candidates(const uint8_t *at) {
    Vector next = vector_load(at), last = vector_load(at - 1);
    Vector after_mark = (Vector)((vector_load(at - 3) == 0xE2) & (last == 0x81));
    Vector after_letter = is_ascii_letter(last) | leads_two_bytes(vector_load(at - 2));
    Vector before_letter = is_ascii_letter(next) | leads_two_bytes(next);
    Vector inside = (Vector)((next & 0xC0) == 0x80);
    Vector in_run = (Vector)(next == last) | (after_mark & (Vector)(next == 0xE2));
    return vector_mask(~(inside | in_run | (before_letter & (after_letter | after_mark))));
}

/* The candidates among up to 64 places from `at` on, before `end`. */
ALWAYS_INLINE uint64_t candidates_from(TextView text, size_t at, size_t end) {
    enum { PLACES = 64 };
    uint8_t padded[SIDE_BYTES + PLACES];
    const uint8_t *bytes = text.bytes + at;
    size_t count = MIN(PLACES, end - at);
    if (UNLIKELY(at < SIDE_BYTES || at + PLACES > text.size)) {
        size_t before = MIN(at, SIDE_BYTES);
        memset(padded, 0, sizeof padded);
        copy_few(padded + SIDE_BYTES - before, bytes - before, before + count);
        bytes = padded + SIDE_BYTES;
    }
    uint64_t candidates = 0;
    for (size_t i = 0; i < count; i += sizeof(Vector))
        candidates |= find_candidates(bytes + i) << i;
    return candidates & UINT64_MAX >> (PLACES - count);
}

size_t pb_joins_find_cuts(const Joins *joins, TextView text, size_t start, size_t end,
                          uint32_t *cuts) {
    ASSERT(start < end && end <= text.size);
    size_t from = start + 1, count = cut_wide_start(joins, text, &from, end, cuts);
    for (; from < end; from += 64) {
        for (uint64_t left = candidates_from(text, from, end); left; left &= left - 1) {
            size_t at = from + (size_t)__builtin_ctzll(left);
            cuts[count] = (uint32_t)at;
            count += can_cut(joins, text, at);
        }
    }
    return count;
}
