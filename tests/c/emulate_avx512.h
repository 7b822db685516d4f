/* Forced on the files that use or detect AVX-512, so that SIMDe runs them on a CPU with AVX2. */
#pragma once

#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define TARGET_AVX512
#define __builtin_cpu_supports(feature) 1

/* SIMDe 0.7 lacks these. */
static inline simde__m512i squeeze_bytes(uint64_t kept, simde__m512i bytes) {
    simde__m512i result = simde_mm512_setzero_si512();
    for (int i = 0, count = 0; i < 64; i++)
        if (kept >> i & 1) ((uint8_t *)&result)[count++] = ((const uint8_t *)&bytes)[i];
    return result;
}
#undef _mm512_maskz_compress_epi8
#define _mm512_maskz_compress_epi8 squeeze_bytes

static inline simde__m512i load_some_bytes(uint64_t wanted, const void *bytes) {
    simde__m512i result = simde_mm512_setzero_si512();
    for (int i = 0; i < 64; i++)
        if (wanted >> i & 1) ((uint8_t *)&result)[i] = ((const uint8_t *)bytes)[i];
    return result;
}
#undef _mm512_maskz_loadu_epi8
#define _mm512_maskz_loadu_epi8 load_some_bytes
#undef _mm512_maskz_loadu_epi32
#define _mm512_maskz_loadu_epi32(wanted, numbers)                                                  \
    load_some_bytes(_pdep_u64(wanted, 0x1111111111111111) * 0xF, numbers)
