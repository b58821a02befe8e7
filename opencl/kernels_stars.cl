// The kernels for stars.
#include "opencl/double.h"

#include "gpu/star_kernel.h"
