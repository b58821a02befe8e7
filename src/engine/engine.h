// Evaluates a problem's likelihood: the fitness of many parameter sets, with gradients if asked,
// and the stars' memberships. Whatever computes goes through here, and nothing else opens a
// backend.
//
// One thread at a time may use an engine.
#ifndef STARSIFT_ENGINE_ENGINE_H
#define STARSIFT_ENGINE_ENGINE_H

#include "engine/backends.h"
#include "engine/results.h"
#include "integral/grid.h"
#include "model/bundle.h"

struct engine;

// Opens the backends; tables are made as they are needed. The problem and the warnings, which may
// be NULL, must outlive the engine.
struct engine *engine_create(const struct problem *problem, const struct settings *settings,
                             struct workload workload, const struct warnings *warnings,
                             struct starsift_error *error);

void engine_free(struct engine *engine);

struct engine_request {
    size_t count;
    const union parameters *parameters;
    struct set_result *results;

    // An optimiser names the bundle whose free parameters it varies. It cannot wait for the grid,
    // so a set that only the grid could settle then fails. It needs the reduced method.
    const struct bundle *varied;
    union parameters *gradients; // of the fitness, by those; zero where it fails. May be NULL.

    // How far the work has come. A checkpoint may fill these in.
    size_t done;
    struct grid_position position; // within the next set
};

bool engine_evaluate(struct engine *engine, struct engine_request *request,
                     struct starsift_error *error);

// The same, for about a tenth of a second at most. A request must be finished before the next
// begins, unless a step fails or it is abandoned: that leaves what is done intact.
bool engine_step(struct engine *engine, struct engine_request *request,
                 struct starsift_error *error);

void engine_abandon(struct engine *engine);

// An optimiser's request for one set.
static inline bool engine_try(struct engine *engine, const struct bundle *varied,
                              const union parameters *parameters, struct set_result *result,
                              union parameters *gradient, struct starsift_error *error)
{
    struct engine_request request = {1, parameters, result, varied, .gradients = gradient};
    return engine_evaluate(engine, &request, error);
}

// One set's integrals by the reduced method, of the wanted components alone. Where it cannot vouch
// for them at once, they are NaN.
bool engine_integrate(struct engine *engine, const union parameters *parameters, const bool *wanted,
                      double *integrals, struct starsift_error *error);

// The probability that each star belongs to each component: a row for each star, for the caller to
// free. `result` is that of these parameters; where it failed, the rows are NaN.
double *engine_memberships(struct engine *engine, const union parameters *parameters,
                           const struct set_result *result, struct starsift_error *error);

// Completes the star table if need be. NULL on failure.
const struct star_table *engine_stars(struct engine *engine, struct starsift_error *error);

const struct problem *engine_problem(const struct engine *engine);
const struct backends *engine_backends(const struct engine *engine);
const struct warnings *engine_warnings(const struct engine *engine);

// Whether it has no GPU, though `auto` would take one for this other workload.
bool engine_wants_gpu(const struct engine *engine, struct workload workload);

// Of the set at this position.
double engine_grid_fraction(const struct engine *engine, const struct grid_position *position);

// Wall time.
struct engine_times {
    double integral_seconds, likelihood_seconds;
};

struct engine_times engine_times(const struct engine *engine);

#endif
