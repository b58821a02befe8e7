// The kernels for any processor.
#define real_of(x) ((real){x, x})
#define real_fma(a, b, c) ((a) * (b) + (c))
#define real_min(a, b) real_if_below(a, b, a, b)
#define real_max(a, b) real_if_below(b, a, a, b)

#define LANES 2
#include "cpu/lattice_kernel.h"
#include "cpu/star_kernel.h"
#include "cpu/survey_kernel.h"

FORMULA double real_greatest(real x)
{
    return x[0] > x[1] ? x[0] : x[1];
}

FORMULA real real_sqrt(real x)
{
    return (real){sqrt(x[0]), sqrt(x[1])};
}

const struct cpu_kernels portable_kernels = {sum_job,         fill_disk,   star_probabilities,
                                             star_logarithms, sum_lattice, sum_tile,
                                             shell_rates,     star_rates};
