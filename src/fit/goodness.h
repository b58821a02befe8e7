// Whether the stars could have come from a model: a chi-square test at each of several scales,
// which allows for the fitted parameters. docs/fit.md explains it.
#ifndef STARSIFT_FIT_GOODNESS_H
#define STARSIFT_FIT_GOODNESS_H

#include "engine/engine.h"

enum { MAX_SCALES = 16 };

struct goodness {
    int scale_count; // 0 if the stars are too few, or the model is no distribution
    struct scale_test {
        double cell_size; // kpc
        double chi_square;
        int degrees;
        double p_value;
    } scales[MAX_SCALES]; // from the largest down
    int worst;
    double p_value; // of all together; uniform on stars that the model drew
};

// From each scale's size, chi-square and degrees, which must be independent, to the rest.
struct goodness goodness_conclude(const struct goodness *sums);

// The bundle's free parameters are taken as fitted to the engine's stars.
bool goodness_measure(struct goodness *goodness, struct engine *engine,
                      const union parameters *parameters, const struct bundle *bundle,
                      struct starsift_error *error);

#endif
