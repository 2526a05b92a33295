/* The kernels once more, for AVX2. Only this file may hold its instructions. */

#include <stddef.h>

#if defined(__x86_64__) && defined(__GNUC__)

#include <immintrin.h>
#include <math.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2")
#endif

#define WIDTH 8
#include "kernels.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const AutoKernels *avx2_kernels(void) {
    static const AutoKernels kernels = {"avx2", kernel_score, kernel_follow, kernel_learn, kernel_learn_guess};
    return __builtin_cpu_supports("avx2") ? &kernels : NULL;
}

#else

#include "layout.h"

const AutoKernels *avx2_kernels(void) { return NULL; }

#endif
