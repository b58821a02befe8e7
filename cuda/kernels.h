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
    const void *radii; // struct weighted_point, or pairs of floats in single precision
    const struct job *jobs;
    int job_count, width, depth;
    int slices_per_job; // enough for the job with the most rays
    double *slice_sums; // scratch: a row for each slice
    double *sums;
};

// As struct star_batch.
struct star_launch {
    const struct sight_rules *rules;
    const struct star_block *blocks;
    const struct aux_block *aux;
    const struct component *components;
    const struct mixture *mixtures;
    size_t star_count, block_count;
    size_t first_unit;
    int unit_count, width, depth;
    int row_length;
    double *sums;
};

// These queue their work on the stream. Given none, they only load the kernels and try them. Only
// double goes deeper than 1.
cudaError_t launch_jobs_double(const struct job_launch *launch, cudaStream_t stream);
cudaError_t launch_jobs_single(const struct job_launch *launch, cudaStream_t stream);
cudaError_t launch_stars(const struct star_launch *launch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
