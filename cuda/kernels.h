// The kernels, as the host side sees them. All pointers here are to device memory.
#ifndef STARSIFT_CUDA_KERNELS_H
#define STARSIFT_CUDA_KERNELS_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "backend/backend.h"

// A warp sums one slice of a job's rays, or one block of stars.
enum { SLICE_RAYS = BLOCK_STARS };

struct job_launch {
    struct stripe_frame frame;
    const struct component *components;
    const struct angle_point *angles;
    const struct weighted_point *radii;
    const struct job *jobs;
    int job_count, width, depth;
    int slices_per_job; // enough for the job with the most rays
    double *slice_sums; // scratch: a row for each slice
    double *sums;
};

// These queue their work on the stream. Given none, they only load the kernels and try them. Only
// double goes deeper than 1.
cudaError_t launch_jobs_double(const struct job_launch *launch, cudaStream_t stream);
cudaError_t launch_jobs_single(const struct job_launch *launch, cudaStream_t stream);
cudaError_t launch_stars(const struct star_batch *launch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
