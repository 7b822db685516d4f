#include "split/scan.h"

#ifdef __x86_64__
#include "split/bytes_avx512.h"

#define SCANNER pb_scan_avx512

typedef uint64_t Mask __attribute__((vector_size(64)));
#define LANE_NUMBERS ((Mask){0, 1, 2, 3, 4, 5, 6, 7})

TARGET ALWAYS_INLINE Mask lanes_before(Mask earlier, Mask mask) {
    return (Mask)_mm512_permutex2var_epi64((__m512i)earlier, (__m512i)(LANE_NUMBERS + 7),
                                           (__m512i)mask);
}

TARGET ALWAYS_INLINE Mask lanes_after(Mask mask, Mask later) {
    return (Mask)_mm512_permutex2var_epi64((__m512i)mask, (__m512i)(LANE_NUMBERS + 1),
                                           (__m512i)later);
}

TARGET ALWAYS_INLINE uint64_t lanes_with_bits(Mask mask) {
    return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask);
}

#include "split/scan_loop.h"
#endif
