/* Forced on the files that use or detect AVX-512, so that SIMDe runs them on a CPU with AVX2. */
#pragma once

#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define TARGET_AVX512
#define __builtin_cpu_supports(feature) 1
