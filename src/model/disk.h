// The formula of the thick disk, 2^-(x + height). It has no parameter but its share of a halo's
// component.
#ifndef STARSIFT_MODEL_DISK_H
#define STARSIFT_MODEL_DISK_H

#include "model/ray.h"

// Its inverse scale length and height, 1/kpc, digit for digit as MilkyWay@home's.
#define DISK_RADIAL_DECAY 0.285714286
#define DISK_VERTICAL_DECAY 1.428571429
#define DISK_RADIAL_SCALE (DISK_RADIAL_DECAY * LOG2_E) // units a kpc
#define DISK_VERTICAL_SCALE (DISK_VERTICAL_DECAY * LOG2_E)

FORMULA struct path disk_path(struct rays rays)
{
    wide y = rays.y * DISK_RADIAL_SCALE;
    return path_past(rays.x * DISK_RADIAL_SCALE, y * y, SUN_DISTANCE * DISK_RADIAL_SCALE,
                     wide_of(0), wide_abs(rays.z) * DISK_VERTICAL_SCALE);
}

FORMULA void disk_add(real *sums, struct path path, struct node node)
{
    real biased = real_fma(-path.climb, node.s, node.shade + real_of(EXPONENT_BIAS));
    real density = real_exp2_biased(biased - real_sqrt(path_x2(path, node.s)));
    sums[SUM_VALUE] = real_fma(node.weight, density, sums[SUM_VALUE]);
}

FORMULA void disk_moments(wide *moments, const struct halo *halo, wide sum)
{
    moments[MOMENT_VALUE] += halo->disk_share * sum;
    moments[MOMENT_BY_SHARE] += -sum;
}

#endif
