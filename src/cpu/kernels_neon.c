// The kernels for NEON, which every aarch64 processor has.
#include <arm_neon.h>

#define real_of(x) ((real)vdupq_n_f64(x))
#define real_fma(a, b, c) ((real)vfmaq_f64(c, a, b))
#define real_min(a, b) real_if_below(a, b, a, b) // NEON's own treat a NaN otherwise
#define real_max(a, b) real_if_below(b, a, a, b)

#define LANES 2
#include "cpu/lattice_kernel.h"
#include "cpu/star_kernel.h"
#include "cpu/survey_kernel.h"

FORMULA double real_greatest(real x)
{
    return vmaxnmvq_f64(x);
}

FORMULA real real_sqrt(real x)
{
    return vsqrtq_f64(x);
}

const struct cpu_kernels neon_kernels = {sum_job,         fill_disk,   star_probabilities,
                                         star_logarithms, sum_lattice, sum_tile,
                                         shell_rates,     star_rates};
