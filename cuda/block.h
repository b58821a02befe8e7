// The shape of every CUDA kernel's blocks.
#ifndef STARSIFT_CUDA_BLOCK_H
#define STARSIFT_CUDA_BLOCK_H

enum { WARP_LANES = 32, BLOCK_WARPS = 4, BLOCK_THREADS = BLOCK_WARPS * WARP_LANES };

#endif
