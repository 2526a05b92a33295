/* What lies between BEGIN_AVX2 and END_AVX2 may use its instructions. System headers are read first, to stay outside.
 */
#pragma once

#include <stddef.h>

#if defined(__x86_64__) && defined(__GNUC__)
#define HAS_AVX2

#include <immintrin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define BEGIN_AVX2 _Pragma("clang attribute push(__attribute__((target(\"avx2\"))), apply_to = function)")
#define END_AVX2 _Pragma("clang attribute pop")
#else
#define BEGIN_AVX2 _Pragma("GCC push_options") _Pragma("GCC target(\"avx2\")")
#define END_AVX2 _Pragma("GCC pop_options")
#endif
#endif
