/* The steps once more, for AVX2. Only this file may hold its instructions. */

#if defined(__x86_64__) && defined(__GNUC__) && !defined(WIDTH)
#define HAS_AVX2
#endif

#ifdef HAS_AVX2
#include <immintrin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#define UNITS_WIDTH 8
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2")
#endif
#endif

#include "events_learning.h"

#if defined(HAS_AVX2) && defined(__clang__)
#pragma clang attribute pop
#elif defined(HAS_AVX2)
#pragma GCC pop_options
#endif

const Steps *events_avx2_steps(void) { return &STEPS; }
