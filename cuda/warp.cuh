// How work is laid over warps, and a thread's numbers: one for each of its LANE_RAYS rays. Whoever
// includes this first defines that, and the types SCALAR and WIDE of the formulas' real and wide.
#ifndef STARSIFT_CUDA_WARP_CUH
#define STARSIFT_CUDA_WARP_CUH

#define DEVICE static __device__ __forceinline__
#define FORMULA DEVICE
#include "cuda/kernels.h"

#define KERNEL extern "C" __global__ void

// Blocks on a multiprocessor, which caps each thread's registers.
#define RESIDENT(blocks) __launch_bounds__(BLOCK_THREADS, blocks)

// Unrolled, so that arrays over a lane's rays stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares i
#define EACH_RAY(i) _Pragma("unroll") for (int i = 0; (i) < LANE_RAYS; (i)++)

// Gives them C's operators, ray by ray, as GCC's and OpenCL's vectors have.
#define FOR_RAYS(type, expression)                                                                 \
    type result;                                                                                   \
    EACH_RAY (i)                                                                                   \
        result.of[i] = (expression);                                                               \
    return result
#define FRIEND friend __device__ __forceinline__

template <typename T> struct per_ray {
    T of[LANE_RAYS]; // NOLINT(misc-non-private-member-variables-in-classes): a C struct

    per_ray() = default;
    __device__ __forceinline__ per_ray(double number)
    {
        EACH_RAY (i)
            of[i] = (T)number;
    }
    // clang-format off
    FRIEND per_ray operator+(per_ray a, per_ray b) { FOR_RAYS(per_ray, a.of[i] + b.of[i]); }
    FRIEND per_ray operator-(per_ray a, per_ray b) { FOR_RAYS(per_ray, a.of[i] - b.of[i]); }
    FRIEND per_ray operator*(per_ray a, per_ray b) { FOR_RAYS(per_ray, a.of[i] * b.of[i]); }
    FRIEND per_ray operator-(per_ray a) { FOR_RAYS(per_ray, -a.of[i]); }
    FRIEND void operator+=(per_ray &a, per_ray b) { a = a + b; }
    FRIEND per_ray real_fma(per_ray a, per_ray b, per_ray c) { FOR_RAYS(per_ray, fma(a.of[i], b.of[i], c.of[i])); }
    // clang-format on
};

typedef per_ray<WIDE> wide;
typedef per_ray<SCALAR> real;
#define wide_of wide
#define real_of real

// clang-format off
DEVICE real narrowed(wide x) { FOR_RAYS(real, (SCALAR)x.of[i]); }
DEVICE wide wide_abs(wide x) { FOR_RAYS(wide, fabs(x.of[i])); }
DEVICE wide wide_over_root(wide number, wide x) { FOR_RAYS(wide, number.of[i] * rsqrt(x.of[i])); }
DEVICE wide wide_root(wide x) { return wide_over_root(x, x); }
// clang-format on

DEVICE real real_if_below(real a, real b, real then, real otherwise)
{
    FOR_RAYS(real, a.of[i] < b.of[i] ? then.of[i] : otherwise.of[i]);
}

DEVICE float exp2_biased(float x)
{
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

DEVICE float square_root(float x)
{
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

DEVICE float reciprocal(float x)
{
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

DEVICE int warp_in_block()
{
    return (int)threadIdx.x / WARP_LANES;
}

// Where a lane's i-th ray stands in its warp's slice.
DEVICE int lane_slot(int i)
{
    return i * WARP_LANES + (int)(threadIdx.x % WARP_LANES);
}

DEVICE wide wide_load(const double *slice)
{
    FOR_RAYS(wide, (WIDE)slice[lane_slot(i)]);
}

// In a fixed order. Only the first lane gets it.
template <typename T> DEVICE T warp_total(T value)
{
#pragma unroll
    for (int step = WARP_LANES / 2; step > 0; step /= 2)
        value += __shfl_down_sync(~0U, value, step);
    return value;
}

// Of the lanes that are not NaN.
DEVICE float warp_greatest(float value)
{
#pragma unroll
    for (int step = WARP_LANES / 2; step > 0; step /= 2)
        value = fmaxf(value, __shfl_xor_sync(~0U, value, step));
    return value;
}

// `adds` keeps what the total held.
DEVICE void warp_store_total(double *total, wide weights, wide values, bool adds = false)
{
    WIDE value = 0;
    EACH_RAY (i)
        value = fma(weights.of[i], values.of[i], value);
    value = warp_total(value);
    if (threadIdx.x % WARP_LANES == 0)
        *total = adds ? *total + value : value;
}

#endif
