// The vector operations for AVX-512. vector_portable.h says what each means.
#ifndef STARSIFT_CPU_VECTOR_AVX512_H
#define STARSIFT_CPU_VECTOR_AVX512_H

#include <immintrin.h>

#define LANES 8
#include "cpu/vector_types.h"

INLINE vec vec_of(double x)
{
    return _mm512_set1_pd(x);
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm512_fmadd_pd(a, b, c);
}

INLINE vec vec_min(vec a, vec b)
{
    return _mm512_min_pd(a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return _mm512_max_pd(a, b);
}

INLINE double vec_greatest(vec x)
{
    return _mm512_reduce_max_pd(x);
}

// A 14-bit estimate and one step of fourth order: twice the throughput of the instruction.
INLINE vec vec_sqrt(vec x)
{
    vec inverse = _mm512_rsqrt14_pd(x), root = x * inverse;
    vec lack = vec_fma(-root, inverse, vec_of(1));
    vec series = vec_fma(vec_fma(lack, vec_of(5.0 / 16), vec_of(3.0 / 8)), lack, vec_of(0.5));
    return vec_fma(root * lack, series, root);
}

// Sixteenths of a power of two come from a table held in two registers, which leaves a polynomial
// of half the usual degree. Relative error 1e-14.
#define HAS_OWN_EXP2
INLINE vec vec_exp2_in_range(vec x)
{
    const vec low_sixteenths = {1.0,
                                1.0442737824274138,
                                1.0905077326652577,
                                1.1387886347566916,
                                1.189207115002721,
                                1.241857812073484,
                                1.2968395546510096,
                                1.3542555469368927};
    const vec high_sixteenths = low_sixteenths * 1.4142135623730951;
    const double rounder = 0x1.8p48; // leaves the sixteenths in the mantissa's last bits
    vec shifted = x + rounder, rounded = shifted - rounder, rest = x - rounded;
    vec power = _mm512_permutex2var_pd(low_sixteenths, (__m512i)shifted, high_sixteenths);
    vec series = vec_fma(rest, vec_of(0.0013333744338239965), vec_of(0.009618317140580765));
    series = vec_fma(rest, series, vec_of(0.05550410866027587));
    series = vec_fma(rest, series, vec_of(0.24022650691319414));
    series = vec_fma(rest, series, vec_of(0.6931471805599453));
    return _mm512_scalef_pd(power, rounded) * vec_fma(rest, series, vec_of(1));
}

#endif
