// A lattice batch's way into floats for the kernels, and back.
#ifndef STARSIFT_GPU_FLOAT_LATTICE_H
#define STARSIFT_GPU_FLOAT_LATTICE_H

#include "backend/backend.h"
#include "gpu/kernels.h"

// With its tables, in `size` bytes, for the caller to free. NULL on failure.
struct float_lattice *float_lattice_create(const struct lattice *lattice, size_t *size,
                                           struct starsift_error *error);

double lattice_star_count(const struct lattice *lattice);

// Fills one for each component of each set.
void narrow_sets(const struct lattice_batch *batch, struct float_component *components);

// Turns the kernels' pairs, which stand in the batch's sums, into its answers.
void widen_sums(const struct lattice_batch *batch, double star_count);

#endif
