// Stands in for driver.c in a build without CUDA.
#include "gpu/driver.h"

static bool take_census(struct census *census, struct starsift_error *error)
{
    (void)census;
    return fail(error, STARSIFT_GPU_FAILED, "no usable GPU: this program was built without CUDA");
}

const struct driver cuda_driver = {.census = take_census};
