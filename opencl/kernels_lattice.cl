// The kernels for lattices. They must compile for a card that has no such type as double, and read
// no struct that holds one.
#define double float

#define SCALAR float
#define WIDE float
#define WARP_LANES 32
#define BLOCK_WARPS 4
#define LANE_RAYS 1
#include "opencl/warp.h"

#include "gpu/lattice_kernel.h"
