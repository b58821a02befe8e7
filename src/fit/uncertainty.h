// The errors of a best fit, from the curvature of the log-likelihood there.
#ifndef STARSIFT_FIT_UNCERTAINTY_H
#define STARSIFT_FIT_UNCERTAINTY_H

#include "fit/rivals.h"
#include "model/observables.h"

// Only a parameter that is inside has an error. The last two kinds have a covariance too.
enum parameter_status {
    PARAMETER_INSIDE,
    PARAMETER_LOWER_BOUND,
    PARAMETER_UPPER_BOUND,
    PARAMETER_FIXED,     // its min is its max
    PARAMETER_NO_EFFECT, // the model ignores it, or its stream has no stars
    PARAMETER_JUMPS,     // the fitness has no curvature along it
    PARAMETER_RIVALLED,  // another optimum, about as high, lies far outside its error
    PARAMETER_BOUNDED,   // a bound makes its error misleading
};

enum hessian {
    HESSIAN_SKIPPED, // the fit was stopped
    HESSIAN_DEFINITE,
    HESSIAN_INDEFINITE,
};

// Arrays are in the order of a parameter set.
struct uncertainty {
    const struct space *space;
    union parameters best;
    enum parameter_status statuses[MAX_PARAMETERS];

    enum hessian hessian;
    int weakest; // if it is indefinite: a parameter in a direction that is flat or curves upwards
    bool is_at_edge; // or rather, a step in that parameter has no finite fitness
    size_t evaluations;

    double covariance[MAX_PARAMETERS][MAX_PARAMETERS]; // NaN where undefined
    double errors[MAX_PARAMETERS];                     // likewise
    struct observables observable_errors[MAX_STREAMS]; // likewise
};

// Finds the statuses, and leaves every error undefined.
void uncertainty_init(struct uncertainty *uncertainty, const struct space *space,
                      const union parameters *best);

// Measures the curvature, from central differences of the exact gradient, unless it is stopped.
// Errors that the rivals or a bound make misleading stay undefined.
bool uncertainty_measure(struct uncertainty *uncertainty, const struct rivals *rivals,
                         struct objective *objective, struct starsift_error *error);

#endif
