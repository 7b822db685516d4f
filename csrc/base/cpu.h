/* Which vector code may run. It is chosen when a tokenizer is made, never when building. */
#pragma once

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "pybpe supports little-endian machines only"
#endif

typedef enum { CPU_PORTABLE, CPU_NEON, CPU_AVX2, CPU_AVX512 } CpuLevel;

#ifdef __x86_64__
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#ifndef TARGET_AVX512
#define TARGET_AVX512                                                                              \
    __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))
#endif
#else
#define TARGET_AVX2
#endif

/* The CPU's best level, or a lower one that the environment variable PYBPE_CPU names. */
CpuLevel pb_cpu_level(void);
const char *pb_cpu_name(CpuLevel level);
