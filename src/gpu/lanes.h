// What every kernel builds on cuda/warp.cuh or opencl/warp.h, one of which comes first. The kernels
// keep to what the two languages have in common. A warp's lanes all call warp_total and warp_sync
// together; in a kernel with several warps to an OpenCL block, so must the whole block.
#ifndef STARSIFT_GPU_LANES_H
#define STARSIFT_GPU_LANES_H

#include "gpu/kernels.h"

// clang-format off
DEVICE real narrowed(wide x) { FOR_RAYS(real, (SCALAR)RAY(x, i)); }
DEVICE wide widened(real x) { FOR_RAYS(wide, (WIDE)RAY(x, i)); }
DEVICE wide wide_abs(wide x) { FOR_RAYS(wide, fabs(RAY(x, i))); }
DEVICE wide over_root(wide number, wide x) { FOR_RAYS(wide, RAY(number, i) * rsqrt(RAY(x, i))); }
DEVICE wide wide_root(wide x) { return over_root(x, x); }
// clang-format on
#define wide_over_root(number, x) over_root(wide_of(number), x)

DEVICE int warp_in_block(void)
{
    return thread_in_block() / WARP_LANES;
}

// Where a lane's i-th ray stands in its warp's slice.
DEVICE int lane_slot(int i)
{
    return i * WARP_LANES + (int)((unsigned)thread_in_block() % WARP_LANES);
}

DEVICE wide wide_load(GLOBAL const double *slice)
{
    FOR_RAYS(wide, (WIDE)slice[lane_slot(i)]);
}

// `adds` keeps what the total held.
DEVICE void warp_store_total(struct warp warp, GLOBAL double *total, wide weights, wide values,
                             bool adds)
{
    WIDE value = 0;
    EACH_RAY (i)
        value = fma(RAY(weights, i), RAY(values, i), value);
    value = warp_total(warp, value);
    if (lane_slot(0) == 0)
        *total = adds ? *total + value : value;
}

#endif
