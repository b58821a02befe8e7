// One set's way to a lattice's sums, and from them to its fitness. A GPU's crews run this too.
#ifndef STARSIFT_ENGINE_ESTIMATION_H
#define STARSIFT_ENGINE_ESTIMATION_H

#include "backend/layout.h"
#include "engine/flaw.h"
#include "model/assembly.h"

// What all the sets on a lattice share.
struct estimation {
    struct model model;
    struct stripe_frame frame;
    int free_count, free_index[MAX_PARAMETERS];
    double star_count;
    double resolution, total_volume, log2_selection; // as in struct lattice
    struct aux_moments aux_integrals;
};

struct set_scratch {
    union parameters resolved;
    struct moments integrals, stars;
};

// Of the volume. So what the kernels leave out of a stream is a millionth of it at most.
static CONSTANT double least_integral = 0x1p-28;

// A stream that the lattice does not resolve stands for one that it just does.
DEVICE void resolve(GLOBAL const struct estimation *estimation,
                    GLOBAL const union parameters *parameters, GLOBAL union parameters *resolved)
{
    parameters_copy(&estimation->model, resolved, parameters);
    EACH (k, estimation->model.stream_count) {
        GLOBAL struct stream_parameters *own = &resolved->streams[k];
        if (fabs(own->sigma) < estimation->resolution * fabs(own->r))
            own->sigma = estimation->resolution * fabs(own->r);
    }
}

DEVICE void describe_set(GLOBAL const struct estimation *estimation,
                         GLOBAL const union parameters *parameters,
                         GLOBAL struct set_scratch *scratch, GLOBAL struct galaxy *galaxy)
{
    resolve(estimation, parameters, &scratch->resolved);
    ALONE ()
        galaxy->frame = estimation->frame;
    galaxy_prepare(galaxy, &estimation->model, &scratch->resolved);
    ALONE ()
        for (int i = 0; i < estimation->free_count; i++)
            galaxy_allow_derivative(galaxy, &estimation->model, estimation->free_index[i]);
}

// Returns the fitness. `row` has the sums over the galaxy that describe_set made.
DEVICE double conclude_set(GLOBAL const struct estimation *estimation,
                           GLOBAL const union parameters *parameters,
                           GLOBAL const struct galaxy *galaxy, GLOBAL const double *row,
                           GLOBAL struct set_scratch *scratch, GLOBAL union parameters *gradient)
{
    GLOBAL const struct model *model = &estimation->model;
    GLOBAL struct moments *integrals = &scratch->integrals, *stars = &scratch->stars;
    int width = model_component_count(model);
    EACH (i, width * MOMENT_COUNT) {
        int k = i / MOMENT_COUNT, m = i % MOMENT_COUNT;
        integrals->components[k][m] = row[LATTICE_MOMENTS + i];
        stars->components[k][m] = row[LATTICE_MOMENTS + width * MOMENT_COUNT + i];
    }
    ALONE () {
        integrals->aux = estimation->aux_integrals;
        stars->aux =
            (struct aux_moments){row[LATTICE_AUX], row[LATTICE_AUX + 1], row[LATTICE_AUX + 2]};
    }

    double fitness =
        (row[LATTICE_LOG2] + estimation->log2_selection) * log10(2.0) / estimation->star_count;
    resolve(estimation, parameters, &scratch->resolved);
    find_gradient(model, &scratch->resolved, galaxy, integrals, stars, estimation->star_count,
                  gradient);
    EACH (k, model->stream_count) {
        GLOBAL struct stream_parameters *slopes = &gradient->streams[k],
                                        *own = &scratch->resolved.streams[k];
        if (own->sigma != parameters->streams[k].sigma) {
            slopes->r += slopes->sigma * own->sigma / own->r;
            slopes->sigma = 0;
        }
    }
    bool is_seen = isfinite(fitness) && integrals->components[0][MOMENT_VALUE] > 0;
    for (int k = 1; k < width; k++)
        is_seen &=
            integrals->components[k][MOMENT_VALUE] > least_integral * estimation->total_volume;
    for (int i = 0; i < estimation->free_count; i++)
        is_seen &= isfinite(gradient->values[estimation->free_index[i]]) != 0;
    if (is_seen)
        return fitness;
    EACH (i, model_parameter_count(model))
        gradient->values[i] = 0;
    return FAILED_FITNESS;
}

#endif
