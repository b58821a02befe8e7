// The kernel for integrals in float.
#define SCALAR float
#include "opencl/slice_warp.h"

#include "gpu/real_single.h"

#include "gpu/job_kernel.h"
