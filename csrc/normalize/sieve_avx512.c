/* One shuffle looks up a whole block in the sieve's tables of ASCII and of first bytes. Most text
 * then needs no look at any single character. */
#include "normalize/sieve.h"

#ifdef __x86_64__
#include <immintrin.h>

TARGET_AVX512 bool pb_sieve_refill_avx512(SieveSearch *search, size_t start) {
    const Sieve *sieve = search->sieve;
    const __m512i low = _mm512_loadu_si512(sieve->ascii),
                  high = _mm512_loadu_si512(sieve->ascii + 64);
    const __m512i leads = _mm512_loadu_si512(sieve->leads);
    bool skips_ascii = !sieve->repeated_spaces && !_mm512_test_epi8_mask(low | high, low | high);
    for (size_t base = start; base < search->size; base += SIEVE_BLOCK) {
        while (skips_ascii && base + SIEVE_BLOCK < search->size &&
               !_mm512_movepi8_mask(_mm512_loadu_si512(search->text + base)))
            base += SIEVE_BLOCK;
        const uint8_t *block = search->text + base;
        size_t left = search->size - base;
        __m512i bytes = _mm512_maskz_loadu_epi8(block_within(left), block);
        __m512i in_ascii = _mm512_permutex2var_epi8(low, bytes, high);
        __m512i in_leads = _mm512_permutexvar_epi8(bytes, leads);
        uint64_t members = _mm512_test_epi8_mask(in_ascii, in_ascii) & ~_mm512_movepi8_mask(bytes) &
                           block_within(left);
        uint64_t suspects = _mm512_test_epi8_mask(in_leads, in_leads) &
                            _mm512_cmpge_epu8_mask(bytes, _mm512_set1_epi8((char)0xC0));
        uint8_t padded[SIEVE_BLOCK + 2];
        if (suspects && left < sizeof padded)
            block = copy_padded(padded, sizeof padded, block, left);
        for (; suspects; suspects &= suspects - 1) {
            int at = __builtin_ctzll(suspects);
            members |= sieve_has_wide(sieve, block + at) << at;
        }
        if (sieve->repeated_spaces) {
            uint64_t spaces = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(' '));
            members |= sieve_repeated_spaces(search, base, spaces);
        }
        if (members) return sieve_stop(search, base, members);
    }
    return false;
}
#endif
