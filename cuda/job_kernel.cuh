// Sums the jobs of an integral. Threads lie over the mu-nu plane within one job, such as one r step
// of the grid, and loop over its nodes. docs/gpu.md has the layouts that this one was measured
// against.
#ifndef STARSIFT_CUDA_JOB_KERNEL_CUH
#define STARSIFT_CUDA_JOB_KERNEL_CUH

#include "cuda/integrand.cuh"
#include "integral/kahan.h"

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
static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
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
        double sums[LANE_RAYS] = {}, total = 0;
        add_component(false, component, rays, &nodes, sums);
        if (component->profile != PROFILE_STREAM && component->halo.disk_share != 0)
            add_profile(PROFILE_DISK, false, component, component->halo.disk_share, rays, &nodes,
                        sums);
        EACH_RAY (i)
            total = fma(weights[i], sums[i], total);
        warp_store_total(&launch.slice_sums[first_sum + k], total);
    }
}

// A thread for each job and component adds up the slices, in order, by Kahan's method.
static __global__ void add_slices(const struct job_launch launch)
{
    int index = (int)(blockIdx.x * blockDim.x + threadIdx.x), job = index / launch.width;
    if (job >= launch.job_count)
        return;
    int at = job * launch.slices_per_job * launch.width + index % launch.width;
    struct kahan total = {};
    for (int ray = 0; ray < launch.jobs[job].ray_count; ray += SLICE_RAYS, at += launch.width)
        kahan_add(&total, launch.slice_sums[at]);
    launch.sums[index] = kahan_total(total);
}

static cudaError_t launch_jobs(const struct job_launch *launch, cudaStream_t stream)
{
    dim3 blocks(max(launch->job_count, 1), blocks_for_warps(launch->slices_per_job));
    int sum_warps = (launch->job_count * launch->width + WARP_LANES - 1) / WARP_LANES;
    sum_slices<<<blocks, BLOCK_THREADS, 0, stream>>>(*launch);
    add_slices<<<blocks_for_warps(sum_warps), BLOCK_THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}

#endif
