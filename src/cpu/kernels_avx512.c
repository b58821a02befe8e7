// The kernels for AVX-512.
#include <immintrin.h>

#define real_of(x) ((real)_mm512_set1_pd(x))
#define real_fma _mm512_fmadd_pd
#define real_min _mm512_min_pd
#define real_max _mm512_max_pd

#define LANES 8
#define HAS_OWN_EXP2
#include "cpu/lattice_kernel.h"
#include "cpu/star_kernel.h"
#include "cpu/survey_kernel.h"

FORMULA double real_greatest(real x)
{
    return _mm512_reduce_max_pd(x);
}

// A 14-bit estimate and one step of fourth order: twice the throughput of the instruction.
FORMULA real real_sqrt(real x)
{
    real inverse = _mm512_rsqrt14_pd(x), root = x * inverse;
    real lack = real_fma(-root, inverse, real_of(1));
    real series = real_fma(real_fma(lack, real_of(5.0 / 16), real_of(3.0 / 8)), lack, real_of(0.5));
    return real_fma(root * lack, series, root);
}

// Sixteenths of a power of two come from a table held in two registers, which leaves a polynomial
// of half the usual degree. Relative error 1e-14.
FORMULA real real_exp2_in_range(real x)
{
    const real low_sixteenths = {1.0,
                                 1.0442737824274138,
                                 1.0905077326652577,
                                 1.1387886347566916,
                                 1.189207115002721,
                                 1.241857812073484,
                                 1.2968395546510096,
                                 1.3542555469368927};
    const real high_sixteenths = low_sixteenths * 1.4142135623730951;
    const double rounder = 0x1.8p48; // leaves the sixteenths in the mantissa's last bits
    real shifted = x + rounder, rounded = shifted - rounder, rest = x - rounded;
    real power = _mm512_permutex2var_pd(low_sixteenths, (__m512i)shifted, high_sixteenths);
    real series = real_fma(rest, real_of(0.0013333744338239965), real_of(0.009618317140580765));
    series = real_fma(rest, series, real_of(0.05550410866027587));
    series = real_fma(rest, series, real_of(0.24022650691319414));
    series = real_fma(rest, series, real_of(0.6931471805599453));
    return _mm512_scalef_pd(power, rounded) * real_fma(rest, series, real_of(1));
}

const struct cpu_kernels avx512_kernels = {sum_job,         fill_disk,   star_probabilities,
                                           star_logarithms, sum_lattice, sum_tile,
                                           shell_rates,     star_rates};
