#define _POSIX_C_SOURCE 200809L
#include "base/hash.h"

#include <time.h>

/* The clock's nanoseconds, and two addresses that the loader randomizes. */
HashSeed pb_hash_seed(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t state = hash_mix((uintptr_t)&now ^ GOLDEN_RATIO, (uintptr_t)pb_hash_seed);
    state += (uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec;
    uint64_t low = next_random(&state);
    return (HashSeed){low, next_random(&state)};
}
