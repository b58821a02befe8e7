// The kernels for a survey's mosaics.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define SCALAR double
#define WIDE double
#define WARP_LANES 32
#define BLOCK_WARPS 2
#define LANE_RAYS 1
#include "opencl/warp.h"

#include "gpu/mosaic_kernel.h"
