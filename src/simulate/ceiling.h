// Upper bounds on the size of the model's densities, which tighten as a sector shrinks.
#ifndef STARSIFT_SIMULATE_CEILING_H
#define STARSIFT_SIMULATE_CEILING_H

#include "model/density.h"
#include "simulate/sector.h"

// galaxy_density, but level within 1e-8 kpc of the Galactic centre, where the halo has no bound.
double cored_density(const struct galaxy *galaxy, int component, struct vector point);

// At least |cored_density| everywhere in the sector. The halo's r0 must not be negative.
double density_ceiling(const struct galaxy *galaxy, int component, const struct sector *sector,
                       const struct stripe_frame *frame);

// At least |aux_density| over an interval of magnitudes.
double aux_ceiling(const struct background *background, struct interval magnitudes);

#endif
