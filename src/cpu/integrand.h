// The densities along LANES rays at once: the one vector source, for the grid, the reduced method
// and the stars. model/component.h explains the profiles and their units.
#ifndef STARSIFT_CPU_INTEGRAND_H
#define STARSIFT_CPU_INTEGRAND_H

#include "backend/backend.h"
#include "cpu/vector_math.h"

typedef vec number;
#include "model/moment_formulas.h"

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

// A halo's terms for a gradient, given 1 / x and 1 / (x + r0).
INLINE void add_halo_term(struct ray_sums *sums, vec term, double s, vec inner, vec outer,
                          vec per_gap, vec per_beyond)
{
    vec steepness = vec_fma(inner, per_gap, outer * per_beyond);
    sums->first = vec_fma(term * (s * s), steepness * per_gap, sums->first);
    sums->second = vec_fma(term, per_beyond, sums->second);
}

// Each of these four adds one node. `shade` is log2 of its weight's shading, or -0 for none, whose
// addition costs nothing.
INLINE void add_stream(struct ray_sums *sums, bool deep, struct path path, double s, vec weight,
                       vec shade)
{
    vec along = path_along(path, s);
    vec density = vec_exp2(vec_fma(-along, along, STREAM_HEADROOM - path.miss2 + shade));
    sums->value = vec_fma(weight, density, sums->value);
    if (deep) {
        vec term_s = weight * density * s;
        sums->first += term_s;
        sums->second = vec_fma(term_s, vec_of(s), sums->second);
    }
}

INLINE void add_disk(struct ray_sums *sums, struct path path, double s, vec weight, vec shade)
{
    vec log = vec_fma(-path.climb, vec_of(s), shade) - vec_sqrt(path_gap2(path, s));
    sums->value = vec_fma(weight, vec_exp2(log), sums->value);
}

INLINE void add_hernquist(struct ray_sums *sums, bool deep, double r0, struct path path, double s,
                          vec weight)
{
    vec gap = vec_sqrt(path_gap2(path, s)), beyond = gap + r0, beyond2 = beyond * beyond;
    vec density = 1 / ((gap * beyond) * beyond2);
    sums->value = vec_fma(weight, density, sums->value);
    if (deep)
        add_halo_term(sums, weight * density, s, vec_of(1), vec_of(3), density * beyond2 * beyond,
                      density * beyond2 * gap);
}

// The broken law is the general one with r0 = 0, and one power or the other switched off.
INLINE void add_power_law(struct ray_sums *sums, bool deep, bool broken,
                          const struct component *halo, struct path path, double s, vec weight,
                          vec shade)
{
    double r0 = halo->halo.r0;
    vec gap2 = path_gap2(path, s), gap = vec_sqrt(gap2), beyond = broken ? gap : gap + r0;
    vec inside = broken ? vec_select(gap2 < r0 * fabs(r0), vec_of(1), vec_of(0)) : vec_of(1);
    vec outside = broken ? 1 - inside : vec_of(1);
    vec inner = inside * halo->halo.inner, outer = outside * halo->halo.outer;
    vec log_gap = 0.5 * vec_log2(gap2), log_beyond = broken ? log_gap : vec_log2(beyond);
    vec log = vec_fma(-inner, log_gap, vec_fma(-outer, log_beyond, shade));
    vec term = weight * vec_exp2(vec_min(vec_of(1024), log));
    sums->value += term;
    if (deep) {
        vec per_both = 1 / (gap * beyond);
        add_halo_term(sums, term, s, inner, outer, per_both * beyond, per_both * gap);
        sums->inner = vec_fma(term, inside * log_gap, sums->inner);
        sums->outer = vec_fma(term, outside * log_beyond, sums->outer);
    }
}

INLINE struct ray_sums sum_nodes(enum profile profile, bool deep, bool shaded,
                                 const struct component *component, struct path path,
                                 struct nodes nodes)
{
    struct ray_sums sums = {0};
    for (int j = 0; j < nodes.count; j++) {
        double s = nodes.points[j].place;
        vec weight = vec_of(nodes.points[j].weight);
        vec shade = shaded ? -nodes.sharpness * nodes.spreads[j] : vec_of(-0.0);
        if (profile == PROFILE_STREAM)
            add_stream(&sums, deep, path, s, weight, shade);
        else if (profile == PROFILE_DISK)
            add_disk(&sums, path, s, weight, shade);
        else if (profile == PROFILE_HERNQUIST)
            add_hernquist(&sums, deep, component->halo.r0, path, s,
                          shaded ? weight * vec_exp2_in_range(shade) : weight);
        else
            add_power_law(&sums, deep, profile == PROFILE_BROKEN, component, path, s, weight,
                          shade);
    }
    return sums;
}

// One profile's sums along each ray; if `deep`, those for a gradient too.
INLINE struct ray_sums sum_profile(enum profile profile, bool deep,
                                   const struct component *component, struct path path,
                                   struct nodes nodes)
{
    return nodes.spreads ? sum_nodes(profile, deep, true, component, path, nodes)
                         : sum_nodes(profile, deep, false, component, path, nodes);
}

// These two add to a component's moments. A stream's are still to be rescaled.
INLINE void add_stream_sums(bool deep, const struct component *stream, struct rays rays,
                            struct path path, struct nodes nodes, vec *moments)
{
    struct ray_sums sums = sum_profile(PROFILE_STREAM, deep, stream, path, nodes);
    moments[MOMENT_VALUE] += sums.value;
    if (deep)
        add_stream_moments(stream, rays.x, rays.y, rays.z, sums, moments);
}

INLINE void add_halo_sums(bool deep, const struct component *halo, struct rays rays,
                          struct path path, struct nodes nodes, vec *moments)
{
    struct ray_sums sums;
    if (halo->profile == PROFILE_HERNQUIST)
        sums = sum_profile(PROFILE_HERNQUIST, deep, halo, path, nodes);
    else if (halo->profile == PROFILE_GENERAL)
        sums = sum_profile(PROFILE_GENERAL, deep, halo, path, nodes);
    else
        sums = sum_profile(PROFILE_BROKEN, deep, halo, path, nodes);
    moments[MOMENT_VALUE] += halo->halo.share * sums.value;
    if (deep)
        add_halo_moments(halo, rays.z, sums, moments);
}

#endif
