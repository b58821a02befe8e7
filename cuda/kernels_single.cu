// The kernel for integrals in float.
#define SCALAR float
#define WIDE double
#define LANE_RAYS 4
#include "cuda/warp.cuh"

#include "gpu/real_single.h"

#include "gpu/job_kernel.h"
