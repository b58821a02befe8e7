// The formulas' operations in float; real_double.h says what each piece is for. Rounding that
// varies from ray to ray or node to node averages out. What would be the same everywhere, such as a
// rounded parameter, is kept out.
#ifndef STARSIFT_GPU_REAL_SINGLE_H
#define STARSIFT_GPU_REAL_SINGLE_H

#include "gpu/lanes.h"

#define REAL_IS_SINGLE
#define EXPONENT_BIAS (-0.0) // the one number whose addition the compiler may drop
#define exp2_biased float_exp2
#define square_root float_root

DEVICE void real_init(void)
{
}

DEVICE real real_log2(real x)
{
    FOR_RAYS(real, log2(RAY(x, i)));
}

// The special-function units are the bottleneck, so two values share one reciprocal.
DEVICE real real_inverse(real x)
{
    FOR_RAYS(real, RAY(x, i ^ 1) * float_inverse(RAY(x, i & ~1) * RAY(x, i | 1)));
}

// The factor goes in as two floats.
DEVICE real real_fma_exact(double factor, real x, real addend)
{
    return real_fma(real_of(factor), x, real_fma(real_of(factor - (float)factor), x, addend));
}

// Brings each ray's peak to about 1, so that a stream far outside the stripe stays in range.
DEVICE int stream_headroom(float depth)
{
    const int most = 1200; // past the smallest double
    return min(nearest_int(depth), most);
}

// Kahan's sum. A few terms at a time join what rounding has left over, and are then settled into
// the sum, which leaves over something new.
DEVICE void settle(real *settled, real *recent)
{
    real sum = *settled + *recent;
    *recent = *recent - (sum - *settled);
    *settled = sum;
}

enum { NODE_GROUP = 8 }; // nodes in one turn of a job's loop, and in one step of that sum

#endif
