// The kernels for lattices.
#define SCALAR float
#define WIDE float
#define LANE_RAYS 1
#include "cuda/warp.cuh"

#include "gpu/lattice_kernel.h"
