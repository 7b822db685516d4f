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
    if (bytes[0] <= DELETE) add_ascii(sieve, bytes[0]);
    else if (bytes[0] < FIRST_LEAD_OF_THREE) sieve->wide[bytes[0] % 64][bytes[1] % 64] = UINT64_MAX;
    else sieve->wide[bytes[0] % 64][bytes[1] % 64] |= (uint64_t)1 << bytes[2] % 64;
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

ALWAYS_INLINE uint64_t has_wide(const Sieve *sieve, const uint8_t *bytes) {
    return sieve->wide[bytes[0] % 64][bytes[1] % 64] >> bytes[2] % 64 & 1;
}

bool pb_sieve_has(const Sieve *sieve, uint32_t code) {
    uint8_t bytes[4] = {0};
    utf8_write(bytes, code);
    return code <= DELETE ? sieve->ascii[code] : has_wide(sieve, bytes);
}

uint64_t pb_sieve_block(const Sieve *sieve, const uint8_t *text, size_t size, size_t base) {
    const uint8_t *block = text + base;
    uint8_t padded[SIEVE_BLOCK + 2];
    if (size - base < sizeof padded)
        block = memcpy(memset(padded, 0, sizeof padded), block, size - base);

    uint64_t leads = 0, suspects = 0, members = 0;
    for (int i = 0; i < SIEVE_BLOCK; i += 16) {
        Lanes bytes = lanes_load(block + i);
        Lanes control = (Lanes)((bytes < sieve->controls_end) | (bytes == DELETE));
        Lanes printable = (Lanes)(bytes - sieve->printable_start < sieve->printable_size);
        leads |= lanes_mask((Lanes)(bytes >= FIRST_LEAD)) << i;
        suspects |= lanes_mask(control | printable) << i;
    }
    for (; leads; leads &= leads - 1)
        members |= leads & -leads & -has_wide(sieve, block + __builtin_ctzll(leads));
    for (suspects &= block_within(size - base); suspects; suspects &= suspects - 1)
        members |= (uint64_t)sieve->ascii[block[__builtin_ctzll(suspects)]]
                   << __builtin_ctzll(suspects);
    if (sieve->repeated_spaces) {
        uint64_t spaces = block_find(block, ' ');
        members |= spaces & (spaces << 1 | (base > 0 && text[base - 1] == ' '));
    }
    return members;
}

/* Marks each of 16 bytes that does not fit the three before it. */
ALWAYS_INLINE Lanes misfits(const uint8_t *at) {
    Lanes byte = lanes_load(at), last = lanes_load(at - 1);
    Lanes must_continue =
        (Lanes)((last >= FIRST_LEAD) | (lanes_load(at - 2) >= FIRST_LEAD_OF_THREE) |
                (lanes_load(at - 3) >= FIRST_LEAD_OF_FOUR));
    Lanes overlong = (Lanes)(((byte & 0xFE) == 0xC0) | ((last == 0xE0) & (byte <= 0x9F)) |
                             ((last == 0xF0) & (byte <= 0x8F)));
    Lanes surrogate = (Lanes)((last == 0xED) & (byte >= 0xA0));
    Lanes too_high = (Lanes)((byte >= 0xF5) | ((last == 0xF4) & (byte >= 0x90)));
    return (must_continue ^ (Lanes)((byte & 0xC0) == 0x80)) | overlong | surrogate | too_high;
}

bool pb_is_utf8(const uint8_t *text, size_t size) {
    /* ASCII at either end needs no check, and what is left is often nothing. */
    size_t start = 0;
    while (size - start >= 16 && !lanes_mask((Lanes)(lanes_load(text + start) > DELETE)))
        start += 16;
    while (size - start >= 16 && !lanes_mask((Lanes)(lanes_load(text + size - 16) > DELETE)))
        size -= 16;
    if (size >= 16 && size - start < 16 &&
        !lanes_mask((Lanes)(lanes_load(text + size - 16) > DELETE)))
        return true;

    Lanes faults = {0};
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
    return !lanes_mask(faults);
}
