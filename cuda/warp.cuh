// What the kernels in src/gpu need of CUDA: how work is laid over warps, and a thread's numbers,
// one for each of its LANE_RAYS rays. Whoever includes this first defines that, and the types
// SCALAR and WIDE of the formulas' real and wide. opencl/warp.h is its counterpart.
#ifndef STARSIFT_CUDA_WARP_CUH
#define STARSIFT_CUDA_WARP_CUH

#include "cuda/threads.cuh"

// Declares a pointer that the formulas can take, to what a GLOBAL one points at.
#define FOR_FORMULAS(type, name, pointer) const type *name = (pointer)

// Unrolled, so that arrays over a lane's rays stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares i
#define EACH_RAY(i) _Pragma("unroll") for (int i = 0; (i) < LANE_RAYS; (i)++)
#define RAY(x, i) ((x).of[i])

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

DEVICE real real_if_below(real a, real b, real then, real otherwise)
{
    FOR_RAYS(real, a.of[i] < b.of[i] ? then.of[i] : otherwise.of[i]);
}

DEVICE float float_exp2(float x)
{
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

DEVICE float float_root(float x)
{
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

DEVICE float float_inverse(float x)
{
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

#define float_log2 __log2f
#define rounded_up __double2float_ru
#define nearest_int __float2int_rn
#define high_word __double2hiint
#define low_word __double2loint
#define from_words __hiloint2double
#define load_unchanging __ldg

// What a warp's lanes need to add up their numbers: here, nothing.
struct warp {
};
#define DECLARE_WARP(name) struct warp name

// In a fixed order, and the same in every lane.
template <typename T> DEVICE T warp_total(struct warp /* warp */, T value)
{
#pragma unroll
    for (int step = WARP_LANES / 2; step > 0; step /= 2)
        value += __shfl_xor_sync(~0U, value, step);
    return value;
}

// The lanes run in step, so they gain nothing by choosing their nodes each for itself.
#define LANES_CHOOSE_TOGETHER
#define lanes_all(condition) __all_sync(~0U, condition)

// Of the lanes that are not NaN.
DEVICE float lanes_greatest(float value)
{
#pragma unroll
    for (int step = WARP_LANES / 2; step > 0; step /= 2)
        value = fmaxf(value, __shfl_xor_sync(~0U, value, step));
    return value;
}

#endif
