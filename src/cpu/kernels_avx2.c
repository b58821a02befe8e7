// The kernels for AVX2 with FMA.
#include <immintrin.h>

#define real_of(x) ((real)_mm256_set1_pd(x))
#define real_fma _mm256_fmadd_pd
#define real_min _mm256_min_pd
#define real_max _mm256_max_pd

#define LANES 4
#include "cpu/lattice_kernel.h"
#include "cpu/star_kernel.h"
#include "cpu/survey_kernel.h"

FORMULA double real_greatest(real x)
{
    x = real_max(x, _mm256_permute2f128_pd(x, x, 1));
    return x[0] > x[1] ? x[0] : x[1];
}

FORMULA real real_sqrt(real x)
{
    return _mm256_sqrt_pd(x);
}

const struct cpu_kernels avx2_kernels = {sum_job,         fill_disk,   star_probabilities,
                                         star_logarithms, sum_lattice, sum_tile,
                                         shell_rates,     star_rates};
