// Evaluates parameter sets on a plan, in steps short enough for its caller to stay responsive.
//
// Sets are taken in groups, which keep a backend busy when each set alone is little work. A group's
// integrals come first, by the reduced method and, for sets that it cannot vouch for, by the grid.
// Then come the stars.
#ifndef STARSIFT_RUN_EVALUATOR_H
#define STARSIFT_RUN_EVALUATOR_H

#include "run/checkpoint.h"
#include "run/plan.h"

struct evaluator;

struct evaluator_times {
    double integral_seconds, likelihood_seconds;
};

// The plan must outlive it.
struct evaluator *evaluator_create(struct plan *plan, struct starsift_error *error);
void evaluator_free(struct evaluator *evaluator);

// Works for about a tenth of a second at most, on the first of `set_count` sets that the state has
// not finished. After a failure the state is still sound, but the evaluator is only fit to be
// freed.
bool evaluator_step(struct evaluator *evaluator, const double *sets, size_t set_count,
                    struct run_state *state, struct starsift_error *error);

struct evaluator_times evaluator_times(const struct evaluator *evaluator);

#endif
