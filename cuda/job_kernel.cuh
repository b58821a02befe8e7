// Sums the jobs of an integral. Threads lie over the mu-nu plane within one job, such as one r step
// of the grid, and loop over its nodes. docs/gpu.md has the layouts that this one was measured
// against.
#ifndef STARSIFT_CUDA_JOB_KERNEL_CUH
#define STARSIFT_CUDA_JOB_KERNEL_CUH

#include "base/kahan.h"
#include "cuda/integrand.cuh"

// Returns the ray's weight. Past the job's end, its first ray stands in with no weight.
DEVICE double job_ray(const struct job_launch *launch, const struct job *job, int index,
                      struct vector *ray)
{
    bool inside = index < job->ray_count;
    unsigned number = job->first_ray + (inside ? index : 0);
    struct angle_point mu = launch->angles[job->first_mu + number / job->nu_count];
    struct angle_point nu = launch->angles[job->first_nu + number % job->nu_count];
    struct vector on_sphere = {mu.cos * nu.cos, mu.sin * nu.cos, nu.sin};
    struct vector a = launch->frame.mu_0, b = launch->frame.mu_90, c = launch->frame.pole;
    struct vector u = {dot(on_sphere, {a.x, b.x, c.x}), dot(on_sphere, {a.y, b.y, c.y}),
                       dot(on_sphere, {a.z, b.z, c.z})};
    // The length is 1 to eleven digits, so one step of Newton's method normalises it.
    double shrink = fma(dot(u, u), -0.5, 1.5);
    *ray = {u.x * shrink, u.y * shrink, u.z * shrink};
    return inside ? mu.weight * nu.weight : 0;
}

// Block (x, y) takes the y-th few slices of job x.
template <int depth>
static __global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(depth))
    sum_slices(const struct job_launch launch)
{
    if ((int)blockIdx.x >= launch.job_count)
        return;
    struct job job = launch.jobs[blockIdx.x];
    __shared__ __align__(16) struct node radii[MAX_JOB_RADII];
    for (int j = (int)threadIdx.x; j < job.radius_count; j += BLOCK_THREADS)
        radii[j] = ((const struct node *)launch.radii)[job.first_radius + j];
    real_init();
    __syncthreads();
    int slice = (int)(blockIdx.y * BLOCK_WARPS + threadIdx.x / WARP_LANES);
    if (slice * SLICE_RAYS >= job.ray_count)
        return;

    struct vector rays[LANE_RAYS];
    double weights[LANE_RAYS];
    EACH_RAY (i)
        weights[i] = job_ray(&launch, &job, slice * SLICE_RAYS + lane_slot(i), &rays[i]);
    struct nodes nodes = {radii, job.radius_count, nullptr, {}};
    int first_sum = ((int)blockIdx.x * launch.slices_per_job + slice) * launch.width;
    for (int k = 0; k < launch.width; k++) {
        const struct component *component = &launch.components[job.first_component + k];
        double moments[LANE_RAYS][MOMENT_COUNT] = {};
        add_component(false, depth > 1, component, rays, &nodes, moments);
        if (component->profile != PROFILE_STREAM && component->halo.has_disk)
            add_profile({PROFILE_DISK, false, false}, component, rays, &nodes, moments);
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
