// The kernel for climbs.
#include "cuda/threads.cuh"

#define restrict __restrict__

// It needs only the formulas' names, and so takes their plain arithmetic.
#undef FORMULA

#include "fit/leap_kernel.h"
