/* Hashing by multiplication. Tables that hold users' text take a seed that users cannot guess. */
#pragma once

#include "base/context.h"

#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

typedef struct {
    uint64_t low, high;
} HashSeed;

HashSeed pb_hash_seed(void);

static inline uint32_t load32(const void *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t load64(const void *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* The two halves of the 128-bit product, XORed. */
static inline uint64_t hash_mix(uint64_t a, uint64_t b) {
#ifdef __x86_64__ /* from the plain C, GCC makes code that passes the product through memory */
    uint64_t high;
    __asm__("mulq %2" : "+a"(a), "=d"(high) : "r"(b) : "cc");
    return a ^ high;
#else
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#endif
}

static inline uint64_t hash_bytes(HashSeed seed, const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint64_t state = seed.high + size * GOLDEN_RATIO, first = 0, last = 0;
    if (size >= 8) {
        for (size_t at = 0; at + 16 < size; at += 16)
            state = hash_mix(load64(bytes + at) ^ seed.low, load64(bytes + at + 8) ^ state);
        first = load64(bytes + size - MIN(size, 16));
        last = load64(bytes + size - 8);
    } else if (size >= 4) {
        first = load32(bytes);
        last = load32(bytes + size - 4);
    } else if (size > 0) {
        first = (uint64_t)bytes[0] << 16 | (uint64_t)bytes[size / 2] << 8 | bytes[size - 1];
    }
    return hash_mix(hash_mix(first ^ seed.low, last ^ state), GOLDEN_RATIO);
}

/* The next number of a SplitMix64 sequence. */
static inline uint64_t next_random(uint64_t *state) {
    *state += GOLDEN_RATIO;
    uint64_t value = *state;
    value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
    return value ^ value >> 31;
}

static inline size_t power_of_two_at_least(size_t size) {
    size_t power = 1;
    while (power < size) power *= 2;
    return power;
}
