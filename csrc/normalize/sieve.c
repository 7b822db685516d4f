#include "normalize/sieve.h"

#include "text/forms.h"

enum { DELETE = 0x7F, FIRST_LEAD = 0xC0, FIRST_LEAD_OF_THREE = 0xE0, FIRST_LEAD_OF_FOUR = 0xF0 };

static void add_ascii(Sieve *sieve, uint8_t byte) {
    sieve->ascii[byte] = true;
    if (byte < ' ') {
        sieve->controls_end = (uint8_t)MAX(sieve->controls_end, byte + 1);
    } else if (byte != DELETE) {
        int end = MAX(sieve->printable_start + sieve->printable_size, byte + 1);
        if (!sieve->printable_size || byte < sieve->printable_start) sieve->printable_start = byte;
        sieve->printable_size = (uint8_t)(end - sieve->printable_start);
    }
}

void pb_sieve_add(Sieve *sieve, const uint8_t *bytes) {
    if (bytes[0] <= DELETE) {
        add_ascii(sieve, bytes[0]);
        return;
    }
    sieve->leads[bytes[0] % 64] = true;
    sieve->wide[bytes[0] % 64][bytes[1] % 64] |=
        bytes[0] < FIRST_LEAD_OF_THREE ? UINT64_MAX : (uint64_t)1 << bytes[2] % 64;
}

void pb_sieve_add_forms(Sieve *sieve, unsigned flags) {
    uint64_t members = 0;
    for (uint32_t block = 2; block < STRAY_BYTE / 64; block++) {
        if (!pb_form_blocks[block]) continue;
        if (block == 2 || pb_form_blocks[block] != pb_form_blocks[block - 1]) {
            members = 0;
            for (uint32_t i = 0; i < 64; i++)
                members |= (uint64_t)((form_of(block * 64 + i)->flags & flags) != 0) << i;
        }
        for (uint64_t rest = members; rest; rest &= rest - 1) {
            uint8_t bytes[4] = {0};
            size_t size = utf8_write(bytes, block * 64 + (uint32_t)__builtin_ctzll(rest));
            pb_sieve_add(sieve, bytes);
            if (size == 3) sieve->wide[bytes[0] % 64][bytes[1] % 64] |= members;
            if (size >= 3) break; /* the whole block shares one word */
        }
    }
}

bool pb_sieve_has(const Sieve *sieve, uint32_t code) {
    uint8_t bytes[4] = {0};
    utf8_write(bytes, code);
    return code <= DELETE ? sieve->ascii[code] : sieve_has_wide(sieve, bytes);
}

/* Tabs and line feeds are common and seldom members, so they are not let in with other controls. As
 * signed numbers, the bytes beyond ASCII are less than any control. */
ALWAYS_INLINE uint64_t find_suspects(const Sieve *sieve, const uint8_t *block) {
    uint8_t blanks = sieve->ascii['\t'] || sieve->ascii['\n'] ? 0 : 0xFF;
    uint64_t suspects = 0;
    for (int i = 0; i < SIEVE_BLOCK; i += 16) {
        Vector bytes = vector_load(block + i);
        Vector found = (Vector)((SignedVector)bytes < (int8_t)sieve->controls_end);
        found &= ~((Vector)(bytes - '\t' <= '\n' - '\t') & blanks);
        found |= (Vector)(bytes == DELETE);
        if (sieve->printable_size)
            found |= (Vector)(bytes - sieve->printable_start < sieve->printable_size);
        suspects |= vector_mask(found) << i;
    }
    return suspects;
}

ALWAYS_INLINE uint64_t find_members(const Sieve *sieve, const uint8_t *block, uint64_t suspects) {
    uint64_t wide = 0, leads = 0, members = 0;
    for (int i = 0; i < SIEVE_BLOCK; i += 16) {
        Vector bytes = vector_load(block + i);
        wide |= vector_mask((Vector)((SignedVector)bytes < 0)) << i;
        leads |= vector_mask((Vector)(bytes >= FIRST_LEAD)) << i;
    }
    for (; leads; leads &= leads - 1) {
        int at = __builtin_ctzll(leads);
        members |= sieve_has_wide(sieve, block + at) << at;
    }
    for (suspects &= ~wide; suspects; suspects &= suspects - 1) {
        int at = __builtin_ctzll(suspects);
        members |= (uint64_t)sieve->ascii[block[at]] << at;
    }
    return members;
}

bool pb_sieve_refill(SieveSearch *search, size_t start) {
#ifdef __x86_64__
    if (search->level == CPU_AVX512) return pb_sieve_refill_avx512(search, start);
#endif
    const Sieve *sieve = search->sieve;
    for (size_t base = start; base < search->size; base += SIEVE_BLOCK) {
        const uint8_t *block = search->text + base;
        size_t left = search->size - base;
        uint8_t padded[SIEVE_BLOCK + 2];
        if (left < sizeof padded) block = copy_padded(padded, sizeof padded, block, left);
        uint64_t suspects = find_suspects(sieve, block) & block_within(left);
        uint64_t members = suspects ? find_members(sieve, block, suspects) : 0;
        if (sieve->repeated_spaces)
            members |= sieve_repeated_spaces(search, base, block_find(block, ' '));
        if (members) return sieve_stop(search, base, members);
    }
    return false;
}

/* Marks each of 16 bytes that does not fit the three before it. */
ALWAYS_INLINE Vector misfits(const uint8_t *at) {
    Vector byte = vector_load(at), last = vector_load(at - 1);
    Vector must_continue =
        (Vector)((last >= FIRST_LEAD) | (vector_load(at - 2) >= FIRST_LEAD_OF_THREE) |
                 (vector_load(at - 3) >= FIRST_LEAD_OF_FOUR));
    Vector overlong = (Vector)(((byte & 0xFE) == 0xC0) | ((last == 0xE0) & (byte <= 0x9F)) |
                               ((last == 0xF0) & (byte <= 0x8F)));
    Vector surrogate = (Vector)((last == 0xED) & (byte >= 0xA0));
    Vector too_high = (Vector)((byte >= 0xF5) | ((last == 0xF4) & (byte >= 0x90)));
    return (must_continue ^ (Vector)((byte & 0xC0) == 0x80)) | overlong | surrogate | too_high;
}

bool pb_is_utf8(const uint8_t *text, size_t size) {
    /* ASCII at either end needs no check, and what is left is often nothing. */
    size_t start = 0;
    while (size - start >= 16 && !vector_mask((Vector)(vector_load(text + start) > DELETE)))
        start += 16;
    while (size - start >= 16 && !vector_mask((Vector)(vector_load(text + size - 16) > DELETE)))
        size -= 16;
    if (size >= 16 && size - start < 16 &&
        !vector_mask((Vector)(vector_load(text + size - 16) > DELETE)))
        return true;

    Vector faults = {0};
    for (size_t at = start; at <= size; at += 16) {
        if (LIKELY(at >= 3 && size - at >= 16)) {
            faults |= misfits(text + at);
        } else {
            uint8_t padded[3 + 16] = {0};
            size_t before = MIN(at, 3);
            memcpy(padded + 3 - before, text + at - before, before + MIN(size - at, 16));
            faults |= misfits(padded + 3);
        }
    }
    return !vector_mask(faults);
}
