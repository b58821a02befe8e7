// Sums the formulas along a thread's rays, and over the jobs of an integral. Threads lie over the
// mu-nu plane within one job, such as one r step of the grid, and loop over its nodes. docs/gpu.md
// has the layouts that this one was measured against.
#ifndef STARSIFT_CUDA_JOB_KERNEL_CUH
#define STARSIFT_CUDA_JOB_KERNEL_CUH

#include "base/kahan.h"

// clang-format off
DEVICE real real_sqrt(real x) { FOR_RAYS(real, square_root(x.of[i])); }
DEVICE real real_exp2_biased(real x) { FOR_RAYS(real, exp2_biased(x.of[i])); }
// clang-format on

DEVICE real real_exp2(real x)
{
    return real_if_below(x, 1024, real_exp2_biased(x + EXPONENT_BIAS), x * INFINITY);
}

#include "model/formulas.h"

enum { STAGED_NODES = 128 }; // that a warp holds in shared memory

// Aligned, so that one instruction loads it.
struct __align__(2 * sizeof(SCALAR)) point
{
    SCALAR place, weight;
};

// The nodes to sum over. With spreads, each ray's weights are shaded by 2^(-sharpness * spread).
struct nodes {
    const struct point *points;
    int count;
    const SCALAR *spreads;
    real sharpness;
};

// How near the nodes come to a path's closest point, to within a few units.
DEVICE SCALAR nearest_along(SCALAR slope, SCALAR offset, const struct nodes *nodes)
{
    const SCALAR dense_step = 5;
    SCALAR first = fma(slope, nodes->points[0].place, offset);
    SCALAR last = fma(slope, nodes->points[nodes->count - 1].place, offset);
    SCALAR nearest = fmin(fabs(first), fabs(last));
    if (first * last > 0)
        return nearest;
    if (fabs(last - first) < dense_step * (SCALAR)nodes->count)
        return 0;
#pragma unroll 1
    for (int j = 0; j < nodes->count; j++)
        nearest = fmin(nearest, fabs(fma(slope, nodes->points[j].place, offset)));
    return nearest;
}

// What a loop over nodes is compiled for: all three are constants.
struct loop {
    int formula;
    bool shaded;
    int group; // nodes in one turn
};

// `count` is a constant.
DEVICE void add_nodes(struct loop loop, real *sums, const struct component *component,
                      struct path path, const struct nodes *nodes, int first, int count)
{
#pragma unroll
    for (int j = first; j < first + count; j++) {
        struct point point = nodes->points[j];
        real shade = loop.shaded ? -nodes->sharpness * nodes->spreads[j] : real(-0.0);
        real weight = point.weight;
        real shaded = loop.shaded ? weight * real_exp2_biased(shade + EXPONENT_BIAS) : weight;
        add_node(loop.formula, sums, component, path, {point.place, weight, shade, shaded});
    }
}

// Only this loop is in `real`.
DEVICE void sum_nodes(struct loop loop, real *sums, const struct component *component,
                      struct path path, const struct nodes *nodes)
{
    real settled = -0.0;
    int j = 0;
#pragma unroll 1
    for (; loop.group > 1 && j + loop.group <= nodes->count; j += loop.group) {
        add_nodes(loop, sums, component, path, nodes, j, loop.group);
        settle(&settled, &sums[SUM_VALUE]);
    }
#pragma unroll 1
    for (; j < nodes->count; j++)
        add_nodes(loop, sums, component, path, nodes, j, 1);
    sums[SUM_VALUE] += settled;
}

// The run of nodes that lie between the two distances of any lane.
DEVICE struct nodes nodes_between(float near, float far, struct nodes nodes)
{
    const float margin = 1e-5F; // relative, for rounding
    near = -warp_greatest(-near) * (1 - margin);
    far = warp_greatest(far) * (1 + margin);
    int first = 0, count = 0;
#pragma unroll
    for (int start = 0; start < STAGED_NODES; start += WARP_LANES) {
        int j = start + lane_slot(0);
        float s = j < nodes.count ? (float)nodes.points[j].place : NAN;
        unsigned inside = __ballot_sync(~0U, s >= near && s <= far);
        first = count == 0 ? start + __ffs((int)inside) - 1 : first;
        count += __popc((int)inside);
    }
    return {nodes.points + (count > 0 ? first : 0), count, nullptr, {}};
}

// Those at which a stream is above 2^-bits on any of the warp's rays.
DEVICE struct nodes nodes_of_stream(struct path path, float bits, struct nodes nodes)
{
    float near = INFINITY, far = 0;
    EACH_RAY (i) {
        float reach = square_root(bits - (float)path.miss2.of[i]); // NaN if it never is
        float offset = (float)path.offset.of[i], per_slope = reciprocal((float)path.slope.of[i]);
        near = fminf(near, (-reach - offset) * per_slope);
        far = fmaxf(far, (reach - offset) * per_slope);
    }
    return nodes_between(near, far, nodes);
}

// The same for the disk, which is below 2^-((climb + slope) s + offset).
DEVICE struct nodes nodes_of_disk(struct path path, float bits, struct nodes nodes)
{
    float far = 0;
    EACH_RAY (i)
        far = fmaxf(far, (bits - (float)path.offset.of[i]) *
                             reciprocal((float)(path.climb.of[i] + path.slope.of[i])));
    return nodes_between(-1, far, nodes);
}

// No less than log2 of the size of x, and no more than 1 too much.
DEVICE int bits_of(double x)
{
    return (__double2hiint(x) >> 20 & 0x7ff) - 1022;
}

DEVICE void add_formula(int formula, bool deep, wide *moments, const struct component *component,
                        struct rays rays, struct nodes nodes, float bits)
{
    struct path path = formula == FORMULA_DISK     ? disk_path(rays)
                       : formula == FORMULA_STREAM ? stream_path(component, rays, 0)
                                                   : halo_path(component, rays);
    int headroom[LANE_RAYS] = {};
    if (formula == FORMULA_STREAM && !deep && bits > 0)
        nodes = nodes_of_stream(path, bits, nodes);
    if (formula == FORMULA_DISK && bits > 0)
        nodes = nodes_of_disk(path, bits, nodes);
    if (nodes.count == 0)
        return;
    if (formula == FORMULA_STREAM) {
        wide powers;
        EACH_RAY (i) {
            SCALAR nearest = nearest_along(path.slope.of[i], path.offset.of[i], &nodes);
            powers.of[i] = headroom[i] = stream_headroom(fma(nearest, nearest, path.miss2.of[i]));
        }
        path = stream_path(component, rays, powers);
    }
    real sums[MOMENT_COUNT] = {};
    sum_nodes({formula, false, deep ? 1 : NODE_GROUP}, sums, component, path, &nodes);
    wide totals[MOMENT_COUNT];
#pragma unroll
    for (int m = 0; m < MOMENT_COUNT; m++)
        EACH_RAY (i)
            totals[m].of[i] = formula == FORMULA_STREAM ? ldexp((double)sums[m].of[i], -headroom[i])
                                                        : sums[m].of[i];
    add_moments(formula, deep, moments, component, rays, totals);
}

// `weight` is that of all the nodes.
DEVICE void add_component(bool deep, wide *moments, const struct component *component,
                          struct rays rays, struct nodes nodes, float weight, float negligible_bits)
{
    if (component->formula == FORMULA_STREAM) {
        add_formula(FORMULA_STREAM, deep, moments, component, rays, nodes, negligible_bits);
        return;
    }
#define ADD_HALO(NAME, name, word)                                                                 \
    if (component->formula == FORMULA_##NAME)                                                      \
        add_formula(FORMULA_##NAME, deep, moments, component, rays, nodes, 0);
    HALOS(ADD_HALO)
    if (!component->halo.has_disk)
        return;
    float bits = 0;
    if (!deep && negligible_bits > 0) {
        int least_halo = bits_of(INFINITY);
        EACH_RAY (i)
            least_halo = min(least_halo, bits_of(moments[MOMENT_VALUE].of[i]) - 1);
        bits = negligible_bits + (float)(bits_of(component->halo.disk_share * weight) - least_halo);
        bits = fmaxf(bits, 1);
    }
    add_formula(FORMULA_DISK, false, moments, component, rays, nodes, bits);
}

// Past the job's end, its first ray stands in with no weight.
DEVICE struct rays job_rays(const struct job_launch *launch, const struct job *job, int slice,
                            wide *weights)
{
    struct rays on_sphere;
    EACH_RAY (i) {
        int index = slice * SLICE_RAYS + lane_slot(i);
        unsigned number = job->first_ray + (index < job->ray_count ? index : 0);
        struct angle_point mu = launch->angles[job->first_mu + number / job->nu_count];
        struct angle_point nu = launch->angles[job->first_nu + number % job->nu_count];
        on_sphere.x.of[i] = mu.cos * nu.cos;
        on_sphere.y.of[i] = mu.sin * nu.cos;
        on_sphere.z.of[i] = nu.sin;
        weights->of[i] = index < job->ray_count ? mu.weight * nu.weight : 0;
    }
    return rays_in_frame(on_sphere, launch->frame.mu_0, launch->frame.mu_90, launch->frame.pole);
}

// Block (x, y) takes slice y of the x-th few jobs.
DEVICE void sum_slice(bool deep, const struct job_launch *launch)
{
    __shared__ __align__(16) struct point staged[BLOCK_WARPS][STAGED_NODES];
    real_init();
    int index = (int)blockIdx.x * BLOCK_WARPS + warp_in_block(), slice = (int)blockIdx.y;
    if (index >= launch->job_count || slice * SLICE_RAYS >= launch->jobs[index].ray_count)
        return;
    const struct job *job = &launch->jobs[index];
    wide weights;
    struct rays rays = job_rays(launch, job, slice, &weights);
    int depth = deep ? MOMENT_COUNT : 1;
    double *sums = launch->slice_sums +
                   (size_t)(index * launch->slices_per_job + slice) * launch->width * depth;
    struct point *points = staged[warp_in_block()];
#pragma unroll 1
    for (int first = 0; first < job->radius_count; first += STAGED_NODES) {
        struct nodes nodes = {points, min(job->radius_count - first, STAGED_NODES), nullptr, {}};
        const struct weighted_point *radii = launch->radii + job->first_radius + first;
        float weight = 0;
        __syncwarp();
        for (int j = lane_slot(0); j < nodes.count; j += WARP_LANES) {
            points[j] = {(SCALAR)radii[j].place, (SCALAR)radii[j].weight};
            weight += fabsf((float)points[j].weight);
        }
        weight = __shfl_sync(~0U, warp_total(weight), 0);
        __syncwarp();
#pragma unroll 1
        for (int k = 0; k < launch->width; k++) {
            wide moments[MOMENT_COUNT] = {};
            add_component(deep, moments, &launch->components[job->first_component + k], rays, nodes,
                          weight, launch->negligible_bits[k]);
#pragma unroll
            for (int m = 0; m < depth; m++)
                warp_store_total(&sums[k * depth + m], weights, moments[m], first > 0);
        }
    }
}

KERNEL RESIDENT(4) sum_slices(const struct job_launch launch)
{
    sum_slice(false, &launch);
}

#endif
