/* Finds the few characters that a step may change, 64 bytes at a time. */
#pragma once

#include "base/cpu.h"
#include "base/vector.h"
#include "text/utf8.h"

enum { SIEVE_BLOCK = 64 };

/* Which bytes of a block are `byte`. */
ALWAYS_INLINE uint64_t block_find(const uint8_t *block, uint8_t byte) {
    uint64_t mask = 0;
    for (int i = 0; i < SIEVE_BLOCK; i += 16)
        mask |= vector_mask((Vector)(vector_load(block + i) == byte)) << i;
    return mask;
}

/* The bits of a block that lie within the `size` bytes that are left. */
static inline uint64_t block_within(size_t size) {
    return size >= SIEVE_BLOCK ? UINT64_MAX : ((uint64_t)1 << size) - 1;
}

/* A set of characters; empty when zeroed. It is indexed by a character's first three bytes, so that
 * nothing need be decoded. Beyond U+FFFF, a member therefore brings in its 63 neighbours. */
typedef struct {
    uint64_t wide[64][64];
    bool ascii[128];
    bool leads[64];                          /* whether its row of `wide` has any member */
    uint8_t controls_end;                    /* no control from here to U+001F is a member */
    uint8_t printable_start, printable_size; /* every member that prints is in this range */
    bool repeated_spaces;                    /* a search also stops at a space after a space */
} Sieve;

/* Adds the character that starts with these bytes: all of it, or three of its four. */
void pb_sieve_add(Sieve *sieve, const uint8_t *bytes);
/* Adds the characters beyond ASCII whose forms have any of `flags`. */
void pb_sieve_add_forms(Sieve *sieve, unsigned flags);
bool pb_sieve_has(const Sieve *sieve, uint32_t code);

bool pb_is_utf8(const uint8_t *text, size_t size);

/* Set the first four and zero the rest. */
typedef struct {
    const Sieve *sieve;
    const uint8_t *text;
    size_t size;
    CpuLevel level;
    size_t block_end;
    uint64_t members;
} SieveSearch;

ALWAYS_INLINE uint64_t sieve_has_wide(const Sieve *sieve, const uint8_t *bytes) {
    return sieve->wide[bytes[0] % 64][bytes[1] % 64] >> bytes[2] % 64 & 1;
}

/* Of the spaces in the block at `base`, those that follow another. */
ALWAYS_INLINE uint64_t sieve_repeated_spaces(const SieveSearch *search, size_t base,
                                             uint64_t spaces) {
    return spaces & (spaces << 1 | (base > 0 && search->text[base - 1] == ' '));
}

ALWAYS_INLINE bool sieve_stop(SieveSearch *search, size_t base, uint64_t members) {
    search->members = members;
    search->block_end = base + SIEVE_BLOCK;
    return true;
}

/* Moves on to the next block that has members, from `start` on. */
bool pb_sieve_refill(SieveSearch *search, size_t start);
bool pb_sieve_refill_avx512(SieveSearch *search, size_t start);

/* Moves `at` on to the next member that this search has not yet given, if there is one. Bytes that
 * are not UTF-8 may pass for one. */
ALWAYS_INLINE bool sieve_next(SieveSearch *search, size_t *at) {
    size_t base = search->block_end - SIEVE_BLOCK;
    if (search->members && *at > base) search->members &= ~block_within(*at - base);
    if (!search->members) TRY(pb_sieve_refill(search, MAX(search->block_end, *at)));
    *at = search->block_end - SIEVE_BLOCK + (size_t)__builtin_ctzll(search->members);
    search->members &= search->members - 1;
    return true;
}
