#include "base/cpu.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool supports(CpuLevel level) {
#if defined(__x86_64__)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    if (level == CPU_AVX2) return avx2;
    /* The CPUs that have AVX-512 without VBMI2, such as Skylake, lower their clock to run it. */
    if (level == CPU_AVX512) return avx2 && __builtin_cpu_supports("avx512vbmi2");
#elif defined(__aarch64__)
    if (level == CPU_NEON) return true;
#endif
    return level == CPU_PORTABLE;
}

const char *pb_cpu_name(CpuLevel level) {
    static const char *const names[] = {"portable", "neon", "avx2", "avx512"};
    return names[level];
}

CpuLevel pb_cpu_level(void) {
    const char *wanted = getenv("PYBPE_CPU");
    CpuLevel best = CPU_PORTABLE;
    for (CpuLevel level = CPU_PORTABLE; level <= CPU_AVX512; level++) {
        if (supports(level)) best = level;
        if (wanted && strcmp(wanted, pb_cpu_name(level)) == 0) break;
    }
    return best;
}
