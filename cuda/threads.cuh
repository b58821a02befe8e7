// CUDA's words for kernels, memory and threads, as the headers in src/gpu use them.
#ifndef STARSIFT_CUDA_THREADS_CUH
#define STARSIFT_CUDA_THREADS_CUH

#include "cuda/block.h"

#define DEVICE static __device__ __forceinline__
#define RARELY_CALLED static __device__ __attribute__((noinline))
#define FORMULA DEVICE
#define KERNEL extern "C" __global__ void

// Blocks on a multiprocessor, which caps each thread's registers.
#define RESIDENT(blocks) __launch_bounds__(BLOCK_THREADS, blocks)

// A kernel declares SHARED arrays for its block. Pointers to them are LOCAL, and to buffers GLOBAL.
#define SHARED __shared__
#define LOCAL
#define GLOBAL
#define CONSTANT const

#define thread_in_block() ((int)threadIdx.x)
#define block_column() ((int)blockIdx.x)
#define block_row() ((int)blockIdx.y)
#define column_count() ((int)gridDim.x)
#define row_count() ((int)gridDim.y)
#define block_sync __syncthreads
#define warp_sync __syncwarp

// As base/crew.h uses them.
#define crew_size() WARP_LANES
#define crew_member() (thread_in_block() % WARP_LANES)
#define crew_sync __syncwarp

#endif
