// One set's way into floats for the lattices' kernels, and back. A GPU's crews run this too.
#ifndef STARSIFT_GPU_FLOAT_SET_H
#define STARSIFT_GPU_FLOAT_SET_H

#include "backend/mixture.h"
#include "gpu/kernels.h"

DEVICE void narrow_vector(GLOBAL float *to, struct vector vector)
{
    to[0] = (float)vector.x;
    to[1] = (float)vector.y;
    to[2] = (float)vector.z;
}

DEVICE void narrow_aux(GLOBAL float *to, struct aux_moments aux)
{
    narrow_vector(to, (struct vector){aux.of_1, aux.of_g, aux.of_g2});
}

DEVICE void narrow_halo(GLOBAL struct float_component *to, GLOBAL const struct halo *halo,
                        GLOBAL const struct mixture *mixture)
{
    to->has_disk = halo->has_disk;
    to->scale = (float)halo->scale;
    to->vertical_scale = (float)halo->vertical_scale;
    to->share = (float)halo->share;
    to->whole_share = (float)halo->whole_share;
    to->disk_share = (float)halo->disk_share;
    for (int i = 0; i < MAX_CONSTANTS; i++)
        to->constants[i] = (float)halo->constants[i];
    narrow_aux(to->aux, (struct aux_moments){mixture->aux_c, mixture->aux_b, mixture->aux_a});
}

DEVICE void narrow_set(GLOBAL struct float_component *narrowed,
                       GLOBAL const struct component *components,
                       GLOBAL const struct mixture *mixture, int width)
{
    EACH (k, width) {
        GLOBAL const struct component *from = &components[k];
        GLOBAL struct float_component *to = &narrowed[k];
        *to = (struct float_component){.formula = from->formula,
                                       .weight = (float)mixture->weights[k],
                                       .distance = (float)from->distance};
        if (from->formula != FORMULA_STREAM) {
            narrow_halo(to, &from->halo, mixture);
            continue;
        }
        narrow_vector(to->towards, from->stream.towards);
        narrow_vector(to->across, from->stream.across);
        narrow_vector(to->axis, from->stream.axis);
    }
}

// Turns the kernels' pairs, which stand in the row, into a lattice batch's answers.
DEVICE void widen_row(GLOBAL double *row, int width, GLOBAL const struct mixture *mixture,
                      double volume, double star_count)
{
    EACH (i, (int)lattice_row(width)) {
        union {
            double bits;
            struct float_pair pair;
        } cell = {row[i]};
        struct float_pair pair = cell.pair;
        row[i] = isfinite(pair.sum) ? (double)pair.sum + pair.lost : pair.sum;
    }
    GLOBAL double *integrals = row + LATTICE_MOMENTS,
                  *stars = integrals + (size_t)width * MOMENT_COUNT;
    EACH (i, width * MOMENT_COUNT) {
        int k = i / MOMENT_COUNT;
        double factor = mixture->weights[k] / integrals[k * MOMENT_COUNT + MOMENT_VALUE] * volume;
        stars[i] *= factor;
        if (i < AUX_MOMENT_COUNT)
            row[LATTICE_AUX + i] *= factor;
    }
    // The components' stars would add up to all of them, had the kernels' factors not been rounded.
    // To first order, the excess is what that rounding took from the log-likelihood.
    double excess = -star_count;
    for (int k = 0; k < width; k++)
        excess += stars[k * MOMENT_COUNT + MOMENT_VALUE];
    ALONE ()
        row[LATTICE_LOG2] += excess * LOG2_E - star_count * log2(volume);
}

#endif
