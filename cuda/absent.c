#include "cuda/gpu.h"

bool gpu_is_present(void)
{
    return false;
}

struct gpu *gpu_create(const struct gpu_list *list, enum precision precision, double launch_limit,
                       struct starsift_error *error)
{
    (void)list, (void)precision, (void)launch_limit;
    error_set(error, STARSIFT_GPU_FAILED, "no usable GPU: this program was built without CUDA");
    return NULL;
}
