// Draws the stars of one component, exactly, by rejection.
//
// Space is divided into cells, each with a ceiling on the stars it can yield. A trial picks a
// cell, a true position in it and a node of the convolution, and keeps the star with the chance
// that the model's value bears to the ceiling. Cells are split until enough trials succeed, which
// changes the speed and never the distribution.
#ifndef STARSIFT_SIMULATE_SAMPLER_H
#define STARSIFT_SIMULATE_SAMPLER_H

#include "model/density.h"
#include "simulate/visibility.h"

struct cell;

struct sampler {
    const struct visibility *visibility;
    const struct galaxy *galaxy;
    int component;

    struct cell *cells;
    double *mass_sums; // running sums of the cells' masses, from zero
    size_t cell_count, cell_capacity, sum_capacity;
};

// The visibility and the galaxy must outlive the sampler. Call sampler_free after a failure too.
bool sampler_init(struct sampler *sampler, const struct visibility *visibility,
                  const struct galaxy *galaxy, int component, struct starsift_error *error);
void sampler_free(struct sampler *sampler);

// Fails on meeting a negative density.
bool sampler_draw(const struct sampler *sampler, struct random *random, struct star *star,
                  struct starsift_error *error);

#endif
