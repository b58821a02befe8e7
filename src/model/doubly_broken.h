// The formula of a power law that changes twice, without a jump. With l = log2 x, its log2 is
// -(power * l + rise_1 * max(l - bend_1, 0) + rise_2 * max(l - bend_2, 0)).
#ifndef STARSIFT_MODEL_DOUBLY_BROKEN_H
#define STARSIFT_MODEL_DOUBLY_BROKEN_H

#include "model/ray.h"

// The constants. A sum from FIRST_HALO_SUM on, and a moment, belongs to each.
enum { TWICE_POWER, TWICE_RISE_1, TWICE_RISE_2, TWICE_BEND_1, TWICE_BEND_2 };

FORMULA void doubly_broken_add(real *sums, const double *constants, struct path path,
                               struct node node)
{
    real x2 = path_x2(path, node.s), l = real_of(0.5) * real_log2(x2), zero = real_of(0);
    real bend_1 = real_of(constants[TWICE_BEND_1]), bend_2 = real_of(constants[TWICE_BEND_2]);
    real past_1 = real_if_below(l, bend_1, zero, l - bend_1);
    real past_2 = real_if_below(l, bend_2, zero, l - bend_2);
    real log = real_fma_exact(-constants[TWICE_POWER], l, node.shade);
    log = real_fma_exact(-constants[TWICE_RISE_1], past_1, log);
    real term = node.weight * real_exp2(real_fma_exact(-constants[TWICE_RISE_2], past_2, log));
    real rise_1 = real_if_below(l, bend_1, zero, real_of(constants[TWICE_RISE_1]));
    real rise_2 = real_if_below(l, bend_2, zero, real_of(constants[TWICE_RISE_2]));
    sums[SUM_VALUE] += term;
    add_fall(sums, term, node,
             (real_of(constants[TWICE_POWER]) + rise_1 + rise_2) * real_inverse(x2));
    real *by = sums + FIRST_HALO_SUM;
    by[TWICE_POWER] = real_fma(-term, l, by[TWICE_POWER]);
    by[TWICE_RISE_1] = real_fma(-term, past_1, by[TWICE_RISE_1]);
    by[TWICE_RISE_2] = real_fma(-term, past_2, by[TWICE_RISE_2]);
    by[TWICE_BEND_1] = real_fma(term, rise_1, by[TWICE_BEND_1]);
    by[TWICE_BEND_2] = real_fma(term, rise_2, by[TWICE_BEND_2]);
}

FORMULA void doubly_broken_moments(wide *moments, const struct halo *halo, const wide *sums)
{
    for (int i = TWICE_POWER; i <= TWICE_BEND_2; i++)
        moments[FIRST_HALO_MOMENT + i] += halo->share / LOG2_E * sums[FIRST_HALO_SUM + i];
}

#endif
