/* The kernels for any processor: SSE2 on x86-64, and NEON on Arm. */

#include "kernels.h"

const AutoKernels baseline_kernels = {"baseline", kernel_score, kernel_follow, kernel_learn, kernel_learn_guess};
