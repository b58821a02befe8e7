// How many stars a Galaxy puts into the observed part of tiles, in its own unit of density.
#ifndef STARSIFT_SURVEY_INTEGRAL_H
#define STARSIFT_SURVEY_INTEGRAL_H

#include "survey/detail.h"
#include "survey/shells.h"
#include "survey/surveyor.h"

enum { MAX_TILE_LENGTH = MOSAIC_RAYS * RAY_LENGTH(MAX_SHELLS) };

struct integrand {
    const struct cpu_kernels *kernels;
    const struct galactic_plan *plan;
    const double *constants;
    const struct shells *shells;
};

// Adds one component's stars, or EVERY_COMPONENT's, in each shell of a tile's records.
void integrand_count(const struct integrand *integrand, const double *records, int component,
                     double *counts);

struct integral {
    double components[MAX_SURVEY_COMPONENTS], total;
    double error;                               // estimated
    double by_constant[MAX_GALACTIC_CONSTANTS]; // of the total, if they are wanted
};

bool survey_integrate(struct surveyor *surveyor, int population, const struct milky_way *galaxy,
                      const struct details *details, bool wants_gradient, struct integral *integral,
                      struct starsift_error *error);

// The observed steradians of each tile from `first` on, which the caller frees; or NULL.
double *tiles_measure(const struct tiles *tiles, size_t first, struct surveyor *surveyor,
                      const struct shells *shells, struct starsift_error *error);

#endif
