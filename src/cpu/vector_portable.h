// The vector operations for any processor. A new instruction set defines these, and no physics.
#ifndef STARSIFT_CPU_VECTOR_PORTABLE_H
#define STARSIFT_CPU_VECTOR_PORTABLE_H

#include <math.h>

#define LANES 2
#include "cpu/vector_types.h"

INLINE vec vec_of(double x)
{
    return (vec){x, x};
}

// a * b + c, fused where the processor can.
INLINE vec vec_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

// These two give b if either is NaN.
INLINE vec vec_min(vec a, vec b)
{
    return vec_select(a < b, a, b);
}

INLINE vec vec_max(vec a, vec b)
{
    return vec_select(a > b, a, b);
}

// Of lanes that are not NaN.
INLINE double vec_greatest(vec x)
{
    return x[0] > x[1] ? x[0] : x[1];
}

// Of a positive x.
INLINE vec vec_sqrt(vec x)
{
    return (vec){sqrt(x[0]), sqrt(x[1])};
}

#endif
