// The kernels for integrals, in double.
#include "opencl/double.h"

#include "gpu/job_kernel.h"
