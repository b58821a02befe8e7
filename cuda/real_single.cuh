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

DEVICE float real_reciprocal(float x)
{
    float inverse = 0;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    return inverse;
}

// The factor goes in as two floats.
DEVICE float real_product(double exact, float x)
{
    float high = (float)exact;
    return fmaf(high, x, (float)(exact - high) * x);
}

// Brings each ray's peak to about 1, so that a stream far outside the stripe stays in range.
DEVICE int stream_headroom(double depth)
{
    const int most = 1200; // past the smallest double
    return min(__double2int_rn(depth), most);
}

// Kahan's sum.
struct running_sum {
    float sum, excess;
};

DEVICE void running_add(struct running_sum *running, float weight, float value)
{
#if VARIANT_NO_KAHAN
    running->sum = fmaf(weight, value, running->sum);
#else
    float term = fmaf(weight, value, -running->excess), sum = running->sum + term;
    running->excess = (sum - running->sum) - term;
    running->sum = sum;
#endif
}

DEVICE double running_total(struct running_sum running)
{
    return (double)running.sum - (double)running.excess;
}

#endif
