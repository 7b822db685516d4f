#include "split/scan.h"

#ifdef __x86_64__
#include "split/bytes_avx2.h"

#define SCANNER pb_scan_avx2

typedef uint64_t Mask __attribute__((vector_size(32)));
#define LANE_NUMBERS ((Mask){0, 1, 2, 3})

TARGET ALWAYS_INLINE __m256i middle_of(Mask first, Mask second) {
    return _mm256_permute2x128_si256((__m256i)first, (__m256i)second, 0x21);
}

TARGET ALWAYS_INLINE Mask lanes_before(Mask earlier, Mask mask) {
    return (Mask)_mm256_alignr_epi8((__m256i)mask, middle_of(earlier, mask), sizeof(uint64_t));
}

TARGET ALWAYS_INLINE Mask lanes_after(Mask mask, Mask later) {
    return (Mask)_mm256_alignr_epi8(middle_of(mask, later), (__m256i)mask, sizeof(uint64_t));
}

TARGET ALWAYS_INLINE uint64_t lanes_with_bits(Mask mask) {
    return (uint64_t)_mm256_movemask_pd((__m256d)(mask == 0)) ^ 0xF;
}

#include "split/scan_loop.h"
#endif
