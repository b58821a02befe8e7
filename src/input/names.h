// The words that files use for parameters and models.
#ifndef STARSIFT_INPUT_NAMES_H
#define STARSIFT_INPUT_NAMES_H

#include "model/model.h"

#define BACKGROUND_INDEX(field)                                                                    \
    ((int)(offsetof(struct background_parameters, field) / sizeof(double)))

// In the order of `union parameters`, each list ending in NULL.
extern const char *const background_keys[BACKGROUND_PARAMETER_COUNT + 1];
extern const char *const stream_keys[STREAM_PARAMETER_COUNT + 1];

// By `enum model_variant`, then NULL.
extern const char *const model_names[];

// Where a stream's values start in `union parameters`; streams count from 0 here.
static inline int stream_index(int stream)
{
    return BACKGROUND_PARAMETER_COUNT + stream * STREAM_PARAMETER_COUNT;
}

// Where the two values go that open a set, if the file has no optimise flags.
static inline int default_background_index(enum model_variant variant, int position)
{
    if (variant == MODEL_CLASSIC)
        return position == 0 ? BACKGROUND_INDEX(q) : BACKGROUND_INDEX(r0);
    return position == 0 ? BACKGROUND_INDEX(epsilon) : BACKGROUND_INDEX(q);
}

enum { DEFAULT_BACKGROUND_COUNT = 2 };

bool model_variant_named(const char *name, enum model_variant *variant);

#endif
