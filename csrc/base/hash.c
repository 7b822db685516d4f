#include "base/hash.h"

#include "base/platform.h"

/* The clock's nanoseconds, and two addresses that the loader randomizes. */
HashSeed pb_hash_seed(void) {
    uint64_t now = pb_clock_nanoseconds();
    uint64_t state = hash_mix((uintptr_t)&now ^ GOLDEN_RATIO, (uintptr_t)pb_hash_seed);
    state += now;
    uint64_t low = next_random(&state);
    return (HashSeed){low, next_random(&state)};
}
