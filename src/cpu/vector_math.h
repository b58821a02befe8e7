// Powers of two and logarithms for vectors. The polynomials are Chebyshev fits.
#ifndef STARSIFT_CPU_VECTOR_MATH_H
#define STARSIFT_CPU_VECTOR_MATH_H

#include <math.h>

// Adding this rounds to a whole number and leaves it in the mantissa's last bits.
#define ROUNDER 0x1.8p52

// Smaller powers are raised to this one. It is far enough from the subnormal numbers, on which
// some processors are a hundred times slower, that products with weights stay clear of them too.
#define LEAST_EXPONENT (-900)

// Lowest power first. The even and odd halves are apart so that they can run side by side.
INLINE vec vec_polynomial(vec x, const double *coefficients, int even_count)
{
    vec square = x * x;
    vec even = vec_of(coefficients[even_count - 2]), odd = vec_of(coefficients[even_count - 1]);
#pragma GCC unroll 8
    for (int i = even_count - 4; i >= 0; i -= 2) {
        even = vec_fma(even, square, vec_of(coefficients[i]));
        odd = vec_fma(odd, square, vec_of(coefficients[i + 1]));
    }
    return vec_fma(odd, x, even);
}

#ifndef HAS_OWN_EXP2
// Relative error 4e-14, with a mean of zero.
INLINE vec vec_exp2_in_range(vec x)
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
    vec shifted = x + ROUNDER;
    vec fraction = vec_polynomial(x - (shifted - ROUNDER), series, sizeof series / sizeof *series);
    return (vec)((vec_bits)fraction + ((vec_bits)shifted << 52));
}
#endif

// 2^x for x up to 1024, where it is infinite.
INLINE vec vec_exp2(vec x)
{
    return vec_exp2_in_range(vec_max(vec_of(LEAST_EXPONENT), x));
}

// Off by 2e-14 at most. NaN unless x is positive and finite. Subnormal numbers count as about
// 2^-1023.
INLINE vec vec_log2(vec x)
{
    static const double series[] = {2.885390081777851,   0.9617966941122649,  0.5770779426603044,
                                    0.41220922406110433, 0.31990680380701336, 0.28288502340748234};
    // Split so that the mantissa lies between the root of a half and the root of two.
    const vec_bits one = (vec_bits)vec_of(1), root_half = (vec_bits)vec_of(0.7071067811865476);
    vec_bits biased_exponent = ((vec_bits)x + (one - root_half)) >> 52;
    vec mantissa = (vec)((vec_bits)x + one - (biased_exponent << 52));
    vec exponent = (vec)(biased_exponent + (vec_bits)vec_of(ROUNDER)) - (ROUNDER + 1023);

    vec t = (mantissa - 1) / (mantissa + 1);
    vec log = vec_fma(t, vec_polynomial(t * t, series, sizeof series / sizeof *series), exponent);
    return vec_select((x > 0) & (x < (double)INFINITY), log, vec_of(NAN));
}

#endif
