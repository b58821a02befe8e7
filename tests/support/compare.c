#include "tests/support/compare.h"

#include <math.h>
#include <stdio.h>

bool numbers_agree(const char *name, double actual, double expected, double allowed_difference)
{
    if (actual == expected || (isnan(actual) && isnan(expected)))
        return true;
    if (isfinite(actual) && isfinite(expected) && fabs(actual - expected) <= allowed_difference)
        return true;
    (void)fprintf(stderr, "%s is %.17g, not %.17g: off by %.2g where %.2g is allowed\n", name,
                  actual, expected, fabs(actual - expected), allowed_difference);
    return false;
}

static bool component_agrees(const struct set_result *actual, const struct set_result *expected,
                             int k, double tolerance)
{
    bool agrees = numbers_agree("an integral", actual->integrals[k], expected->integrals[k],
                                tolerance * fabs(expected->integrals[k]));
    agrees &=
        numbers_agree("a likelihood", actual->likelihoods[k], expected->likelihoods[k], tolerance);
    if (!agrees)
        (void)fprintf(stderr, "  in component %d\n", k);
    return agrees;
}

bool set_result_matches_reference(const struct set_result *actual, const struct reference *expected,
                                  int component_count, double tolerance, double epsilon)
{
    bool agrees = true;
    double widest = tolerance;
    for (int k = 0; k < component_count; k++) {
        struct conditioning conditioning = expected->conditioning[k];
        double allowed = fmax(tolerance, tolerance * conditioning.cancellation) +
                         epsilon * conditioning.steepness;
        agrees &= component_agrees(actual, &expected->result, k, allowed);
        widest = fmax(widest, allowed);
    }
    return numbers_agree("the fitness", actual->fitness, expected->result.fitness, widest) &&
           agrees;
}

bool set_results_agree(const struct set_result *actual, const struct set_result *expected,
                       int component_count, double tolerance)
{
    struct reference well_conditioned = {.result = *expected};
    return set_result_matches_reference(actual, &well_conditioned, component_count, tolerance, 0);
}
