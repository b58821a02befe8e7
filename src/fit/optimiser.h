// NLopt, which is loaded when a fit begins.
#ifndef STARSIFT_FIT_OPTIMISER_H
#define STARSIFT_FIT_OPTIMISER_H

#include <nlopt.h>

#include "base/error.h"

struct optimiser {
    __typeof__(nlopt_algorithm_from_string) *algorithm_from_string;
    __typeof__(nlopt_create) *create;
    __typeof__(nlopt_destroy) *destroy;
    __typeof__(nlopt_set_min_objective) *set_min_objective;
    __typeof__(nlopt_set_lower_bounds) *set_lower_bounds;
    __typeof__(nlopt_set_upper_bounds) *set_upper_bounds;
    __typeof__(nlopt_set_initial_step1) *set_initial_step1;
    __typeof__(nlopt_set_xtol_abs1) *set_xtol_abs1;
    __typeof__(nlopt_set_vector_storage) *set_vector_storage;
    __typeof__(nlopt_force_stop) *force_stop;
    __typeof__(nlopt_optimize) *optimize;
};

bool optimiser_load(struct optimiser *optimiser, struct starsift_error *error);

// A function to minimise within a box, in coordinates where its curvature is about 1.
struct minimisation {
    nlopt_algorithm algorithm; // NLOPT_LD_LBFGS or NLOPT_LN_SBPLX
    int count;
    double *point; // the start; the function's owner keeps track of the best
    const double *lower, *upper;

    // `gradient` is NULL if the algorithm needs none. False ends the minimisation.
    bool (*evaluate)(void *context, const double *point, double *value, double *gradient);
    void *context;
};

// Goes on until the function ends it or the algorithm can do no more. Fails for want of memory,
// or if this NLopt lacks the algorithm.
bool optimiser_minimise(const struct optimiser *optimiser, const struct minimisation *minimisation,
                        struct starsift_error *error);

#endif
