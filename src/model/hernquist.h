// The formulas of MilkyWay@home's halos. Hernquist's is 1 / (x (x + r0)^3), the general one is
// x^-inner (x + r0)^-outer, and the broken one is x^-inner inside r0 and x^-outer beyond.
#ifndef STARSIFT_MODEL_HERNQUIST_H
#define STARSIFT_MODEL_HERNQUIST_H

#include "model/ray.h"

enum { HALO_R0, HALO_INNER, HALO_OUTER, HALO_LOG2_UNIT };               // constants
enum { SUM_PER_BEYOND = FIRST_HALO_SUM, SUM_INNER_LOG, SUM_OUTER_LOG }; // beyond is x + r0
enum { MOMENT_BY_R0 = FIRST_HALO_MOMENT, MOMENT_BY_ALPHA, MOMENT_BY_DELTA };

FORMULA void add_reciprocals(real *sums, real term, struct node node, double inner, double outer,
                             real per_x, real per_beyond)
{
    add_fall(sums, term, node,
             real_fma(real_of(inner), per_x, real_of(outer) * per_beyond) * per_x);
    sums[SUM_PER_BEYOND] = real_fma(term, per_beyond, sums[SUM_PER_BEYOND]);
}

// It takes no logarithm, and so gives no derivative by the powers.
FORMULA void hernquist_add(real *sums, const double *constants, struct path path, struct node node)
{
    real x = real_sqrt(path_x2(path, node.s)), beyond = x + real_of(constants[HALO_R0]);
    real beyond2 = beyond * beyond, density = real_inverse((x * beyond) * beyond2);
    sums[SUM_VALUE] = real_fma(node.shaded_weight, density, sums[SUM_VALUE]);
    add_reciprocals(sums, node.shaded_weight * density, node, 1, 3, density * beyond2 * beyond,
                    density * beyond2 * x);
}

// Returns the term that it adds.
FORMULA real add_powers(real *sums, const double *constants, struct node node, real inner_log,
                        real outer_log)
{
    real log = real_fma_exact(-constants[HALO_OUTER], outer_log, node.shade);
    real term = node.weight * real_exp2(real_fma_exact(-constants[HALO_INNER], inner_log, log));
    sums[SUM_VALUE] += term;
    sums[SUM_INNER_LOG] = real_fma(term, inner_log, sums[SUM_INNER_LOG]);
    sums[SUM_OUTER_LOG] = real_fma(term, outer_log, sums[SUM_OUTER_LOG]);
    return term;
}

FORMULA void general_add(real *sums, const double *constants, struct path path, struct node node)
{
    real x2 = path_x2(path, node.s), x = real_sqrt(x2), beyond = x + real_of(constants[HALO_R0]);
    real term = add_powers(sums, constants, node, real_of(0.5) * real_log2(x2), real_log2(beyond));
    real per_both = real_inverse(x * beyond);
    add_reciprocals(sums, term, node, constants[HALO_INNER], constants[HALO_OUTER],
                    per_both * beyond, per_both * x);
}

FORMULA void general_moments(wide *moments, const struct halo *halo, const wide *sums)
{
    double log_share = halo->share / LOG2_E;
    moments[MOMENT_BY_R0] +=
        -halo->share * halo->constants[HALO_OUTER] * halo->scale * sums[SUM_PER_BEYOND];
    moments[MOMENT_BY_ALPHA] += log_share * (sums[SUM_OUTER_LOG] - sums[SUM_INNER_LOG]);
    moments[MOMENT_BY_DELTA] +=
        -log_share * (sums[SUM_OUTER_LOG] + halo->constants[HALO_LOG2_UNIT] * sums[SUM_VALUE]);
}
#define hernquist_moments general_moments

FORMULA void broken_add(real *sums, const double *constants, struct path path, struct node node)
{
    double r0 = constants[HALO_R0];
    real x2 = path_x2(path, node.s), log_x = real_of(0.5) * real_log2(x2);
    real jump2 = real_of(r0 * fabs(r0)), zero = real_of(0);
    real term = add_powers(sums, constants, node, real_if_below(x2, jump2, log_x, zero),
                           real_if_below(x2, jump2, zero, log_x));
    real x = real_sqrt(x2), per_x = real_inverse(x * x) * x;
    real power =
        real_if_below(x2, jump2, real_of(constants[HALO_INNER]), real_of(constants[HALO_OUTER]));
    add_fall(sums, term, node, power * per_x * per_x);
}

FORMULA void broken_moments(wide *moments, const struct halo *halo, const wide *sums)
{
    moments[MOMENT_BY_ALPHA] += -halo->share / LOG2_E * sums[SUM_INNER_LOG];
    moments[MOMENT_BY_DELTA] += -halo->share / LOG2_E * sums[SUM_OUTER_LOG];
}

#endif
