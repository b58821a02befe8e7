// Evaluates many sets, with their gradients, on a lattice.
#ifndef STARSIFT_ENGINE_ESTIMATOR_H
#define STARSIFT_ENGINE_ESTIMATOR_H

#include "engine/engine.h"
#include "engine/lattice.h"

// Room for a batch. It begins zeroed.
struct estimator {
    struct galaxy *galaxies;
    struct component *components;
    struct mixture *mixtures;
    double *sums;
    size_t galaxy_capacity, component_capacity, mixture_capacity, sum_capacity;
};

void estimator_free(struct estimator *estimator);

// Fills in each result's fitness alone, and its gradient, on the engine's backend. The request
// names `varied`. A set fails if a stream lies too far outside the area for the lattice to see it.
bool estimate(struct estimator *estimator, struct engine *engine, const struct lattice *lattice,
              struct engine_request *request, struct starsift_error *error);

// Says whether the CPU bears out a fitness that a GPU found for these parameters.
bool estimate_check(struct estimator *estimator, struct engine *engine,
                    const struct lattice *lattice, const struct bundle *varied,
                    const union parameters *parameters, double fitness, bool *agrees,
                    struct starsift_error *error);

struct estimation;
void estimation_init(struct estimation *estimation, const struct problem *problem,
                     const struct lattice *lattice, const struct bundle *varied);

#endif
