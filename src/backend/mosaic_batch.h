// A survey's work for a backend: every tile of a mosaic, under many sets.
#ifndef STARSIFT_BACKEND_MOSAIC_BATCH_H
#define STARSIFT_BACKEND_MOSAIC_BATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backend/mosaic.h"

enum { MAX_TRACERS = 8 };

struct mosaic_batch {
    const struct galactic_plan *galaxy;
    struct blur blur;
    const double *records; // MOSAIC_RAYS for each tile
    size_t tile_count;

    const double *constants; // a row for each set
    const double *prices;    // one for each set; NULL if no gradient is wanted
    size_t set_count;
    double *sums; // a row for each set: its tiles' rows, added in order

    // For a GPU, which keeps each population's mosaic. The edition is never 0, and is another once
    // the plan or the mosaic has changed.
    int population;
    uint64_t edition;
};

static inline size_t mosaic_row(const struct mosaic_batch *batch)
{
    return MOSAIC_GRADIENT + (batch->prices ? (size_t)batch->galaxy->constant_count : 0);
}

static inline size_t mosaic_tile_length(const struct blur_plan *plan)
{
    return MOSAIC_RAYS * (size_t)RAY_LENGTH(plan->shell_count);
}

enum { SIGHTLINE_NODES = 24 };

// One star, which may truly lie up to `reach` nearer or farther in ln distance. The chance of that
// falls as a Gaussian, with its own sharpness, 1 / (2 sigma^2), on each side.
struct sightline {
    struct vector direction;
    double log_distance, reach, near_sharpness, far_sharpness;

    // A rule of SIGHTLINE_NODES on [0, 1], for each of the sides if there are two. A whole Gaussian
    // needs no split at the star, and is best summed at even steps.
    int sides;
    const double *places, *weights;
};

#endif
