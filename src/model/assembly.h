// From parameters to a galaxy, and from its moments back to a gradient. A GPU's crews run this too.
#ifndef STARSIFT_MODEL_ASSEMBLY_H
#define STARSIFT_MODEL_ASSEMBLY_H

#include "model/formulas.h"
#include "model/galaxy.h"
#include "model/scale.h"

#ifdef ON_HOST
#include "model/density.h"
#define DENSITY_HAS(function, model, k) (model_density(model, k)->function != NULL)
#define DENSITY_CALL(function, model, k, ...) model_density(model, k)->function(__VA_ARGS__)
#else // OpenCL has no pointers to functions, and a GPU needs only what model_is_portable allows
#include "model/hernquist_density.h"
#include "model/stream_density.h"
#define stream_allow_derivative(component, place) (void)0
#define DENSITY_HAS(function, model, k) ((void)(model), true)
#define DENSITY_CALL(function, model, k, ...)                                                      \
    ((k) > 0 ? stream_##function(__VA_ARGS__) : hernquist_##function(__VA_ARGS__))
#endif

DEVICE bool model_is_portable(GLOBAL const struct model *model)
{
    return model->halo == 0 && !model->broken_power_law;
}

// Whether its epsilon is the log of a weight.
DEVICE bool is_weighted(GLOBAL const struct model *model, int component)
{
    return component > 0 || model->variant == MODEL_CLASSIC;
}

DEVICE double raw_weight(GLOBAL const struct model *model,
                         GLOBAL const union parameters *parameters, int k)
{
    return is_weighted(model, k) ? exp(parameters->values[component_index(k)]) : 1;
}

// Fills in all but the frame, which must be there.
DEVICE void galaxy_prepare(GLOBAL struct galaxy *galaxy, GLOBAL const struct model *model,
                           GLOBAL const union parameters *parameters)
{
    int width = model_component_count(model);
    EACH (k, width)
        galaxy->weights[k] = raw_weight(model, parameters, k);
    ALONE () {
        galaxy->stream_count = model->stream_count;
        galaxy->total_weight = 0;
        for (int k = 0; k < width; k++)
            galaxy->total_weight += galaxy->weights[k];
    }
    EACH (k, width) {
        galaxy->weights[k] /= galaxy->total_weight;
        DENSITY_CALL(prepare, model, k, galaxy, k, model, parameters->values + component_index(k));
    }
}

DEVICE void galaxy_allow_derivative(GLOBAL struct galaxy *galaxy, GLOBAL const struct model *model,
                                    int index)
{
    int k = component_of_index(index);
    if (DENSITY_HAS(allow_derivative, model, k))
        DENSITY_CALL(allow_derivative, model, k, &galaxy->components[k],
                     index - component_index(k));
}

// As parameter_scale. `fixed` is that of the parameter's row.
DEVICE struct scale scale_near(GLOBAL const struct model *model,
                               GLOBAL const union parameters *parameters, int index,
                               struct scale fixed)
{
    int component = component_of_index(index), first = component_index(component);
    if (fixed.unit > 0 || !DENSITY_HAS(scale, model, component))
        return fixed;
    double total = 0;
    for (int k = 0; k <= model->stream_count; k++)
        total += raw_weight(model, parameters, k);
    return DENSITY_CALL(scale, model, component, parameters->values + first,
                        raw_weight(model, parameters, component) / total, index - first);
}

// A component counts as its probability over its integral. So what the stars gain from a change is
// their own moments, less what as many members would have on average.
DEVICE void take_net_moments(GLOBAL const struct moments *integrals, GLOBAL struct moments *stars,
                             int width)
{
    EACH (i, width * MOMENT_COUNT) {
        int k = i / MOMENT_COUNT, m = i % MOMENT_COUNT;
        GLOBAL const double *integral = integrals->components[k];
        GLOBAL double *own = stars->components[k];
        if (m != MOMENT_VALUE)
            own[m] -= own[MOMENT_VALUE] * (integral[m] / integral[MOMENT_VALUE]);
    }
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): there is a background
    double share = stars->components[0][MOMENT_VALUE] / integrals->components[0][MOMENT_VALUE];
    ALONE () {
        stars->aux.of_1 -= share * integrals->aux.of_1;
        stars->aux.of_g -= share * integrals->aux.of_g;
        stars->aux.of_g2 -= share * integrals->aux.of_g2;
    }
}

// As fitness_gradient, but it spoils `stars`, and fills in the model's own parameters alone.
DEVICE void find_gradient(GLOBAL const struct model *model,
                          GLOBAL const union parameters *parameters,
                          GLOBAL const struct galaxy *galaxy,
                          GLOBAL const struct moments *integrals, GLOBAL struct moments *stars,
                          double star_count, GLOBAL union parameters *gradient)
{
    int count = model_parameter_count(model);
    take_net_moments(integrals, stars, model_component_count(model));
    EACH (i, count)
        gradient->values[i] = 0;
    ALONE () {
        gradient->background.epsilon =
            model_has_disk(model) ? stars->components[0][MOMENT_BY_SHARE] : 0;
        gradient->background.q = stars->components[0][MOMENT_BY_LOG_Q] / parameters->background.q;
    }
    EACH (k, model_component_count(model)) {
        GLOBAL double *own = gradient->values + component_index(k);
        DENSITY_CALL(chain_rule, model, k, galaxy, k, model,
                     parameters->values + component_index(k), stars, own);
        if (is_weighted(model, k))
            own[0] = stars->components[k][MOMENT_VALUE] - star_count * galaxy->weights[k];
    }
    EACH (i, count)
        gradient->values[i] /= star_count * M_LN10;
}

#endif
