// The vector operations for AVX2 with FMA. vector_portable.h says what each means.
#ifndef STARSIFT_CPU_VECTOR_AVX2_H
#define STARSIFT_CPU_VECTOR_AVX2_H

#include <immintrin.h>

#define LANES 4
#include "cpu/vector_types.h"

INLINE vec vec_of(double x)
{
    return _mm256_set1_pd(x);
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm256_fmadd_pd(a, b, c);
}

INLINE vec vec_min(vec a, vec b)
{
    return _mm256_min_pd(a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return _mm256_max_pd(a, b);
}

INLINE double vec_greatest(vec x)
{
    x = vec_max(x, _mm256_permute2f128_pd(x, x, 1));
    return x[0] > x[1] ? x[0] : x[1];
}

INLINE vec vec_sqrt(vec x)
{
    return _mm256_sqrt_pd(x);
}

#endif
