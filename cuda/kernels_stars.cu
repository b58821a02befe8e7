// The kernels for stars.
#include "cuda/double.cuh"

#include "gpu/star_kernel.h"
