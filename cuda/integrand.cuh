// The densities along a lane's rays: the one CUDA source, for both precisions, for integrals and
// for stars. Include a real_*.cuh first. integral/component.h explains the profiles and their
// units.
//
// What holds for a whole ray is worked out in double; only the loop over nodes is in `real`.
#ifndef STARSIFT_CUDA_INTEGRAND_CUH
#define STARSIFT_CUDA_INTEGRAND_CUH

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

// For the power laws, which take logarithms.
DEVICE real power_law(enum profile profile, const struct component *halo, real gap2, real shade)
{
    real r0 = (real)halo->halo.r0;
    bool beyond_break = profile == PROFILE_BROKEN && !(gap2 < r0 * fabs(r0));
    real log_gap2 = log2(gap2);
    real log = shade + (beyond_break ? real_product(-halo->halo.outer / 2, log_gap2)
                                     : real_product(-halo->halo.inner / 2, log_gap2));
    if (profile == PROFILE_GENERAL)
        log += real_product(-halo->halo.outer, log2(real_sqrt(gap2) + r0));
    return log < 1024 ? exp2_shifted(log + EXPONENT_SHIFT) : log * (real)INFINITY;
}

// A density times 2^shade; for Hernquist's profile, the reciprocal of that. Unshaded, `shade` is
// -0, whose addition costs nothing.
DEVICE real density(enum profile profile, const struct component *component, struct path path,
                    real s, bool shaded, real shade)
{
    real along = path_along(path, s);
    if (profile == PROFILE_STREAM)
        return exp2_shifted(fma(-along, along, path.level + shade));
    real gap2 = fma(along, along, path.miss2);
    if (profile == PROFILE_DISK)
        return exp2_shifted(fma(-path.climb, s, EXPONENT_SHIFT) - real_sqrt(gap2));
    if (profile != PROFILE_HERNQUIST)
        return power_law(profile, component, gap2, shade);
    real gap = real_sqrt(gap2), beyond = gap + (real)component->halo.r0;
    real sparseness = (gap * beyond) * (beyond * beyond);
    return shaded ? sparseness * exp2_shifted(EXPONENT_SHIFT - shade) : sparseness;
}

// `count` is a constant.
DEVICE void add_nodes(enum profile profile, bool shaded, const struct component *component,
                      const struct path *paths, const struct nodes *nodes, int first, int count,
                      struct running_sum *running)
{
#pragma unroll
    for (int j = 0; j < count; j++) {
        struct node node = nodes->points[first + j];
        real values[LANE_RAYS];
        EACH_RAY (i) {
            real shade = shaded ? -nodes->sharpness[i] * nodes->spreads[first + j] : (real)-0.0;
            values[i] = density(profile, component, paths[i], node.place, shaded, shade);
        }
        if (profile == PROFILE_HERNQUIST)
            real_invert(values);
        EACH_RAY (i)
            running_add(&running[i], node.weight, values[i]);
    }
    EACH_RAY (i)
        running_settle(&running[i]);
}

// Adds `share` times one profile's weighted sum along each ray.
DEVICE void add_profile(enum profile profile, bool shaded, const struct component *component,
                        double share, const struct vector *rays, const struct nodes *nodes,
                        double *sums)
{
    struct path paths[LANE_RAYS];
    struct running_sum running[LANE_RAYS] = {};
    EACH_RAY (i)
        paths[i] = path_of(profile, component, rays[i], nodes);
    int j = 0;
#pragma unroll 1
    for (; j + NODE_GROUP <= nodes->count; j += NODE_GROUP)
        add_nodes(profile, shaded, component, paths, nodes, j, NODE_GROUP, running);
#pragma unroll 1
    for (; j < nodes->count; j++)
        add_nodes(profile, shaded, component, paths, nodes, j, 1, running);
    EACH_RAY (i)
        sums[i] = fma(share, ldexp(running_total(running[i]), -paths[i].headroom), sums[i]);
}

// The same for a stream, or for a background's halo.
DEVICE void add_component(bool shaded, const struct component *component, const struct vector *rays,
                          const struct nodes *nodes, double *sums)
{
    if (component->profile == PROFILE_STREAM)
        add_profile(PROFILE_STREAM, shaded, component, 1, rays, nodes, sums);
    else if (component->profile == PROFILE_HERNQUIST)
        add_profile(PROFILE_HERNQUIST, shaded, component, component->halo.share, rays, nodes, sums);
    else if (component->profile == PROFILE_GENERAL)
        add_profile(PROFILE_GENERAL, shaded, component, component->halo.share, rays, nodes, sums);
    else
        add_profile(PROFILE_BROKEN, shaded, component, component->halo.share, rays, nodes, sums);
}

#endif
