// The kernel for climbs.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define SCALAR double
#define WIDE double
#define WARP_LANES 32
#define BLOCK_WARPS 1
#define LANE_RAYS 1
#include "opencl/warp.h"

#define NULL 0
#define offsetof __builtin_offsetof

// It needs only the formulas' names, and so takes their plain arithmetic.
#undef FORMULA
#undef real_of
#undef wide_of
#undef real_fma
#undef real_if_below

#include "fit/leap_kernel.h"
