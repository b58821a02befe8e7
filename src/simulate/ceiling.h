// Upper bounds on the size of the model's densities, which tighten as a box shrinks.
#ifndef STARSIFT_SIMULATE_CEILING_H
#define STARSIFT_SIMULATE_CEILING_H

#include "model/density.h"
#include "simulate/box.h"

// galaxy_density, but level within 1e-8 kpc of the Galactic centre, where the halo has no bound.
double cored_density(const struct galaxy *galaxy, int component, struct vector point);

// At least |cored_density| everywhere in the box. The halo's r0 must not be negative.
double density_ceiling(const struct galaxy *galaxy, int component, const struct box *box,
                       const struct stripe_frame *frame);

// At least |aux_density| over a span of magnitudes.
double aux_ceiling(const struct background *background, struct span magnitudes);

#endif
