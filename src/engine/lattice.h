// Makes a lattice, on which a likelihood costs the same for any number of stars. Stars and volume
// are spread over it, once, by the transpose of Lagrange interpolation. docs/search.md explains it.
#ifndef STARSIFT_ENGINE_LATTICE_H
#define STARSIFT_ENGINE_LATTICE_H

#include "backend/backend.h"
#include "model/problem.h"

// For streams of which sigma / r is at least `resolution` radians; or more, where the area is too
// large for that. A `coarseness` above 1 widens the gaps across the sky and in magnitude, which
// costs accuracy slowly, as the gaps in depth do not. It has no stars yet. The problem must outlive
// it.
struct lattice *lattice_create(const struct problem *problem, double resolution, double coarseness,
                               struct starsift_error *error);
void lattice_free(struct lattice *lattice);

// Spreads some hundredths of a second's worth of the problem's stars. True once all are spread.
bool lattice_spread_stars(struct lattice *lattice);

// Or takes them all from a finer lattice of the same problem, which is much quicker.
void lattice_take_stars(struct lattice *lattice, const struct lattice *finer);

#endif
