// The densities along a lane's rays: the one CUDA source, for both precisions, for integrals and
// for stars. Include a real_*.cuh first. model/component.h explains the profiles and their
// units.
//
// What holds for a whole ray is worked out in double; only the loop over nodes is in `real`.
#ifndef STARSIFT_CUDA_INTEGRAND_CUH
#define STARSIFT_CUDA_INTEGRAND_CUH

typedef double number;
#define INLINE DEVICE
#include "model/moment_formulas.h"

enum { NODE_GROUP = 4 }; // nodes in one turn of the loop, and in one step of a Kahan sum

// Aligned, so that one instruction loads it.
struct __align__(2 * sizeof(real)) node
{
    real place, weight;
};

// The nodes to sum over. With spreads, each ray's weights are shaded by 2^(-sharpness * spread).
struct nodes {
    const struct node *points;
    int count;
    const real *spreads;
    real sharpness[LANE_RAYS];
};

// How a ray passes a core: at distance s the square of the gap is (slope * s + offset)^2 + miss2.
struct path {
    real slope, offset, miss2;
    real level;   // a stream's shifted log2 where the ray comes closest
    real climb;   // the disk's height, for each unit of s
    int headroom; // a stream is summed 2^headroom times too large
};

DEVICE double dot(struct vector a, struct vector b)
{
    return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}

// For a ray that advances by `towards` in the core's direction and by the root of `aside2` across.
DEVICE struct path path_past(double towards, double aside2, double distance, double *miss2)
{
    aside2 += 1e-200; // so a ray parallel to the core needs no special case
    double slope2 = fma(towards, towards, aside2), per_slope = rsqrt(slope2);
    double reach = distance * per_slope;
    *miss2 = aside2 * reach * reach;
    return {(real)(slope2 * per_slope), (real)(-towards * reach), (real)*miss2, 0, 0, 0};
}

DEVICE real path_along(struct path path, real s)
{
    return fma(path.slope, s, path.offset);
}

// How near the nodes come to the path's closest point, to within a few units.
DEVICE real nearest_along(struct path path, const struct nodes *nodes)
{
    const real dense_step = 5;
    real first = path_along(path, nodes->points[0].place);
    real last = path_along(path, nodes->points[nodes->count - 1].place);
    real nearest = fmin(fabs(first), fabs(last));
    if (first * last > 0)
        return nearest;
    if (fabs(last - first) < dense_step * (real)nodes->count)
        return 0;
#pragma unroll 1
    for (int j = 0; j < nodes->count; j++)
        nearest = fmin(nearest, fabs(path_along(path, nodes->points[j].place)));
    return nearest;
}

DEVICE struct path stream_path(const struct component *stream, struct vector ray,
                               const struct nodes *nodes)
{
    double aside = dot(ray, stream->stream.across), miss2 = 0;
    struct path path =
        path_past(dot(ray, stream->stream.towards), aside * aside, stream->distance, &miss2);
    real nearest = nearest_along(path, nodes);
    path.headroom = stream_headroom(fma(nearest, nearest, path.miss2));
    path.level = (real)((EXPONENT_SHIFT + (double)path.headroom) - miss2);
    return path;
}

DEVICE struct path path_of(enum profile profile, const struct component *component,
                           struct vector ray, const struct nodes *nodes)
{
    if (profile == PROFILE_STREAM)
        return stream_path(component, ray, nodes);
    double miss2 = 0;
    if (profile == PROFILE_DISK) {
        double y = ray.y * DISK_RADIAL_SCALE;
        struct path path =
            path_past(ray.x * DISK_RADIAL_SCALE, y * y, SUN_DISTANCE * DISK_RADIAL_SCALE, &miss2);
        path.climb = (real)(fabs(ray.z) * DISK_VERTICAL_SCALE);
        return path;
    }
    double y = ray.y * component->halo.scale, z = ray.z * component->halo.vertical_scale;
    return path_past(ray.x * component->halo.scale, fma(y, y, z * z), component->distance, &miss2);
}

// A density at one node, and its factors for struct ray_sums. Unless a gradient is wanted, the
// compiler drops those.
struct sample {
    real density;
    real first, second, inner, outer;
};

DEVICE struct sample halo_sample(real density, real s, real gap, real beyond, real inner,
                                 real outer)
{
    real per_both = 1 / (gap * beyond), per_gap = per_both * beyond, per_beyond = per_both * gap;
    return {density, fma(inner, per_gap, outer * per_beyond) * per_gap * (s * s), per_beyond, 0, 0};
}

// The broken law is the general one with r0 = 0, and one power or the other switched off.
DEVICE struct sample power_law_sample(bool broken, const struct component *halo, real s, real gap2,
                                      real shade)
{
    real r0 = (real)halo->halo.r0, gap = real_sqrt(gap2), beyond = broken ? gap : gap + r0;
    bool inside = !broken || gap2 < r0 * fabs(r0), outside = !broken || !inside;
    real log_gap = log2(gap2) / 2, log_beyond = broken ? log_gap : log2(beyond);
    real inner_log = inside ? log_gap : 0, outer_log = outside ? log_beyond : 0;
    real log = shade - real_product(halo->halo.inner, inner_log) -
               real_product(halo->halo.outer, outer_log);
    real density = log < 1024 ? exp2_shifted(log + EXPONENT_SHIFT) : log * (real)INFINITY;
    struct sample sample = halo_sample(density, s, gap, beyond, inside ? (real)halo->halo.inner : 0,
                                       outside ? (real)halo->halo.outer : 0);
    sample.inner = inner_log;
    sample.outer = outer_log;
    return sample;
}

// The density is times 2^shade; for Hernquist's profile, it is the reciprocal of that. Unshaded,
// `shade` is -0, whose addition costs nothing.
DEVICE struct sample sample_at(enum profile profile, const struct component *component,
                               struct path path, real s, bool shaded, real shade)
{
    real along = path_along(path, s);
    if (profile == PROFILE_STREAM)
        return {exp2_shifted(fma(-along, along, path.level + shade)), s, s * s, 0, 0};
    real gap2 = fma(along, along, path.miss2);
    if (profile == PROFILE_DISK)
        return {exp2_shifted(fma(-path.climb, s, EXPONENT_SHIFT) - real_sqrt(gap2)), 0, 0, 0, 0};
    if (profile != PROFILE_HERNQUIST)
        return power_law_sample(profile == PROFILE_BROKEN, component, s, gap2, shade);
    real gap = real_sqrt(gap2), beyond = gap + (real)component->halo.r0;
    real sparseness = (gap * beyond) * (beyond * beyond);
    if (shaded)
        sparseness *= exp2_shifted(EXPONENT_SHIFT - shade);
    return halo_sample(sparseness, s, gap, beyond, 1, 3);
}

// What a loop over nodes is compiled for: all three are constants.
struct loop {
    enum profile profile;
    bool shaded;
    bool deep; // for a gradient
};

// A ray's sums so far. Those but the value's stay zero unless the loop is deep.
struct tally {
    struct running_sum value;
    struct ray_sums sums;
};

DEVICE void tally_add(struct loop loop, struct tally *tally, real weight, struct sample sample)
{
    running_add(&tally->value, weight, sample.density);
    if (!loop.deep)
        return;
    double term = weight * sample.density;
    tally->sums.first = fma(term, (double)sample.first, tally->sums.first);
    tally->sums.second = fma(term, (double)sample.second, tally->sums.second);
    if (loop.profile == PROFILE_GENERAL || loop.profile == PROFILE_BROKEN) {
        tally->sums.inner = fma(term, (double)sample.inner, tally->sums.inner);
        tally->sums.outer = fma(term, (double)sample.outer, tally->sums.outer);
    }
}

// `count` is a constant.
DEVICE void add_nodes(struct loop loop, const struct component *component, const struct path *paths,
                      const struct nodes *nodes, int first, int count, struct tally *tallies)
{
#pragma unroll
    for (int j = 0; j < count; j++) {
        struct node node = nodes->points[first + j];
        struct sample samples[LANE_RAYS];
        real densities[LANE_RAYS];
        EACH_RAY (i) {
            real shade =
                loop.shaded ? -nodes->sharpness[i] * nodes->spreads[first + j] : (real)-0.0;
            samples[i] =
                sample_at(loop.profile, component, paths[i], node.place, loop.shaded, shade);
            densities[i] = samples[i].density;
        }
        if (loop.profile == PROFILE_HERNQUIST)
            real_invert(densities);
        EACH_RAY (i) {
            samples[i].density = densities[i];
            tally_add(loop, &tallies[i], node.weight, samples[i]);
        }
    }
    EACH_RAY (i)
        running_settle(&tallies[i].value);
}

DEVICE void add_ray_moments(struct loop loop, const struct component *component, struct vector ray,
                            int headroom, struct tally tally, double *moments)
{
    struct ray_sums sums = tally.sums;
    sums.value = ldexp(running_total(tally.value), -headroom);
    if (loop.profile == PROFILE_DISK) {
        add_disk_moments(component, sums.value, moments);
    } else if (loop.profile == PROFILE_STREAM) {
        sums.first = ldexp(sums.first, -headroom);
        sums.second = ldexp(sums.second, -headroom);
        moments[MOMENT_VALUE] += sums.value;
        if (loop.deep)
            add_stream_moments(component, ray.x, ray.y, ray.z, sums, moments);
    } else {
        moments[MOMENT_VALUE] += component->halo.share * sums.value;
        if (loop.deep)
            add_halo_moments(component, ray.z, sums, moments);
    }
}

// Adds one profile's sums along each ray to that ray's moments.
DEVICE void add_profile(struct loop loop, const struct component *component,
                        const struct vector *rays, const struct nodes *nodes,
                        double (*moments)[MOMENT_COUNT])
{
    struct path paths[LANE_RAYS];
    struct tally tallies[LANE_RAYS] = {};
    EACH_RAY (i)
        paths[i] = path_of(loop.profile, component, rays[i], nodes);
    int j = 0;
#pragma unroll 1
    for (; !loop.deep && j + NODE_GROUP <= nodes->count; j += NODE_GROUP)
        add_nodes(loop, component, paths, nodes, j, NODE_GROUP, tallies);
#pragma unroll 1
    for (; j < nodes->count; j++)
        add_nodes(loop, component, paths, nodes, j, 1, tallies);
    EACH_RAY (i)
        add_ray_moments(loop, component, rays[i], paths[i].headroom, tallies[i], moments[i]);
}

// The same for a stream, or for a background's halo.
DEVICE void add_component(bool shaded, bool deep, const struct component *component,
                          const struct vector *rays, const struct nodes *nodes,
                          double (*moments)[MOMENT_COUNT])
{
    if (component->profile == PROFILE_STREAM)
        add_profile({PROFILE_STREAM, shaded, deep}, component, rays, nodes, moments);
    else if (component->profile == PROFILE_HERNQUIST)
        add_profile({PROFILE_HERNQUIST, shaded, deep}, component, rays, nodes, moments);
    else if (component->profile == PROFILE_GENERAL)
        add_profile({PROFILE_GENERAL, shaded, deep}, component, rays, nodes, moments);
    else
        add_profile({PROFILE_BROKEN, shaded, deep}, component, rays, nodes, moments);
}

// Stores the warp's total of each moment, weighted ray by ray.
DEVICE void store_moments(int depth, const double (*moments)[MOMENT_COUNT], const double *weights,
                          double *totals)
{
#pragma unroll
    for (int m = 0; m < depth; m++) {
        double total = 0;
        EACH_RAY (i)
            total = fma(weights[i], moments[i][m], total);
        warp_store_total(&totals[m], total);
    }
}

#endif
