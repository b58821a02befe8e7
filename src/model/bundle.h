// Parameter sets. Each holds the free parameters alone; the others keep their starting values.
#ifndef STARSIFT_MODEL_BUNDLE_H
#define STARSIFT_MODEL_BUNDLE_H

#include "model/model.h"

enum { MAX_SETS = 1000000 };

struct bundle {
    union parameters start;
    int free_count;                 // the values in one set
    int free_index[MAX_PARAMETERS]; // where each goes in `union parameters`, ascending
    union parameters min, max; // for fitting, as written (mu may wrap); NaN where there are none
    size_t set_count;
    double *sets; // set_count rows of free_count values
};

static inline const double *bundle_set(const struct bundle *bundle, size_t index)
{
    return bundle->sets + index * (size_t)bundle->free_count;
}

// The starting values, overridden by a set.
static inline union parameters parameters_of_set(const struct bundle *bundle, const double *set)
{
    union parameters parameters = bundle->start;
    for (int i = 0; i < bundle->free_count; i++)
        parameters.values[bundle->free_index[i]] = set[i];
    return parameters;
}

static inline union parameters bundle_parameters(const struct bundle *bundle, size_t index)
{
    return parameters_of_set(bundle, bundle_set(bundle, index));
}

// These parameters alone, which must outlive it.
static inline struct bundle bundle_of(union parameters *parameters)
{
    return (struct bundle){.start = *parameters, .set_count = 1, .sets = parameters->values};
}

static inline void extract_set(const struct bundle *bundle, const union parameters *parameters,
                               double *set)
{
    for (int i = 0; i < bundle->free_count; i++)
        set[i] = parameters->values[bundle->free_index[i]];
}

#endif
