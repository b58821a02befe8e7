#include "cuda/real_double.cuh"

#include "cuda/job_kernel.cuh"
#include "cuda/star_kernel.cuh"

cudaError_t launch_jobs_double(const struct job_launch *launch, cudaStream_t stream)
{
    return launch->depth > 1 ? launch_jobs<MOMENT_COUNT>(launch, stream)
                             : launch_jobs<1>(launch, stream);
}

cudaError_t launch_stars(const struct star_launch *launch, cudaStream_t stream)
{
    unsigned blocks = blocks_for_warps(launch->unit_count);
    if (launch->depth > 1)
        sum_star_blocks<MOMENT_COUNT><<<blocks, BLOCK_THREADS, 0, stream>>>(*launch);
    else
        sum_star_blocks<1><<<blocks, BLOCK_THREADS, 0, stream>>>(*launch);
    return cudaGetLastError();
}
