#include "cuda/real_double.cuh"

#include "cuda/job_kernel.cuh"
#include "cuda/star_kernel.cuh"

cudaError_t launch_jobs_double(const struct job_launch *launch, cudaStream_t stream)
{
    return launch_jobs(launch, stream);
}

cudaError_t launch_stars(const struct star_launch *launch, cudaStream_t stream)
{
    sum_star_blocks<<<blocks_for_warps(launch->unit_count), BLOCK_THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}
