// Comparing results. Each function prints what differs. A NaN or an infinity matches only itself.
#ifndef STARSIFT_TESTS_COMPARE_H
#define STARSIFT_TESTS_COMPARE_H

#include "tests/support/reference.h"

bool numbers_agree(const char *name, double actual, double expected, double allowed_difference);

// The tolerance is relative for integrals, and absolute for the fitness and the likelihoods.
bool set_results_agree(const struct set_result *actual, const struct set_result *expected,
                       int component_count, double tolerance);

// The same, allowing for the conditioning of each integral. `epsilon` is that of the type in which
// the integrals' positions were computed, such as DBL_EPSILON.
bool set_result_matches_reference(const struct set_result *actual, const struct reference *expected,
                                  int component_count, double tolerance, double epsilon);

#endif
