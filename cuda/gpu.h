// The CUDA backend. In a build without CUDA, absent.c stands in for it.
#ifndef STARSIFT_CUDA_GPU_H
#define STARSIFT_CUDA_GPU_H

#include "backend/backend.h"

struct gpu {
    struct backend backend;
    char name[256];
    double longest_launch_seconds;
};

// Whether there is a driver and at least one GPU.
bool gpu_is_present(void);

// `precision` is for integrals; stars are always summed in double. Launches are kept under
// `launch_limit` seconds.
struct gpu *gpu_create(int device, enum precision precision, double launch_limit,
                       struct starsift_error *error);

#endif
