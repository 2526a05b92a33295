/* The vector type of the models' kernels: eight floats with AVX2, four in the baseline of GCC and Clang, and one
 * plain float elsewhere. Kernels cover a fixed number of lanes in steps of WIDTH, add across lanes only in the order
 * of sum_lanes, and use only operations that IEEE 754 rounds one way. So every width gives the same bits. */
#pragma once

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if !defined(WIDTH) && defined(__GNUC__)
#define WIDTH 4
#elif !defined(WIDTH)
#define WIDTH 1
#endif

#ifdef __GNUC__
#define KERNEL static inline __attribute__((always_inline))
#else
#define KERNEL static __forceinline
#endif

enum { LANES = 8 };

#define EACH(l, lanes) for (int l = 0; l < (lanes); l += WIDTH)
#define AT(floats, l) (*(Vector *)((floats) + (l)))
#define INTEGERS_AT(integers, l) (*(Integers *)((integers) + (l)))

KERNEL float float_min(float a, float b) { return a < b ? a : b; }
KERNEL float float_max(float a, float b) { return a > b ? a : b; }
KERNEL float float_clip(float x, float limit) { return float_min(float_max(x, -limit), limit); }

/* Takes what is under 1e-13 to zero. Whatever decays would otherwise end as a subnormal number, and those are slow. */
#define FLUSH(x) (((x) + 0x1p-20f) - 0x1p-20f)

#if WIDTH == 1

typedef float Vector;
typedef int32_t Integers;
typedef union { Vector floats; Integers bits; } Either;

KERNEL Integers bits_of(Vector x) { return (Either){.floats = x}.bits; }
KERNEL Vector from_bits(Integers x) { return (Either){.bits = x}.floats; }
KERNEL Integers truncated(Vector x) { return (Integers)x; }
KERNEL Vector floated(Integers x) { return (Vector)x; }
KERNEL Integers above(Vector a, Vector b) { return -(a > b); }
KERNEL Vector everywhere(float x) { return x; }
KERNEL float least_lane(Vector x) { return x; }
KERNEL float sum_lanes(const float x[LANES]) {
    return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

#else

typedef float Vector __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));
typedef float Four __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t Integers __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));

KERNEL Integers bits_of(Vector x) { return (Integers)x; }
KERNEL Vector from_bits(Integers x) { return (Vector)x; }
KERNEL Integers truncated(Vector x) { return __builtin_convertvector(x, Integers); }
KERNEL Vector floated(Integers x) { return __builtin_convertvector(x, Vector); }
KERNEL Integers above(Vector a, Vector b) { return a > b; }
KERNEL Vector everywhere(float x) { return x - (Vector){0}; }
KERNEL float least_lane(Vector x) {
    float least[WIDTH / 2];
    for (int l = 0; l < WIDTH / 2; l++) least[l] = float_min(x[l], x[l + WIDTH / 2]);
    for (int l = 1; l < WIDTH / 2; l++) least[0] = float_min(least[0], least[l]);
    return least[0];
}
KERNEL float sum_lanes(const float x[LANES]) {
    const Four half = *(const Four *)x + *(const Four *)(x + 4);
    return (half[0] + half[2]) + (half[1] + half[3]);
}

#endif

KERNEL Vector choose(Integers mask, Vector yes, Vector no) {
    return from_bits((mask & bits_of(yes)) | (~mask & bits_of(no)));
}

#if WIDTH == 8
KERNEL Vector smaller(Vector a, Vector b) { return _mm256_min_ps(a, b); }
KERNEL Vector larger(Vector a, Vector b) { return _mm256_max_ps(a, b); }
#elif WIDTH == 4 && defined(__SSE2__)
#include <xmmintrin.h>
KERNEL Vector smaller(Vector a, Vector b) { return _mm_min_ps(a, b); }
KERNEL Vector larger(Vector a, Vector b) { return _mm_max_ps(a, b); }
#else
KERNEL Vector smaller(Vector a, Vector b) { return choose(above(b, a), a, b); }
KERNEL Vector larger(Vector a, Vector b) { return choose(above(a, b), a, b); }
#endif

KERNEL Vector magnitude(Vector x) { return from_bits(bits_of(x) & INT32_MAX); }
KERNEL Vector clipped(Vector x, Vector limit) { return smaller(larger(x, -limit), limit); }

/* The logarithm of a positive number, within 0.002: the exponent, plus a cubic in the mantissa. */
KERNEL Vector rough_log2(Vector x) {
    const Vector m = from_bits((bits_of(x) & 0x007fffff) | 0x3f800000) - 1.0f;
    return (floated((bits_of(x) >> 23) - 127) + 1.4229f * m) + (m * m) * (0.1592f * m - 0.5821f);
}

/* 2 to the x within 0.02%, with x held to 30 either way. */
KERNEL Vector rough_exp2(Vector x) {
    x = clipped(x, everywhere(30)) + 32.0f;
    const Integers whole = truncated(x);
    const Vector f = x - floated(whole);
    return from_bits((whole + (127 - 32)) << 23) * ((1.0f + 0.6954f * f) + (f * f) * (0.2264f + 0.0782f * f));
}

KERNEL float first_lane(Vector x) { return *(const float *)&x; }
KERNEL float float_exp2(float x) { return first_lane(rough_exp2(everywhere(x))); }
KERNEL float float_log2(float x) { return first_lane(rough_log2(everywhere(x))); }
