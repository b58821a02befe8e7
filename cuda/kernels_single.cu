// The kernels in float; kernels_double.cu says what each piece is for. Rounding that
// varies from ray to ray or node to node averages out. What would be the same everywhere, such as a
// rounded parameter, is kept out.
#define SCALAR float
#define WIDE double
#define LANE_RAYS 4
#include "cuda/warp.cuh"

#define EXPONENT_BIAS (-0.0) // the one number whose addition the compiler may drop

DEVICE void real_init()
{
}

DEVICE real real_log2(real x)
{
    FOR_RAYS(real, log2f(x.of[i]));
}

// The special-function units are the bottleneck, so two values share one reciprocal.
DEVICE real real_inverse(real x)
{
#pragma unroll
    for (int i = 0; i < LANE_RAYS; i += 2) {
        float first = x.of[i], second = x.of[i + 1], inverse = reciprocal(first * second);
        x.of[i] = second * inverse;
        x.of[i + 1] = first * inverse;
    }
    return x;
}

// The factor goes in as two floats.
DEVICE real real_fma_exact(double factor, real x, real addend)
{
    return real_fma(factor, x, real_fma(factor - (float)factor, x, addend));
}

// Brings each ray's peak to about 1, so that a stream far outside the stripe stays in range.
DEVICE int stream_headroom(float depth)
{
    const int most = 1200; // past the smallest double
    return min(__float2int_rn(depth), most);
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

#include "cuda/job_kernel.cuh"
