/* Arithmetic on masks, which have one bit for each byte of a block. A mask is one or more 64-bit
 * lanes, and the functions here make it act as one long number. In the examples the text runs left
 * to right, so bit 0 is on the left. scan_loop.h says what the including file defines. */
#pragma once

#include "split/scan.h"

#define INLINE_RULE TARGET ALWAYS_INLINE
#define RARE_RULE TARGET static inline

enum { LANES = sizeof(Mask) / sizeof(uint64_t), BLOCK_BYTES = LANES * LANE_BYTES };
_Static_assert(LARGEST_BLOCK_BYTES % BLOCK_BYTES == 0, "so that a Scan has room for whole blocks");

#define NO_BITS ((Mask){0})

/* ---- Where the masks are --------------------------------------------------------------------- */

ALWAYS_INLINE size_t block_count(const Scan *scan) { return scan->size / BLOCK_BYTES + 1; }

/* The MASK_COUNT masks of block `index`. */
ALWAYS_INLINE Mask *masks_of(const Scan *scan, size_t index) {
    ASSERT(index < block_count(scan));
    return (Mask *)scan->masks + index * MASK_COUNT;
}

/* The last block's last byte is past the text, so any masks will do after it. */
ALWAYS_INLINE const Mask *next_masks(const Scan *scan, size_t index) {
    return masks_of(scan, MIN(index + 1, block_count(scan) - 1));
}

ALWAYS_INLINE uint64_t *lanes_of(Mask *mask) { return (uint64_t *)mask; }

/* Single bits by text position, for the rare rules that masks cannot express. */
ALWAYS_INLINE uint64_t *lane_at(const Scan *scan, size_t which, size_t at) {
    ASSERT(at <= scan->size);
    return lanes_of(masks_of(scan, at / BLOCK_BYTES) + which) + at / LANE_BYTES % LANES;
}

ALWAYS_INLINE bool has_bit(const Scan *scan, size_t which, size_t at) {
    return *lane_at(scan, which, at) >> at % LANE_BYTES & 1;
}

ALWAYS_INLINE void set_bit(const Scan *scan, size_t which, size_t at) {
    *lane_at(scan, which, at) |= UINT64_C(1) << at % LANE_BYTES;
}

ALWAYS_INLINE void clear_bit(const Scan *scan, size_t which, size_t at) {
    *lane_at(scan, which, at) &= ~(UINT64_C(1) << at % LANE_BYTES);
}

/* `mask` is of the block that holds `at`. */
INLINE_RULE bool is_in_mask(Mask mask, size_t at) {
    return lanes_of(&mask)[at / LANE_BYTES % LANES] >> at % LANE_BYTES & 1;
}

/* Whether the text goes on at `at` from the byte before. */
ALWAYS_INLINE bool goes_on_at(const Scan *scan, size_t at) {
    return at > 0 && at < scan->size && !has_bit(scan, MASK_CUT, at);
}

static inline size_t character_start(const Scan *scan, size_t at) {
    while (has_bit(scan, MASK_CONTINUATION, at)) at--;
    return at;
}

/* Runs the next statement with `at` set to `first` plus the place of each bit of a number. */
#define FOR_EACH_BIT(at, bits, first)                                                              \
    for (uint64_t at##_left = (bits), at;                                                          \
         UNLIKELY(at##_left) && (at = (first) + (size_t)__builtin_ctzll(at##_left), true);         \
         at##_left &= at##_left - 1)

/* The same with the text position of each bit of a variable that holds a mask of block `index`. */
#define FOR_EACH_PLACE(at, mask, index)                                                            \
    FOR_EACH_BIT(lane, lanes_with_bits(mask), 0)                                                   \
    FOR_EACH_BIT(at, lanes_of(&(mask))[lane], (index) * BLOCK_BYTES + lane * LANE_BYTES)

/* ---- Looking back ---------------------------------------------------------------------------- */

/* What one block leaves for the next; zeroed to start with. Each call below takes the next cell, so
 * every block must make the same calls in the same order. Once the calls are inlined, `used` is a
 * constant at each of them and costs nothing. */
typedef struct {
    Mask cuts;      /* the MASK_CUT of the block in hand */
    Mask cells[32]; /* each is a mask of the block before */
    size_t used;
    size_t used_before; /* by the block before, or 0 */
} Carries;

ALWAYS_INLINE void carries_start_block(Carries *carries) {
    ASSERT(carries->used_before == 0 || carries->used == carries->used_before);
    carries->used_before = carries->used;
    carries->used = 0;
}

ALWAYS_INLINE Mask *next_carry(Carries *carries) {
    ASSERT(carries->used < COUNT_OF(carries->cells));
    return &carries->cells[carries->used++];
}

/* The bits that would come into each lane if the mask were moved `distance` bytes on. */
INLINE_RULE Mask carried_in(Mask earlier, Mask mask, unsigned distance) {
    return lanes_before(earlier, mask) >> (LANE_BYTES - distance);
}

/*   mask                 .11..1..
 *   follows_across_cuts  ..11..1. */
INLINE_RULE Mask follows_across_cuts(Carries *carries, Mask mask) {
    Mask *carry = next_carry(carries), shifted = mask << 1 | carried_in(*carry, mask, 1);
    *carry = mask;
    return shifted;
}

/* Nothing comes before a cut, as nothing comes before the text. */
INLINE_RULE Mask follows(Carries *carries, Mask mask) {
    return follows_across_cuts(carries, mask) & ~carries->cuts;
}

/*   mask   .11..1..
 *   heads  .1...1.. */
INLINE_RULE Mask heads(Carries *carries, Mask mask) { return mask & ~follows(carries, mask); }

/* Adding a seed to a run clears just the bits from there to the run's end. */
INLINE_RULE Mask spread_in_lanes(Mask seeds, Mask runs) {
    seeds &= runs;
    return (~(runs + seeds) | seeds) & runs;
}

/* From each seed to the end of its run, or a cut. A run that goes on into a lane seeds its first
 * bit. Whether it goes through whole lanes is the same addition, with one bit for each lane.
 *   seeds   ..1.......
 *   runs    .1111..11.
 *   spread  ..111..... */
INLINE_RULE Mask spread(Carries *carries, Mask seeds, Mask runs) {
    Mask *carry = next_carry(carries);
    runs &= seeds | ~carries->cuts;
    Mask entered = carried_in(*carry, spread_in_lanes(seeds, runs), 1);
    uint64_t full = lanes_with_bits(~runs) ^ ((1 << LANES) - 1);
    if (LANES > 1 && UNLIKELY(full)) {
        uint64_t passed = (full + (lanes_with_bits(entered) & full)) ^ full;
        entered |= (NO_BITS + passed) >> LANE_NUMBERS & 1;
    }
    *carry = spread_in_lanes(seeds | entered, runs);
    return *carry;
}

/* From each seed, steps of `size` for as long as they land on `goes_on`. Within a lane, the stride
 * doubles. Steps into the next lane are few, and are followed one at a time.
 *   seeds    1.........
 *   goes_on  ...11111..
 *   strides  1..1..1... */
INLINE_RULE Mask strides(Carries *carries, Mask seeds, Mask goes_on, unsigned size) {
    Mask *carry = next_carry(carries), reached = seeds;
    for (Mask unreached = goes_on; lanes_with_bits(unreached);) {
        reached |= carried_in(*carry, reached, size) & goes_on;
        Mask lands = goes_on;
        for (unsigned stride = size; stride < LANE_BYTES; stride *= 2) {
            reached |= reached << stride & lands;
            lands &= lands << stride;
        }
        unreached = carried_in(*carry, reached, size) & goes_on & ~reached;
    }
    *carry = reached;
    return reached;
}

/* ---- Looking ahead --------------------------------------------------------------------------- */

INLINE_RULE Mask precedes_by(Mask mask, Mask next_blocks_mask, unsigned distance) {
    return mask >> distance | lanes_after(mask, next_blocks_mask) << (LANE_BYTES - distance);
}

/*   mask      .11..1..
 *   precedes  11..1... */
INLINE_RULE Mask precedes(Mask mask, Mask next_blocks_mask) {
    return precedes_by(mask, next_blocks_mask, 1);
}

/* The bytes that come just before one with a bit of mask `which`. */
INLINE_RULE Mask before(const Scan *scan, size_t index, size_t which) {
    const Mask *mask = masks_of(scan, index), *next = next_masks(scan, index);
    return precedes(mask[which] & ~mask[MASK_CUT], next[which] & ~next[MASK_CUT]);
}

INLINE_RULE Mask letters_of(const Mask *mask) {
    return mask[CLASS_UPPER] | mask[CLASS_LOWER] | mask[CLASS_CASELESS];
}
