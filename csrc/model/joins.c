#include "model/joins.h"

#include "base/bits.h"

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

ALWAYS_INLINE uint32_t filter_bit(Surroundings around, unsigned before, unsigned after) {
    uint64_t kept = (UINT64_C(1) << (32 + 8 * after)) - (UINT64_C(1) << (32 - 8 * before));
    return (uint32_t)((around & kept) * GOLDEN_RATIO >> (64 - JOIN_FILTER_BITS));
}

/* Byte-level tokens can start and end inside a character. Such a place is known by less. */
ALWAYS_INLINE uint32_t partial_bit(Surroundings around) { return filter_bit(around, 1, 2); }

Joins *pb_joins_new(Context *context) {
    Joins *joins = pb_allocate_zeroed(context, 1, sizeof *joins);
    if (joins) memset(joins->by_bytes[0x80], JOINED, 0x40 * sizeof *joins->by_bytes);
    return joins;
}

void pb_joins_add(Joins *joins, pybpe_bytes left, pybpe_bytes right) {
    uint8_t last = (uint8_t)left.data[left.size - 1], first = (uint8_t)right.data[0];
    uint8_t *state = &joins->by_bytes[first][last];
    if (first < 0x80 || right.size == 1) *state = JOINED;
    if (*state == JOINED) return;
    *state = MAYBE_JOINED;
    Surroundings around = surroundings_of(left, right);
    unsigned before = size_before(around), after = size_after(around);
    uint32_t bit = before <= left.size && after <= right.size ? filter_bit(around, before, after)
                                                              : partial_bit(around);
    bits_add(joins->filter, bit);
}

ALWAYS_INLINE unsigned state_at(const Joins *joins, const uint8_t *at) {
    uint16_t pair;
    memcpy(&pair, at - 1, sizeof pair);
    return ((const uint8_t *)joins->by_bytes)[pair];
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

static bool filter_has(const Joins *joins, TextView text, size_t at) {
    const char *bytes = (const char *)text.bytes;
    Surroundings around =
        LIKELY(can_read_around(text, at))
            ? load64(bytes + at - 4)
            : surroundings_of((pybpe_bytes){bytes, at}, (pybpe_bytes){bytes + at, text.size - at});
    return is_between_wide(around)
               ? is_in_filter(joins, around, SIDE_BYTES, SIDE_BYTES)
               : is_in_filter(joins, around, size_before(around), size_after(around));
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
        unsigned state = state_at(joins, text.bytes + next);
        cuts[count] = (uint32_t)next;
        count += state + (state & is_in_filter(joins, around, SIDE_BYTES, SIDE_BYTES)) < JOINED;
        *at = next + SIDE_BYTES;
    }
    return count;
}

/* One loop without branches lists the places that are not surely joined, and another settles them.
 */
size_t pb_joins_find_cuts(const Joins *joins, TextView text, size_t start, size_t end,
                          uint32_t *cuts) {
    ASSERT(start < end && end <= text.size);
    size_t at = start + 1, count = cut_wide_start(joins, text, &at, end, cuts);
    size_t candidates = count;
    for (; at < end; at++) {
        cuts[candidates] = (uint32_t)at;
        candidates += state_at(joins, text.bytes + at) < JOINED;
    }
    for (size_t i = count; i < candidates; i++) {
        at = cuts[i];
        cuts[count] = cuts[i];
        count += state_at(joins, text.bytes + at) == APART || !filter_has(joins, text, at);
    }
    return count;
}
