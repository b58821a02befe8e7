// The kernels for integrals, in double.
#include "cuda/double.cuh"

#include "gpu/job_kernel.h"
