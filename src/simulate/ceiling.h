// Upper bounds on the densities and on the selection, which tighten as a sector shrinks.
#ifndef STARSIFT_SIMULATE_CEILING_H
#define STARSIFT_SIMULATE_CEILING_H

#include "model/density.h"
#include "model/problem.h"
#include "model/sector.h"

// galaxy_density, but level within 1e-8 kpc of the Galactic centre, where the halo has no bound.
double cored_density(const struct galaxy *galaxy, int component, struct vector point);

// At least |cored_density| everywhere in the sector. The halo must have no pole.
double density_ceiling(const struct galaxy *galaxy, int component, const struct sector *sector,
                       const struct stripe_frame *frame);

// At least |aux_density| over an interval of magnitudes.
double aux_ceiling(const struct background *background, struct interval magnitudes);

enum { VISIBILITY_SCALE_STEPS = 512 };

// Where the survey looks. A star at true distance s is seen through node j at r = s / ratio_j. As
// r^2 dr is s^2 ds / ratio_j^3, a unit of true volume yields density * scale(r) * weight /
// ratio_j^3.
struct visibility {
    struct stripe_frame frame;
    struct selection selection;
    struct footprint footprint; // in observed distances

    struct interval magnitudes;
    double scales[VISIBILITY_SCALE_STEPS + 1]; // at equal steps of magnitude

    struct sight widest;                // at the stripe's far end, where each node weighs most
    double node_sums[MAX_CONVOLVE + 1]; // running sums of those weights over ratio^3, from zero
};

// The caller frees the footprint's sectors, after a failure too.
bool visibility_init(struct visibility *visibility, const struct problem *problem,
                     struct starsift_error *error);

// At least the selection's scale over an interval of observed magnitudes.
double visibility_scale_ceiling(const struct visibility *visibility, struct interval magnitudes);

#endif
