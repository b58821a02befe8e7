// Arithmetic in double. The formulas can reach no table in local memory, and OpenCL has the
// hardware's estimates only for floats.
#ifndef STARSIFT_OPENCL_DOUBLE_H
#define STARSIFT_OPENCL_DOUBLE_H

#define SCALAR double
#include "opencl/slice_warp.h"

#include "gpu/real_double.h"

#define ONE_HIGH_WORD 0x3ff00000U
#define ONE_FLOAT_BITS 0x3f800000U

DEVICE void real_init(void)
{
}

// The bias's rounding, 3e-13 at most, is the error.
DEVICE double exp2_biased(double biased)
{
    uint high = max(high_word(biased), high_word(EXPONENT_BIAS + LEAST_EXPONENT));
    uint low = low_word(biased);
    // The fraction becomes the mantissa of y in [1, 2), and a Chebyshev fit gives 2^(y - 1) to
    // 2e-14.
    ulong bits = upsample(high, low) << 12;
    double y = from_words(((uint)(bits >> 32) & 0xfffff) | ONE_HIGH_WORD, (uint)bits);
    double series = fma(1.4433329852444299e-07, y, -7.330251632245343e-08);
    series = fma(fma(series, y, 1.0759169928154374e-05), y, 6.856573333236062e-05);
    series = fma(fma(series, y, 0.0006819750779175966), y, 0.004790131893633481);
    series = fma(fma(series, y, 0.027767927195326114), y, 0.12010461101357578);
    series = fma(fma(series, y, 0.3465763528173429), y, 0.499999606068143);
    uint exponent = ((uint)(bits >> 32) & 0xfff00000U) - (2048U << 20);
    return from_words(as_uint(high_word(series)) + exponent, low_word(series));
}

// A float's bits, as the high word of the same number in double.
DEVICE uint widened_bits(float x)
{
    return (as_uint(x) >> 3) + (ONE_HIGH_WORD - (ONE_FLOAT_BITS >> 3));
}

// Estimates in float for 20 bits of the mantissa alone, so for a number of any size. With one step
// of Newton's method each is good to about 1e-12.
DEVICE double square_root(double x)
{
    int over_one = as_int(as_uint(high_word(x)) - ONE_HIGH_WORD);
    float mantissa = as_float(((over_one & 0x1fffff) << 3) + ONE_FLOAT_BITS); // from 1 to 4
    uint high = widened_bits(native_rsqrt(mantissa)) - (as_uint(over_one >> 1) & 0xfff00000U);
    double root = x * from_words(high, 0);
    return fma(fma(-root, root, x), from_words(high - (1 << 20), 0), root);
}

DEVICE double reciprocal(double x)
{
    uint over_one = as_uint(high_word(x)) - ONE_HIGH_WORD;
    float mantissa = as_float(((over_one & 0xfffff) << 3) + ONE_FLOAT_BITS);
    double inverse = from_words(widened_bits(native_recip(mantissa)) - (over_one & 0xfff00000U), 0);
    return fma(inverse, fma(-x, inverse, 1.0), inverse);
}

#endif
