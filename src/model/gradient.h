// The chain rule: from the moments that the kernels sum to the fitness's derivatives.
#ifndef STARSIFT_MODEL_GRADIENT_H
#define STARSIFT_MODEL_GRADIENT_H

#include "model/component.h"
#include "model/selection.h"

// Moments of every component, and of the aux term. The background's value includes that term.
struct moments {
    double components[MAX_COMPONENTS][MOMENT_COUNT];
    struct aux_moments aux;
};

// `stars` holds the sums of a star batch over all `star_count` stars. The derivatives by alpha and
// delta are right only if the moments came from a profile that takes logarithms.
union parameters fitness_gradient(const struct model *model, const union parameters *parameters,
                                  const struct galaxy *galaxy, const struct moments *integrals,
                                  const struct moments *stars, size_t star_count);

#endif
