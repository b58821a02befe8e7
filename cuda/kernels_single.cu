#include "cuda/real_single.cuh"

#include "cuda/job_kernel.cuh"

cudaError_t launch_jobs_single(const struct job_launch *launch, cudaStream_t stream)
{
    return launch_jobs<1>(launch, stream);
}
