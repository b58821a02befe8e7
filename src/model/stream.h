// The formula of a tidal stream: 2^(-x^2).
#ifndef STARSIFT_MODEL_STREAM_H
#define STARSIFT_MODEL_STREAM_H

#include "model/ray.h"

enum { SUM_S = SUM_VALUE + 1, SUM_S2 };

// The density times its offset from the axis: on the far side from the Sun, and across; those two
// times the way along the axis; and the offset squared.
enum { MOMENT_BEYOND = 1, MOMENT_ACROSS, MOMENT_BEYOND_AXIAL, MOMENT_ACROSS_AXIAL, MOMENT_SQUARE };

// The density comes out 2^headroom times too large.
FORMULA struct path stream_path(const struct component *stream, struct rays rays, wide headroom)
{
    struct vector towards = stream->stream.towards, across = stream->stream.across;
    wide aside = rays_dot(rays, across.x, across.y, across.z);
    return path_past(rays_dot(rays, towards.x, towards.y, towards.z), aside * aside,
                     stream->distance, headroom + EXPONENT_BIAS, wide_of(0));
}

FORMULA void stream_add(real *sums, struct path path, struct node node)
{
    real along = path_along(path, node.s);
    real density = real_exp2_biased(real_fma(-along, along, path.level + node.shade));
    real term_s = node.weight * density * node.s;
    sums[SUM_VALUE] = real_fma(node.weight, density, sums[SUM_VALUE]);
    sums[SUM_S] += term_s;
    sums[SUM_S2] = real_fma(term_s, node.s, sums[SUM_S2]);
}

FORMULA wide rays_along(struct rays rays, struct vector axis)
{
    return rays.x * axis.x + rays.y * axis.y + rays.z * axis.z;
}

FORMULA void stream_moments(wide *moments, const struct component *stream, struct rays rays,
                            const wide *sums)
{
    wide towards = rays_along(rays, stream->stream.towards);
    wide across = rays_along(rays, stream->stream.across);
    wide axial = rays_along(rays, stream->stream.axis);
    wide beyond = towards * sums[SUM_S] - stream->distance * sums[SUM_VALUE];
    wide beyond_s = towards * sums[SUM_S2] - stream->distance * sums[SUM_S];
    moments[MOMENT_BEYOND] += beyond;
    moments[MOMENT_ACROSS] += across * sums[SUM_S];
    moments[MOMENT_BEYOND_AXIAL] += axial * beyond_s;
    moments[MOMENT_ACROSS_AXIAL] += axial * across * sums[SUM_S2];
    moments[MOMENT_SQUARE] +=
        towards * beyond_s - stream->distance * beyond + across * across * sums[SUM_S2];
}

#endif
