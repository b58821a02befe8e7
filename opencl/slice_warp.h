// The warp that sums a slice of rays or a block of stars. It is a whole work-group, so that it may
// take its own way to a barrier, and as wide as any card's lanes.
#ifndef STARSIFT_OPENCL_SLICE_WARP_H
#define STARSIFT_OPENCL_SLICE_WARP_H

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define WIDE double
#define WARP_LANES 64
#define BLOCK_WARPS 1
#define LANE_RAYS 2
#include "opencl/warp.h"

#endif
