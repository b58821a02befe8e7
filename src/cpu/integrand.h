// The densities along LANES rays at once: the one vector source, for the grid, the reduced method
// and the stars. integral/component.h explains the profiles and their units.
#ifndef STARSIFT_CPU_INTEGRAND_H
#define STARSIFT_CPU_INTEGRAND_H

#include "cpu/vector_math.h"
#include "integral/batch.h"

// Stream densities are summed 2^256 times too large. What vec_exp2 raised to its least power then
// underflows to a true zero as the sum is scaled back, just where a plain exp would.
#define STREAM_HEADROOM 256
#define STREAM_RESCALE 0x1p-256

// Distances along a ray count in lengths of this vector.
struct rays {
    vec x, y, z;
};

// How rays pass a core: at distance s the square of the gap is (slope * s + offset)^2 + miss2.
struct path {
    vec slope, offset, miss2;
    vec climb; // the disk's height, for each unit of s
};

// The nodes to sum over. With spreads, each lane's weights are shaded by 2^(-sharpness * spread).
struct nodes {
    const struct weighted_point *points;
    int count;
    const double *spreads;
    vec sharpness;
};

INLINE vec rays_dot(struct rays rays, struct vector axis)
{
    return vec_fma(rays.x, vec_of(axis.x), vec_fma(rays.y, vec_of(axis.y), rays.z * axis.z));
}

// For rays that advance by `towards` in the core's direction and by the root of `aside2` across it.
INLINE struct path path_past(vec towards, vec aside2, double distance)
{
    aside2 += 1e-200; // so a ray parallel to the core needs no special case
    vec slope = vec_sqrt(vec_fma(towards, towards, aside2)), reach = distance / slope;
    return (struct path){slope, -towards * reach, aside2 * reach * reach, vec_of(0)};
}

INLINE struct path stream_path(const struct component *stream, struct rays rays)
{
    vec aside = rays_dot(rays, stream->stream.across);
    return path_past(rays_dot(rays, stream->stream.towards), aside * aside, stream->distance);
}

INLINE struct path halo_path(const struct component *halo, struct rays rays)
{
    vec y = rays.y * halo->halo.scale, z = rays.z * halo->halo.vertical_scale;
    return path_past(rays.x * halo->halo.scale, vec_fma(y, y, z * z), halo->distance);
}

INLINE struct path disk_path(struct rays rays)
{
    vec y = rays.y * DISK_RADIAL_SCALE;
    struct path path =
        path_past(rays.x * DISK_RADIAL_SCALE, y * y, SUN_DISTANCE * DISK_RADIAL_SCALE);
    path.climb = vec_abs(rays.z) * DISK_VERTICAL_SCALE;
    return path;
}

INLINE vec path_along(struct path path, double s)
{
    return vec_fma(path.slope, vec_of(s), path.offset);
}

INLINE vec path_gap2(struct path path, double s)
{
    vec along = path_along(path, s);
    return vec_fma(along, along, path.miss2);
}

// log2 of a density, for all profiles but Hernquist's.
INLINE vec log_density(enum profile profile, const struct component *component, struct path path,
                       double s)
{
    if (profile == PROFILE_STREAM) {
        vec along = path_along(path, s);
        return vec_fma(-along, along, STREAM_HEADROOM - path.miss2);
    }
    vec gap2 = path_gap2(path, s);
    if (profile == PROFILE_DISK)
        return vec_fma(-path.climb, vec_of(s), -vec_sqrt(gap2));

    double r0 = component->halo.r0;
    vec inner = vec_of(-component->halo.inner), outer = vec_of(-component->halo.outer);
    vec log_gap = 0.5 * vec_log2(gap2);
    vec log = profile == PROFILE_BROKEN
                  ? vec_select(gap2 < r0 * fabs(r0), inner, outer) * log_gap
                  : vec_fma(inner, log_gap, outer * vec_log2(vec_sqrt(gap2) + r0));
    return vec_min(vec_of(1024), log);
}

INLINE vec sum_nodes(enum profile profile, bool shaded, const struct component *component,
                     struct path path, struct nodes nodes)
{
    vec sum = vec_of(0);
    for (int j = 0; j < nodes.count; j++) {
        double s = nodes.points[j].place;
        vec weight = vec_of(nodes.points[j].weight);
        if (profile == PROFILE_HERNQUIST) {
            vec gap = vec_sqrt(path_gap2(path, s)), beyond = gap + component->halo.r0;
            if (shaded)
                weight *= vec_exp2_in_range(-nodes.sharpness * nodes.spreads[j]);
            sum += weight / ((gap * beyond) * (beyond * beyond));
        } else {
            vec log = log_density(profile, component, path, s);
            if (shaded)
                log = vec_fma(-nodes.sharpness, vec_of(nodes.spreads[j]), log);
            sum = vec_fma(weight, vec_exp2(log), sum);
        }
    }
    return sum;
}

// The weighted sum of one profile along each ray.
INLINE vec sum_profile(enum profile profile, const struct component *component, struct path path,
                       struct nodes nodes)
{
    return nodes.spreads ? sum_nodes(profile, true, component, path, nodes)
                         : sum_nodes(profile, false, component, path, nodes);
}

// The same for whichever profile a halo has, its share included.
INLINE vec sum_halo(const struct component *halo, struct path path, struct nodes nodes)
{
    switch (halo->profile) {
    case PROFILE_HERNQUIST:
        return halo->halo.share * sum_profile(PROFILE_HERNQUIST, halo, path, nodes);
    case PROFILE_GENERAL:
        return halo->halo.share * sum_profile(PROFILE_GENERAL, halo, path, nodes);
    default:
        return halo->halo.share * sum_profile(PROFILE_BROKEN, halo, path, nodes);
    }
}

#endif
