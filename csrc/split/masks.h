/* Arithmetic on masks. In the examples the text runs left to right, so bit 0 is on the left. */
#pragma once

#include "split/scan.h"

/* What one block leaves for the next; zeroed to start with. Each call below takes the next cell, so
 * every block must make the same calls in the same order. Once the calls are inlined, `used` is a
 * constant at each of them and costs nothing. */
typedef struct {
    uint64_t cuts; /* the MASK_CUT of the block in hand */
    uint8_t cells[32];
    size_t used;
    size_t used_before; /* by the block before, or 0 */
} Carries;

ALWAYS_INLINE void carries_start_block(Carries *carries) {
    ASSERT(carries->used_before == 0 || carries->used == carries->used_before);
    carries->used_before = carries->used;
    carries->used = 0;
}

ALWAYS_INLINE uint8_t *next_carry(Carries *carries) {
    ASSERT(carries->used < COUNT_OF(carries->cells));
    return &carries->cells[carries->used++];
}

/*   mask                 .11..1..
 *   follows_across_cuts  ..11..1. */
ALWAYS_INLINE uint64_t follows_across_cuts(Carries *carries, uint64_t mask) {
    uint8_t *carry = next_carry(carries);
    uint64_t shifted = mask << 1 | *carry;
    *carry = (uint8_t)(mask >> 63);
    return shifted;
}

/* Nothing comes before a cut, as nothing comes before the text. */
ALWAYS_INLINE uint64_t follows(Carries *carries, uint64_t mask) {
    return follows_across_cuts(carries, mask) & ~carries->cuts;
}

/*   mask      .11..1..
 *   precedes  11..1... */
ALWAYS_INLINE uint64_t precedes(uint64_t mask, uint64_t next_blocks_mask) {
    return mask >> 1 | next_blocks_mask << 63;
}

/*   mask   .11..1..
 *   heads  .1...1.. */
ALWAYS_INLINE uint64_t heads(Carries *carries, uint64_t mask) {
    return mask & ~follows(carries, mask);
}

/* From each seed to the end of its run, or a cut. Adding a seed to a run clears just those bits.
 *   seeds   ..1.......
 *   runs    .1111..11.
 *   spread  ..111..... */
ALWAYS_INLINE uint64_t spread(Carries *carries, uint64_t seeds, uint64_t runs) {
    uint8_t *carry = next_carry(carries);
    runs &= seeds | ~carries->cuts;
    uint64_t covered = (~(runs + (seeds & runs) + *carry) | seeds) & runs;
    *carry = (uint8_t)(covered >> 63);
    return covered;
}

/* From each seed, steps of `size` for as long as they land on `goes_on`. The stride doubles.
 *   seeds    1.........
 *   goes_on  ...11111..
 *   strides  1..1..1... */
ALWAYS_INLINE uint64_t strides(Carries *carries, uint64_t seeds, uint64_t goes_on, unsigned size) {
    uint8_t *carry = next_carry(carries);
    uint64_t reached = seeds | (*carry & goes_on);
    if (UNLIKELY(goes_on)) {
        for (unsigned stride = size; stride < BLOCK_BYTES; stride *= 2) {
            reached |= reached << stride & goes_on;
            goes_on &= goes_on << stride;
        }
    }
    *carry = (uint8_t)(reached >> (BLOCK_BYTES - size));
    return reached;
}

/* Runs the next statement with `at` set to the text position of each bit of block `index`. */
#define FOR_EACH_BIT(at, bits, index)                                                              \
    for (uint64_t left_ = (bits), at;                                                              \
         UNLIKELY(left_) && (at = (index) * BLOCK_BYTES + (size_t)__builtin_ctzll(left_), true);   \
         left_ &= left_ - 1)

/* The last block's last byte is past the text, so any masks will do after it. */
ALWAYS_INLINE const uint64_t *next_masks(const Scan *scan, size_t index) {
    return scan->blocks[MIN(index + 1, scan->size / BLOCK_BYTES)].mask;
}

/* Single bits by text position, for the rare rules that masks cannot express. */
static inline bool has_bit(const Scan *scan, size_t mask, size_t at) {
    ASSERT(at <= scan->size);
    return scan->blocks[at / BLOCK_BYTES].mask[mask] >> at % BLOCK_BYTES & 1;
}

static inline void set_bit(const Scan *scan, size_t mask, size_t at) {
    ASSERT(at <= scan->size);
    scan->blocks[at / BLOCK_BYTES].mask[mask] |= UINT64_C(1) << at % BLOCK_BYTES;
}

static inline void clear_bit(const Scan *scan, size_t mask, size_t at) {
    ASSERT(at <= scan->size);
    scan->blocks[at / BLOCK_BYTES].mask[mask] &= ~(UINT64_C(1) << at % BLOCK_BYTES);
}

/* Whether the text goes on at `at` from the byte before. */
static inline bool goes_on_at(const Scan *scan, size_t at) {
    return at > 0 && at < scan->size && !has_bit(scan, MASK_CUT, at);
}

/* The bytes that come just before one with a bit of mask `which`. */
ALWAYS_INLINE uint64_t before(const Scan *scan, size_t index, size_t which) {
    const uint64_t *mask = scan->blocks[index].mask, *next = next_masks(scan, index);
    return precedes(mask[which] & ~mask[MASK_CUT], next[which] & ~next[MASK_CUT]);
}

static inline size_t character_start(const Scan *scan, size_t at) {
    while (has_bit(scan, MASK_CONTINUATION, at)) at--;
    return at;
}

static inline uint64_t letters_of(const uint64_t *mask) {
    return mask[CLASS_UPPER] | mask[CLASS_LOWER] | mask[CLASS_CASELESS];
}
