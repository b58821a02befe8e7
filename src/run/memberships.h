// The probability that each star belongs to each component.
#ifndef STARSIFT_RUN_MEMBERSHIPS_H
#define STARSIFT_RUN_MEMBERSHIPS_H

#include "run/plan.h"
#include "run/results.h"

// For a set and its result: a row for each star, in the file's order, for the caller to free. All
// NaN if the set's fitness failed.
double *memberships(struct plan *plan, const double *set, const struct set_result *result,
                    struct starsift_error *error);

#endif
