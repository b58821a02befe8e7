// How work is laid over warps. Each warp works alone, so the only barrier is the table's.
#ifndef STARSIFT_CUDA_WARP_CUH
#define STARSIFT_CUDA_WARP_CUH

#include "cuda/kernels.h"

#define DEVICE static __device__ __forceinline__

#ifndef VARIANT_THREADS
#define VARIANT_THREADS 256
#endif
#ifndef VARIANT_BLOCKS
#define VARIANT_BLOCKS 2
#endif
#ifndef VARIANT_UNROLL
#define VARIANT_UNROLL 4
#endif

enum {
    WARP_LANES = 32,
    LANE_RAYS = SLICE_RAYS / WARP_LANES, // they share each node, and hide each other's latency
    BLOCK_THREADS = VARIANT_THREADS,
    BLOCK_WARPS = BLOCK_THREADS / WARP_LANES,
    RESIDENT_BLOCKS = VARIANT_BLOCKS, // on a multiprocessor; this caps the registers
    UNROLL = VARIANT_UNROLL,
};

// Unrolled, so that arrays over a lane's rays stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares i
#define EACH_RAY(i) _Pragma("unroll") for (int i = 0; (i) < LANE_RAYS; (i)++)

static unsigned blocks_for_warps(int warps)
{
    return warps > 0 ? (unsigned)(warps + BLOCK_WARPS - 1) / BLOCK_WARPS : 1;
}

DEVICE int warp_index()
{
    return (int)(blockIdx.x * BLOCK_WARPS + threadIdx.x / WARP_LANES);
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
