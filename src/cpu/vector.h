// The formulas' arithmetic on vectors of LANES doubles. GCC and Clang give them C's operators.
#ifndef STARSIFT_CPU_VECTOR_H
#define STARSIFT_CPU_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define FORMULA static inline __attribute__((always_inline))

typedef double real __attribute__((vector_size(LANES * sizeof(double))));
typedef real wide;
typedef uint64_t real_bits __attribute__((vector_size(sizeof(real))));
typedef __typeof__((real){0} < (real){1}) real_mask;

// Each instruction set defines real_of, real_fma, real_min and real_max, of which the last two give
// their second argument if either is NaN; and these.
FORMULA double real_greatest(real x);    // of lanes that are not NaN
FORMULA real real_sqrt(real x);          // of a positive x
FORMULA real real_exp2_in_range(real x); // only if HAS_OWN_EXP2

FORMULA real real_load(const double *values)
{
    real x;
    memcpy(&x, values, sizeof x);
    return x;
}

FORMULA void real_store(double *values, real x)
{
    memcpy(values, &x, sizeof x);
}

FORMULA real real_select(real_mask condition, real if_true, real if_false)
{
    return (real)((condition & (real_mask)if_true) | (~condition & (real_mask)if_false));
}

#define real_if_below(a, b, then, otherwise) real_select((a) < (b), then, otherwise)

FORMULA real real_abs(real x)
{
    return (real)((real_bits)x & (UINT64_MAX >> 1));
}

FORMULA double real_total(real x)
{
    double total = x[0];
    for (int lane = 1; lane < LANES; lane++)
        total += x[lane];
    return total;
}

// Adding this rounds to a whole number and leaves it in the mantissa's last bits.
#define ROUNDER 0x1.8p52

// Smaller powers are raised to this one. It is far enough from the subnormal numbers, on which
// some processors are a hundred times slower, that products with weights stay clear of them too.
#define LEAST_EXPONENT (-900)

// Of Chebyshev fits, lowest power first. The even and odd halves can run side by side.
FORMULA real real_polynomial(real x, const double *coefficients, int even_count)
{
    real square = x * x;
    real even = real_of(coefficients[even_count - 2]), odd = real_of(coefficients[even_count - 1]);
#pragma GCC unroll 8
    for (int i = even_count - 4; i >= 0; i -= 2) {
        even = real_fma(even, square, real_of(coefficients[i]));
        odd = real_fma(odd, square, real_of(coefficients[i + 1]));
    }
    return real_fma(odd, x, even);
}

#ifndef HAS_OWN_EXP2
// Relative error 4e-14, with a mean of zero.
FORMULA real real_exp2_in_range(real x)
{
    static const double series[] = {1,
                                    0.6931471805599453,
                                    0.2402265069581299,
                                    0.055504108664760424,
                                    0.009618129159402558,
                                    0.0013333558179043112,
                                    0.00015403455852453838,
                                    1.525268684626772e-05,
                                    1.3255224878668817e-06,
                                    1.0203121063391729e-07};
    real shifted = x + ROUNDER;
    real fraction =
        real_polynomial(x - (shifted - ROUNDER), series, sizeof series / sizeof *series);
    return (real)((real_bits)fraction + ((real_bits)shifted << 52));
}
#endif

// 2^x for x up to 1024, where it is infinite.
FORMULA real real_exp2_biased(real x)
{
    return real_exp2_in_range(real_max(real_of(LEAST_EXPONENT), x));
}

// Off by 2e-14 at most. NaN unless x is positive and finite. Subnormal numbers count as about
// 2^-1023.
FORMULA real real_log2(real x)
{
    static const double series[] = {2.885390081777851,   0.9617966941122649,  0.5770779426603044,
                                    0.41220922406110433, 0.31990680380701336, 0.28288502340748234};
    // Split so that the mantissa lies between the root of a half and the root of two.
    const real_bits one = (real_bits)real_of(1), root_half = (real_bits)real_of(0.7071067811865476);
    real_bits biased_exponent = ((real_bits)x + (one - root_half)) >> 52;
    real mantissa = (real)((real_bits)x + one - (biased_exponent << 52));
    real exponent = (real)(biased_exponent + (real_bits)real_of(ROUNDER)) - (ROUNDER + 1023);

    real t = (mantissa - 1) / (mantissa + 1);
    real log =
        real_fma(t, real_polynomial(t * t, series, sizeof series / sizeof *series), exponent);
    return real_select((x > 0) & (x < (double)INFINITY), log, real_of(NAN));
}

#define real_exp2(x) real_exp2_biased(real_min(real_of(1024), x))
#define real_fma_exact(a, b, c) real_fma(real_of(a), b, c)
#define real_inverse(x) (1 / (x))
#define EXPONENT_BIAS (-0.0)
#define narrowed(x) (x)
#define wide_of real_of
#define wide_abs real_abs
#define wide_root real_sqrt
#define wide_over_root(number, x) ((number) / real_sqrt(x))

#endif
