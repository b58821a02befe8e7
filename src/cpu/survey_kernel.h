// A survey's sums: a mosaic's rays, and one star's own line of sight.
#ifndef STARSIFT_CPU_SURVEY_KERNEL_H
#define STARSIFT_CPU_SURVEY_KERNEL_H

#include "cpu/cpu.h"
#include "cpu/vector.h"

#include "backend/mosaic_kernel.h"

static void sum_tile(const struct mosaic_batch *batch, size_t set, size_t tile, double *row)
{
    const double *constants = batch->constants + set * (size_t)batch->galaxy->constant_count;
    sum_rays(batch->galaxy, constants, batch->blur,
             batch->records + tile * mosaic_tile_length(batch->blur.plan), MOSAIC_RAYS,
             batch->prices != NULL, batch->prices ? batch->prices[set] : 0, row);
}

static void shell_rates(const struct galactic_plan *galaxy, const double *constants,
                        struct blur blur, struct vector u, int component, double *rates)
{
    ray_rates(galaxy, constants, blur, u, component, rates);
}

// A stretch of one of a sightline's sides, in ln distance from the star.
struct stretch {
    double low, length, sharpness;
};

FORMULA struct stretch stretch_within(const struct sightline *line, int side, double low,
                                      double high)
{
    low = fmax(low, side ? 0 : -line->reach);
    high = fmin(high, side + 1 < line->sides ? 0 : line->reach);
    return (struct stretch){low, high - low, side ? line->far_sharpness : line->near_sharpness};
}

// Returns the weight of the nodes from `first` on.
FORMULA real stretch_nodes(const struct sightline *line, struct stretch stretch, int first, real *s)
{
    real offset = real_load(line->places + first) * stretch.length + stretch.low;
    *s = real_exp2((offset + line->log_distance) * LOG2_E);
    return real_load(line->weights + first) * stretch.length * *s * *s * *s *
           real_exp2(offset * offset * (-stretch.sharpness * LOG2_E));
}

FORMULA double sight_background(const struct galactic_plan *galaxy, const double *constants,
                                const struct sightline *line, double factor, double *gradient)
{
    struct background_ray ray = background_along(galaxy, constants, line->direction);
    double scale = fmin(background_scale(ray), 3 * galaxy->softness);
    int pieces = line->sides * (int)fmin(ceil(line->reach / (4 * scale)), 64);
    double length = 2 * line->reach / pieces;
    struct background_sums sums;
    background_begin(&sums);
    real total = real_of(0), s;
    for (int piece = 0; piece < pieces; piece++) {
        double low = piece * length - line->reach;
        struct stretch stretch =
            stretch_within(line, piece * line->sides / pieces, low, low + length);
        for (int i = 0; i < SIGHTLINE_NODES; i += LANES) {
            real weight = stretch_nodes(line, stretch, i, &s);
            total += weight * background_density(galaxy, constants, ray, s, weight * factor,
                                                 gradient ? &sums : NULL);
        }
    }
    if (gradient)
        background_back(gradient, line->direction, &sums);
    return real_total(total);
}

FORMULA double sight_gaussian(const struct galactic_plan *galaxy, const double *constants,
                              const struct sightline *line, int component, double factor,
                              double *gradient)
{
    struct gaussian gaussian = gaussian_along(galaxy, constants, component, line->direction);
    if (!(gaussian.far > gaussian.near && gaussian.far > 0))
        return 0;
    double low = gaussian.near > 0 ? log(gaussian.near) - line->log_distance : -line->reach;
    double high = log(gaussian.far) - line->log_distance;
    struct parabola_sums sums = no_parabola_sums();
    for (int side = 0; side < line->sides; side++) {
        struct stretch stretch = stretch_within(line, side, low, high);
        for (int i = 0; stretch.length > 0 && i < SIGHTLINE_NODES; i += LANES) {
            real s, weight = stretch_nodes(line, stretch, i, &s);
            parabola_add(&sums, s, weight * gaussian_density(gaussian, s));
        }
    }
    struct parabola by = parabola_total(sums);
    if (gradient)
        gaussian_back(galaxy, constants, gradient, component, line->direction,
                      (struct parabola){factor * by.a, factor * by.b, factor * by.c});
    return by.c;
}

static double star_rates(const struct galactic_plan *galaxy, const double *constants,
                         const struct sightline *line, double *rates, double *gradient)
{
    double total = rates[0] = sight_background(galaxy, constants, line, 0, NULL);
    for (int k = 1; k < galactic_component_count(galaxy); k++)
        total += rates[k] = sight_gaussian(galaxy, constants, line, k, 0, NULL);
    if (gradient)
        (void)sight_background(galaxy, constants, line, 1 / total, gradient);
    for (int k = 1; gradient && k < galactic_component_count(galaxy); k++)
        if (rates[k] > 0)
            (void)sight_gaussian(galaxy, constants, line, k, 1 / total, gradient);
    return total;
}

#endif
