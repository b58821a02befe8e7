// How work is laid over warps. Once shared memory is filled, each warp works alone.
#ifndef STARSIFT_CUDA_WARP_CUH
#define STARSIFT_CUDA_WARP_CUH

#include "cuda/kernels.h"

#define DEVICE static __device__ __forceinline__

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

static unsigned blocks_for_warps(int warps)
{
    return warps > 0 ? (unsigned)(warps + BLOCK_WARPS - 1) / BLOCK_WARPS : 1;
}

// Where a lane's i-th ray stands in its warp's slice.
DEVICE int lane_slot(int i)
{
    return i * WARP_LANES + (int)(threadIdx.x % WARP_LANES);
}

// Adds up the lanes' values pairwise, in a fixed order.
DEVICE void warp_store_total(double *total, double value)
{
    for (int step = WARP_LANES / 2; step > 0; step /= 2)
        value += __shfl_down_sync(~0U, value, step);
    if (threadIdx.x % WARP_LANES == 0)
        *total = value;
}

#endif
