// The integrand's arithmetic in float; real_double.cuh says what each piece is for. Rounding that
// varies from ray to ray or node to node averages out. What would be the same everywhere, such as a
// rounded parameter, is kept out.
#ifndef STARSIFT_CUDA_REAL_SINGLE_CUH
#define STARSIFT_CUDA_REAL_SINGLE_CUH

#include "cuda/warp.cuh"

typedef float real;

#define EXPONENT_SHIFT (-0.0F) // the one number whose addition the compiler may drop

DEVICE void real_init()
{
}

DEVICE float exp2_shifted(float shifted)
{
    float power = 0;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(shifted));
    return power;
}

DEVICE float real_sqrt(float x)
{
    float root = 0;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
}

// The special-function units are the bottleneck, so two values share one reciprocal.
DEVICE void real_invert(float *values)
{
#pragma unroll
    for (int i = 0; i < LANE_RAYS; i += 2) {
        float first = values[i], second = values[i + 1], inverse = 0;
        asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(first * second));
        values[i] = second * inverse;
        values[i + 1] = first * inverse;
    }
}

// The factor goes in as two floats.
DEVICE float real_product(double exact, float x)
{
    float high = (float)exact;
    return fmaf(high, x, (float)(exact - high) * x);
}

// Brings each ray's peak to about 1, so that a stream far outside the stripe stays in range.
DEVICE int stream_headroom(float depth)
{
    const int most = 1200; // past the smallest double
    return min(__float2int_rn(depth), most);
}

// Kahan's sum. A few terms at a time join what rounding has left over, and are then settled into
// the sum, which leaves over something new.
struct running_sum {
    float settled, left_over;
};

DEVICE void running_add(struct running_sum *running, float weight, float value)
{
    running->left_over = fmaf(weight, value, running->left_over);
}

DEVICE void running_settle(struct running_sum *running)
{
    float sum = running->settled + running->left_over;
    running->left_over -= sum - running->settled;
    running->settled = sum;
}

DEVICE double running_total(struct running_sum running)
{
    return running.settled + running.left_over;
}

#endif
