#include "split/scan.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define SCANNER pb_scan_neon
#define TARGET
#include "split/one_lane.h"

/* Interleaved: lane i of part p holds byte 4i + p. */
typedef uint8x16x4_t LaneBytes;

ALWAYS_INLINE LaneBytes load_bytes(const uint8_t *text) { return vld4q_u8(text); }

/* NEON has no instruction that gathers a bit from each lane. Shifting the four parts into one
 * another leaves four bits in each lane, twice over, and narrowing joins neighbouring lanes. */
ALWAYS_INLINE uint64_t bits_in_range(LaneBytes bytes, uint8_t bits, uint8_t low, uint8_t high) {
    uint8x16_t inside[4];
    for (int part = 0; part < 4; part++)
        inside[part] =
            vcleq_u8(vsubq_u8(vandq_u8(bytes.val[part], vdupq_n_u8(bits)), vdupq_n_u8(low)),
                     vdupq_n_u8((uint8_t)(high - low)));
    uint8x16_t four =
        vsriq_n_u8(vsriq_n_u8(inside[3], inside[2], 1), vsriq_n_u8(inside[1], inside[0], 1), 2);
    uint16x8_t pairs = vreinterpretq_u16_u8(vsriq_n_u8(four, four, 4));
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(pairs, 4)), 0);
}

#include "split/scan_loop.h"
#endif
