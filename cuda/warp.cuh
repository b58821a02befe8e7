// How work is laid over warps, and a thread's numbers: one for each of its rays. Once shared memory
// is filled, each warp works alone.
#ifndef STARSIFT_CUDA_WARP_CUH
#define STARSIFT_CUDA_WARP_CUH

#define DEVICE static __device__ __forceinline__
#define FORMULA DEVICE
#include "cuda/kernels.h"

enum {
    WARP_LANES = 32,
    LANE_RAYS = SLICE_RAYS / WARP_LANES, // they share each node, and hide each other's latency
    BLOCK_THREADS = 128,
    BLOCK_WARPS = BLOCK_THREADS / WARP_LANES,
};

// Blocks on a multiprocessor, which caps each thread's registers. A gradient needs twice as many.
constexpr int resident_blocks(int depth)
{
    return depth > 1 ? 2 : 4;
}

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
    FRIEND per_ray operator/(per_ray a, per_ray b) { FOR_RAYS(per_ray, a.of[i] / b.of[i]); }
    FRIEND per_ray operator-(per_ray a) { FOR_RAYS(per_ray, -a.of[i]); }
    FRIEND void operator+=(per_ray &a, per_ray b) { a = a + b; }
    FRIEND per_ray real_fma(per_ray a, per_ray b, per_ray c) { FOR_RAYS(per_ray, fma(a.of[i], b.of[i], c.of[i])); }
    // clang-format on
};

typedef per_ray<double> wide;
typedef per_ray<SCALAR> real;
#define wide_of wide
#define real_of real

// clang-format off
DEVICE real narrowed(wide x) { FOR_RAYS(real, (SCALAR)x.of[i]); }
DEVICE wide wide_abs(wide x) { FOR_RAYS(wide, fabs(x.of[i])); }
DEVICE wide wide_over_root(wide number, wide x) { FOR_RAYS(wide, number.of[i] * rsqrt(x.of[i])); }
DEVICE wide wide_root(wide x) { return wide_over_root(x, x); }
DEVICE real real_log2(real x) { FOR_RAYS(real, log2(x.of[i])); }
// clang-format on

DEVICE real real_if_below(real a, real b, real then, real otherwise)
{
    FOR_RAYS(real, a.of[i] < b.of[i] ? then.of[i] : otherwise.of[i]);
}

static unsigned blocks_for_warps(int warps)
{
    return warps > 0 ? (unsigned)(warps + BLOCK_WARPS - 1) / BLOCK_WARPS : 1;
}

// Where a lane's i-th ray stands in its warp's slice.
DEVICE int lane_slot(int i)
{
    return i * WARP_LANES + (int)(threadIdx.x % WARP_LANES);
}

DEVICE wide wide_load(const double *slice)
{
    FOR_RAYS(wide, slice[lane_slot(i)]);
}

// Adds up the warp's weighted values, in a fixed order.
DEVICE void warp_store_total(double *total, wide weights, wide values)
{
    double value = 0;
    EACH_RAY (i)
        value = fma(weights.of[i], values.of[i], value);
    for (int step = WARP_LANES / 2; step > 0; step /= 2)
        value += __shfl_down_sync(~0U, value, step);
    if (threadIdx.x % WARP_LANES == 0)
        *total = value;
}

#endif
