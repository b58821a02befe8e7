// The formulas' operations in double. Double units are the bottleneck, so whatever can be done on a
// number's bits is left to the integer units.
#ifndef STARSIFT_GPU_REAL_DOUBLE_H
#define STARSIFT_GPU_REAL_DOUBLE_H

#include "gpu/lanes.h"

// Adding this puts an exponent between -2048 and 2048 in fixed point: the high word holds the whole
// part and eight bits of the fraction, and the low word 32 more.
#define EXPONENT_BIAS 6144.0

// Smaller powers are raised to 2^-900. Streams are summed 2^256 times too large, so that this
// underflows to a true zero as the sum is scaled back, just where a plain exp would.
enum { LEAST_EXPONENT = -900, STREAM_HEADROOM = 256 };

// Each language has its own of these, in its double.cuh or double.h.
DEVICE void real_init(void);              // every thread of a block calls this first
DEVICE double exp2_biased(double biased); // 2^(biased - EXPONENT_BIAS), below 2^1024
DEVICE double square_root(double x);
DEVICE double reciprocal(double x);

DEVICE real real_inverse(real x)
{
    FOR_RAYS(real, reciprocal(RAY(x, i)));
}

RARELY_CALLED double any_log2(double x)
{
    return log2(x);
}

// Off by 2e-14 at most, as the CPU's is.
DEVICE double logarithm(double x)
{
    const int root_half = 0x3fe6a09e, least = 0x00100000, infinite = 0x7ff00000;
    int high = high_word(x);
    if (high < least || high >= infinite)
        return any_log2(x);
    int exponent = (high - root_half) >> 20;
    double mantissa = from_words(high - exponent * (1 << 20), low_word(x));
    double inverse = reciprocal(mantissa + 1), t = (mantissa - 1) * inverse;
    t = fma(fma(-t, mantissa + 1, mantissa - 1), inverse, t);
    double square = t * t, series = fma(0.28288502340748234, square, 0.31990680380701336);
    series = fma(fma(series, square, 0.41220922406110433), square, 0.5770779426603044);
    series = fma(fma(series, square, 0.9617966941122649), square, 2.885390081777851);
    return fma(t, series, (double)exponent);
}

DEVICE real real_log2(real x)
{
    FOR_RAYS(real, logarithm(RAY(x, i)));
}

#define real_fma_exact(a, b, c) real_fma(real_of(a), b, c)

// By how many powers of two to enlarge a stream whose densities along a ray peak at 2^-depth.
DEVICE int stream_headroom(double depth)
{
    (void)depth;
    return STREAM_HEADROOM;
}

// A thousand terms at most, so a plain sum loses nothing that matters.
DEVICE void settle(real *settled, real *recent)
{
    (void)settled, (void)recent;
}

enum { NODE_GROUP = 4 }; // nodes in one turn of a job's loop

#endif
