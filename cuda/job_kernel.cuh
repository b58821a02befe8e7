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

enum { NODE_GROUP = 4 }; // nodes in one turn of the loop, and in one step of a Kahan sum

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
    bool deep; // for a gradient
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

// Only the loop over nodes is in `real`.
DEVICE void add_formula(struct loop loop, wide *moments, const struct component *component,
                        struct rays rays, const struct nodes *nodes)
{
    struct path path = loop.formula == FORMULA_DISK     ? disk_path(rays)
                       : loop.formula == FORMULA_STREAM ? stream_path(component, rays, 0)
                                                        : halo_path(component, rays);
    int headroom[LANE_RAYS] = {};
    if (loop.formula == FORMULA_STREAM) {
        wide powers;
        EACH_RAY (i) {
            SCALAR nearest = nearest_along(path.slope.of[i], path.offset.of[i], nodes);
            powers.of[i] = headroom[i] = stream_headroom(fma(nearest, nearest, path.miss2.of[i]));
        }
        path = stream_path(component, rays, powers);
    }
    real sums[MOMENT_COUNT] = {}, settled = -0.0;
    int j = 0;
#pragma unroll 1
    for (; !loop.deep && j + NODE_GROUP <= nodes->count; j += NODE_GROUP) {
        add_nodes(loop, sums, component, path, nodes, j, NODE_GROUP);
        settle(&settled, &sums[SUM_VALUE]);
    }
#pragma unroll 1
    for (; j < nodes->count; j++)
        add_nodes(loop, sums, component, path, nodes, j, 1);
    sums[SUM_VALUE] += settled;
    wide totals[MOMENT_COUNT];
#pragma unroll
    for (int m = 0; m < MOMENT_COUNT; m++)
        EACH_RAY (i)
            totals[m].of[i] = loop.formula == FORMULA_STREAM
                                  ? ldexp((double)sums[m].of[i], -headroom[i])
                                  : sums[m].of[i];
    add_moments(loop.formula, loop.deep, moments, component, rays, totals);
}

// All but a background's disk.
DEVICE void add_component(bool shaded, bool deep, wide *moments, const struct component *component,
                          struct rays rays, const struct nodes *nodes)
{
#define ADD_HALO(NAME, name, word)                                                                 \
    else if (component->formula == FORMULA_##NAME)                                                 \
        add_formula({FORMULA_##NAME, shaded, deep}, moments, component, rays, nodes);
    if (component->formula == FORMULA_STREAM)
        add_formula({FORMULA_STREAM, shaded, deep}, moments, component, rays, nodes);
    HALOS(ADD_HALO)
}

DEVICE void store_moments(int depth, const wide *moments, wide weights, double *totals)
{
#pragma unroll
    for (int m = 0; m < depth; m++)
        warp_store_total(&totals[m], weights, moments[m]);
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

// Block (x, y) takes the y-th few slices of job x.
template <int depth>
static __global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(depth))
    sum_slices(const struct job_launch launch)
{
    if ((int)blockIdx.x >= launch.job_count)
        return;
    struct job job = launch.jobs[blockIdx.x];
    __shared__ __align__(16) struct point radii[MAX_JOB_RADII];
    for (int j = (int)threadIdx.x; j < job.radius_count; j += BLOCK_THREADS)
        radii[j] = {(SCALAR)launch.radii[job.first_radius + j].place,
                    (SCALAR)launch.radii[job.first_radius + j].weight};
    real_init();
    __syncthreads();
    int slice = (int)(blockIdx.y * BLOCK_WARPS + threadIdx.x / WARP_LANES);
    if (slice * SLICE_RAYS >= job.ray_count)
        return;

    wide weights;
    struct rays rays = job_rays(&launch, &job, slice, &weights);
    struct nodes nodes = {radii, job.radius_count, nullptr, {}};
    int first_sum = ((int)blockIdx.x * launch.slices_per_job + slice) * launch.width;
    for (int k = 0; k < launch.width; k++) {
        const struct component *component = &launch.components[job.first_component + k];
        wide moments[MOMENT_COUNT] = {};
        add_component(false, depth > 1, moments, component, rays, &nodes);
        if (component->formula != FORMULA_STREAM && component->halo.has_disk)
            add_formula({FORMULA_DISK, false, false}, moments, component, rays, &nodes);
        store_moments(depth, moments, weights, launch.slice_sums + (size_t)(first_sum + k) * depth);
    }
}

// A thread for each of a job's sums adds up the slices, in order, by Kahan's method.
static __global__ void add_slices(const struct job_launch launch)
{
    int row = launch.width * launch.depth;
    int index = (int)(blockIdx.x * blockDim.x + threadIdx.x), job = index / row;
    if (job >= launch.job_count)
        return;
    int at = job * launch.slices_per_job * row + index % row;
    struct kahan total = {};
    for (int ray = 0; ray < launch.jobs[job].ray_count; ray += SLICE_RAYS, at += row)
        kahan_add(&total, launch.slice_sums[at]);
    launch.sums[index] = kahan_total(total);
}

template <int depth>
static cudaError_t launch_jobs(const struct job_launch *launch, cudaStream_t stream)
{
    dim3 blocks(launch->job_count > 0 ? launch->job_count : 1,
                blocks_for_warps(launch->slices_per_job));
    int sum_warps = (launch->job_count * launch->width * depth + WARP_LANES - 1) / WARP_LANES;
    sum_slices<depth><<<blocks, BLOCK_THREADS, 0, stream>>>(*launch);
    add_slices<<<blocks_for_warps(sum_warps), BLOCK_THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}

#endif
