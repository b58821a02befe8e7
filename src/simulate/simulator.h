// Draws stars from the model: a component by its weight, then a position from that component's
// probability, inside the stripe and outside its cuts.
#ifndef STARSIFT_SIMULATE_SIMULATOR_H
#define STARSIFT_SIMULATE_SIMULATOR_H

#include "base/random.h"
#include "model/problem.h"

struct simulator;

struct simulated_star {
    struct star star;
    int component; // that it was drawn from
};

// The same seed gives the same stars. NULL on failure, as when a component cannot be drawn.
struct simulator *simulator_create(const struct problem *problem,
                                   const union parameters *parameters, uint64_t seed,
                                   struct starsift_error *error);
void simulator_free(struct simulator *simulator);

// Fails only on meeting a negative density in a part too small to have shown before.
bool simulator_draw(struct simulator *simulator, struct simulated_star *drawn,
                    struct starsift_error *error);

#endif
