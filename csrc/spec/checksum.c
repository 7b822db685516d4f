#include "spec/checksum.h"

#include "base/hash.h"

#define PRIME_1 UINT64_C(0x9E3779B185EBCA87)
#define PRIME_2 UINT64_C(0xC2B2AE3D27D4EB4F)
#define PRIME_3 UINT64_C(0x165667B19E3779F9)
#define PRIME_4 UINT64_C(0x85EBCA77C2B2AE63)
#define PRIME_5 UINT64_C(0x27D4EB2F165667C5)

enum { STRIPE_BYTES = 32 };

static inline uint64_t rotate(uint64_t value, int bits) {
    return value << bits | value >> (64 - bits);
}

static inline uint64_t absorb(uint64_t lane, uint64_t word) {
    return rotate(lane + word * PRIME_2, 31) * PRIME_1;
}

static uint64_t hash_stripes(const uint8_t *bytes, size_t stripe_count) {
    uint64_t a = PRIME_1 + PRIME_2, b = PRIME_2, c = 0, d = 0 - PRIME_1;
    for (; stripe_count > 0; stripe_count--, bytes += STRIPE_BYTES) {
        a = absorb(a, load64(bytes));
        b = absorb(b, load64(bytes + 8));
        c = absorb(c, load64(bytes + 16));
        d = absorb(d, load64(bytes + 24));
    }
    uint64_t hash = rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18);
    const uint64_t lanes[] = {a, b, c, d};
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        hash = (hash ^ absorb(0, lanes[i])) * PRIME_1 + PRIME_4;
    return hash;
}

uint64_t pb_checksum(const uint8_t *bytes, size_t size) {
    size_t at = size - size % STRIPE_BYTES;
    uint64_t hash = (at ? hash_stripes(bytes, size / STRIPE_BYTES) : PRIME_5) + size;
    for (; at + 8 <= size; at += 8)
        hash = rotate(hash ^ absorb(0, load64(bytes + at)), 27) * PRIME_1 + PRIME_4;
    for (; at + 4 <= size; at += 4)
        hash = rotate(hash ^ load32(bytes + at) * PRIME_1, 23) * PRIME_2 + PRIME_3;
    for (; at < size; at++) hash = rotate(hash ^ bytes[at] * PRIME_5, 11) * PRIME_1;
    hash = (hash ^ hash >> 33) * PRIME_2;
    hash = (hash ^ hash >> 29) * PRIME_3;
    return hash ^ hash >> 32;
}
