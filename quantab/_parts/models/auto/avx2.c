/* The kernels once more, for AVX2. Only this file may hold its instructions. */

#include "base/avx2.h"

#ifdef HAS_AVX2

#define WIDTH 8
BEGIN_AVX2
#include "kernels.h"
END_AVX2

const AutoKernels *avx2_kernels(void) {
    static const AutoKernels kernels = {"avx2", kernel_score, kernel_follow, kernel_learn, kernel_learn_guess};
    return __builtin_cpu_supports("avx2") ? &kernels : NULL;
}

#else

#include "layout.h"

const AutoKernels *avx2_kernels(void) { return NULL; }

#endif
