// The backend for GPUs, through CUDA or OpenCL.
#ifndef STARSIFT_GPU_GPU_H
#define STARSIFT_GPU_GPU_H

#include "backend/backend.h"
#include "base/pacer.h"

enum gpu_api { GPU_CUDA, GPU_OPENCL };

enum { MAX_LISTED_GPUS = 16 };

// The first number counts even if `count` is zero, so a zeroed list means GPU 0.
struct gpu_list {
    bool is_all;
    int count, numbers[MAX_LISTED_GPUS];
};

// Climbs that are to make many steps on a lattice without the host. Only fit/leap_kernel.h knows
// what the plan and the records hold. Lengths are in doubles.
struct climb_batch {
    const struct lattice *lattice;
    const struct component *components; // of a set like theirs, for its cost
    int width;
    const void *plan;
    size_t plan_size;
    double *records; // replaced by what becomes of them
    size_t count, record_length, scratch_length;
};

enum { LEAP_STEPS = 62 }; // that each makes, unless it finishes

// One or more cards, which share each batch. If one has no doubles, the backend sums only lattices,
// and its other functions for sums are NULL, as is `climb`. That also becomes NULL as it fails, if
// a driver rejects its kernel.
struct gpu {
    struct backend backend;
    bool (*climb)(struct gpu *gpu, const struct climb_batch *batch, struct starsift_error *error);
    char name[256];
    double longest_launch_seconds;
    double
        alert_seconds; // for which the host watches the work before it sleeps; 0 unless it is set
};

// Whether there is a driver and at least one GPU. OpenCL's other devices do not count, nor do its
// integrated GPUs, which may well be slower than the CPU beside them.
bool gpu_is_present(enum gpu_api api);

// `precision` is for integrals; stars are always summed in double, and lattices in float. Launches
// are kept under `launch_limit` seconds.
struct gpu *gpu_create(enum gpu_api api, const struct gpu_list *list, enum precision precision,
                       double launch_limit, struct starsift_error *error);

// A GPU draws no frames while a kernel runs, so no launch may last long.
// Work is counted in stream densities. An H100 does 2e12 a second in double, so a first launch
// keeps to its time on a card that is a thousand times slower. Launches aim at half the limit, to
// stay under it when a card slows down.
static inline struct pacer launch_pacer(double limit_seconds)
{
    const double first_work_per_second = 2e9;
    double seconds = limit_seconds / 2;
    return (struct pacer){.target_seconds = seconds, .size = seconds * first_work_per_second};
}

#endif
