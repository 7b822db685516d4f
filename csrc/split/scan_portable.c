#include "split/scan.h"

#define SCANNER pb_scan_portable
#define TARGET
#include "split/one_lane.h"

typedef const uint8_t *LaneBytes;

ALWAYS_INLINE LaneBytes load_bytes(const uint8_t *text) { return text; }

/* The multiplication gathers the low bits of eight bytes in the top byte. */
static uint64_t bits_in_range(LaneBytes bytes, uint8_t bits, uint8_t low, uint8_t high) {
    uint8_t inside[LANE_BYTES];
    for (size_t at = 0; at < LANE_BYTES; at++)
        inside[at] = (uint8_t)((bytes[at] & bits) - low) <= high - low;
    uint64_t mask = 0, eight;
    for (size_t at = 0; at < LANE_BYTES; at += 8) {
        memcpy(&eight, inside + at, sizeof eight);
        mask |= eight * UINT64_C(0x0102040810204080) >> 56 << at;
    }
    return mask;
}

#include "split/scan_loop.h"
