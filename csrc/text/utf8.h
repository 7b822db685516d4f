/* Reading and writing UTF-8. A byte that is not UTF-8 reads as a character of its own. */
#pragma once

#include "base/context.h"

enum {
    REPLACEMENT_CHARACTER = 0xFFFD,
    STRAY_BYTE = 0x110000, /* STRAY_BYTE + b stands for the byte b */
    CHARACTER_LIMIT = STRAY_BYTE + 256
};

typedef struct {
    uint32_t code, size;
} Character;

static inline bool utf8_is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/* The character at the start of `size` > 0 bytes. */
ALWAYS_INLINE Character utf8_read(const uint8_t *bytes, size_t size) {
    ASSERT(size > 0);
    uint32_t lead = bytes[0];
    if (lead < 0x80) return (Character){lead, 1};
    if (size >= 2 && utf8_is_continuation(bytes[1])) {
        uint32_t code = (lead & 0x1F) << 6 | (bytes[1] & 0x3F);
        if (lead < 0xE0) {
            if (lead >= 0xC2) return (Character){code, 2};
        } else if (size >= 3 && utf8_is_continuation(bytes[2])) {
            code = code << 6 | (bytes[2] & 0x3F);
            if (lead < 0xF0) {
                if (code >= 0x800 && (code & 0xF800) != 0xD800) return (Character){code, 3};
            } else if (size >= 4 && utf8_is_continuation(bytes[3])) {
                code = (code & 0xFFFF) << 6 | (bytes[3] & 0x3F);
                if (code >= 0x10000 && code < 0x110000) return (Character){code, 4};
            }
        }
    }
    return (Character){STRAY_BYTE + lead, 1};
}

/* The character at the end of `size` > 0 bytes. */
static inline Character utf8_read_last(const uint8_t *bytes, size_t size) {
    size_t back = 1;
    while (back < MIN(size, 4) && utf8_is_continuation(bytes[size - back])) back++;
    Character last = utf8_read(bytes + size - back, back);
    return last.size == back ? last : utf8_read(bytes + size - 1, 1);
}

/* Writes up to four bytes and returns how many. */
ALWAYS_INLINE size_t utf8_write(uint8_t *bytes, uint32_t code) {
    if (code < 0x80 || code >= STRAY_BYTE) {
        bytes[0] = (uint8_t)code;
        return 1;
    }
    if (code < 0x800) {
        bytes[0] = (uint8_t)(0xC0 | code >> 6);
        bytes[1] = (uint8_t)(0x80 | (code & 0x3F));
        return 2;
    }
    if (code < 0x10000) {
        bytes[0] = (uint8_t)(0xE0 | code >> 12);
        bytes[1] = (uint8_t)(0x80 | (code >> 6 & 0x3F));
        bytes[2] = (uint8_t)(0x80 | (code & 0x3F));
        return 3;
    }
    bytes[0] = (uint8_t)(0xF0 | code >> 18);
    bytes[1] = (uint8_t)(0x80 | (code >> 12 & 0x3F));
    bytes[2] = (uint8_t)(0x80 | (code >> 6 & 0x3F));
    bytes[3] = (uint8_t)(0x80 | (code & 0x3F));
    return 4;
}

/* GPT-2's printable alphabet: bytes that do not print take the characters from U+0100 on. */
static inline uint32_t printable_of_byte(uint8_t byte) {
    if (byte <= 0x20) return 0x100u + byte;
    if (byte >= 0x7F && byte <= 0xA0) return 0x121u + byte - 0x7F;
    return byte == 0xAD ? 0x143 : byte;
}
