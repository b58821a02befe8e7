// The kernels for any processor.
#define LANES 2
#include "cpu/star_kernel.h"

FORMULA real real_of(double x)
{
    return (real){x, x};
}

FORMULA real real_fma(real a, real b, real c)
{
    return a * b + c;
}

FORMULA real real_min(real a, real b)
{
    return real_select(a < b, a, b);
}

FORMULA real real_max(real a, real b)
{
    return real_select(a > b, a, b);
}

FORMULA double real_greatest(real x)
{
    return x[0] > x[1] ? x[0] : x[1];
}

FORMULA real real_sqrt(real x)
{
    return (real){sqrt(x[0]), sqrt(x[1])};
}

const struct cpu_kernels portable_kernels = {sum_job, fill_disk, star_probabilities,
                                             star_logarithms};
