#include "fit/optimiser.h"

#include "base/system.h"

enum { REMEMBERED_STEPS = 60 }; // by L-BFGS

// For the algorithms that use no gradient.
static const double first_step = 0.1, last_step = 1e-5;

bool optimiser_load(struct optimiser *optimiser, struct starsift_error *error)
{
    const struct symbol symbols[] = {
        {"nlopt_algorithm_from_string", &optimiser->algorithm_from_string},
        {"nlopt_create", &optimiser->create},
        {"nlopt_destroy", &optimiser->destroy},
        {"nlopt_set_min_objective", &optimiser->set_min_objective},
        {"nlopt_set_lower_bounds", &optimiser->set_lower_bounds},
        {"nlopt_set_upper_bounds", &optimiser->set_upper_bounds},
        {"nlopt_set_initial_step1", &optimiser->set_initial_step1},
        {"nlopt_set_xtol_abs1", &optimiser->set_xtol_abs1},
        {"nlopt_set_vector_storage", &optimiser->set_vector_storage},
        {"nlopt_force_stop", &optimiser->force_stop},
        {"nlopt_optimize", &optimiser->optimize},
    };
    return library_load((struct library){"nlopt", 0, 1}, symbols, COUNT_OF(symbols), error) ||
           fail(error, STARSIFT_BAD_INPUT,
                "a fit needs NLopt 2.7 or later, installed or beside the program, but it does not "
                "load: %s",
                error->message);
}

struct descent {
    const struct optimiser *optimiser;
    const struct minimisation *minimisation;
    nlopt_opt state;
    bool ended;
    double last_value;
};

// A line search may ask for a few more values after it was told to stop.
static double evaluate(unsigned count, const double *point, double *gradient, void *context)
{
    struct descent *descent = context;
    const struct minimisation *minimisation = descent->minimisation;
    for (unsigned i = 0; gradient && i < count; i++)
        gradient[i] = 0;
    if (!descent->ended &&
        !minimisation->evaluate(minimisation->context, point, &descent->last_value, gradient)) {
        descent->ended = true;
        descent->optimiser->force_stop(descent->state);
    }
    return descent->last_value;
}

static bool configure(struct descent *descent)
{
    const struct optimiser *optimiser = descent->optimiser;
    nlopt_opt state = descent->state;
    return optimiser->set_min_objective(state, evaluate, descent) > 0 &&
           optimiser->set_lower_bounds(state, descent->minimisation->lower) > 0 &&
           optimiser->set_upper_bounds(state, descent->minimisation->upper) > 0 &&
           optimiser->set_vector_storage(state, REMEMBERED_STEPS) > 0 &&
           (descent->minimisation->algorithm != NLOPT_LN_SBPLX ||
            (optimiser->set_initial_step1(state, first_step) > 0 &&
             optimiser->set_xtol_abs1(state, last_step) > 0));
}

// Releases number the algorithms differently, so the library is asked by name. Its other failures
// mean that rounding or a cliff ended a line search, which is an ordinary end.
bool optimiser_minimise(const struct optimiser *optimiser, const struct minimisation *minimisation,
                        struct starsift_error *error)
{
    const char *name = minimisation->algorithm == NLOPT_LN_SBPLX ? "LN_SBPLX" : "LD_LBFGS";
    nlopt_algorithm algorithm = optimiser->algorithm_from_string(name);
    struct descent descent = {
        .optimiser = optimiser,
        .minimisation = minimisation,
        .state = optimiser->create(algorithm, (unsigned)minimisation->count),
    };
    double value;
    nlopt_result outcome = (int)algorithm < 0 ? NLOPT_INVALID_ARGS : NLOPT_OUT_OF_MEMORY;
    if (descent.state && configure(&descent))
        outcome = optimiser->optimize(descent.state, minimisation->point, &value);
    optimiser->destroy(descent.state);
    if (outcome == NLOPT_INVALID_ARGS)
        return fail(error, STARSIFT_BAD_INPUT,
                    "this NLopt cannot run %s; a fit needs one built with NLOPT_LUKSAN=ON", name);
    return outcome != NLOPT_OUT_OF_MEMORY ||
           fail(error, STARSIFT_OUT_OF_MEMORY, "out of memory in the optimiser");
}
