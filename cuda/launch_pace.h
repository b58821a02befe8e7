// How much work a launch gets. A GPU draws no frames while a kernel runs, so none may last long.
#ifndef STARSIFT_CUDA_LAUNCH_PACE_H
#define STARSIFT_CUDA_LAUNCH_PACE_H

#include "base/pacer.h"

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
