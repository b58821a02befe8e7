// The loops over a mosaic's rays, for every backend. Include it after the arithmetic's definition.
#ifndef STARSIFT_BACKEND_MOSAIC_KERNEL_H
#define STARSIFT_BACKEND_MOSAIC_KERNEL_H

#include "backend/mosaic.h"
#include "model/galactic_formulas.h"

struct depths {
    int first, end;
};

// The depths from `near` to `far` kpc, at the first level whose step is at most `step`.
FORMULA struct depths depths_between(GLOBAL const struct blur_plan *plan, double near, double far,
                                     double step)
{
    int level = 0;
    double spacing = COARSEST_DEPTH_STEP;
    for (; level + 1 < DEPTH_LEVELS && spacing > step / plan->fineness; level++)
        spacing /= 2;
    int first = plan->firsts[level];
    double count = plan->firsts[level + 1] - first - SHELL_BLOCK;
    double low = near > 0 ? (log(near) - plan->first_depth) / spacing : 0;
    double high = (log(far) - plan->first_depth) / spacing + 1;
    struct depths depths = {first + (int)fmin(fmax(low + 1, 0.0), count),
                            first + (int)fmin(fmax(high, 0.0), count)};
    return depths;
}

FORMULA struct depths background_depths(GLOBAL const struct galactic_plan *galaxy,
                                        GLOBAL const struct blur_plan *plan,
                                        struct background_ray ray)
{
    double step = fmin(0.4 * background_scale(ray), 1.25 * galaxy->softness);
    return depths_between(plan, 0, 1e9, fmin(step, COARSEST_DEPTH_STEP));
}

// The step must resolve the Gaussian, and half of it that or the tracer's spread.
FORMULA struct depths gaussian_depths(GLOBAL const struct blur_plan *plan, struct gaussian gaussian)
{
    struct depths none = {0, 0};
    if (!(gaussian.far > gaussian.near && gaussian.far > 0))
        return none;
    double width = gaussian.sigma / (fmax(gaussian.peak, 0.0) + 3 * gaussian.sigma);
    double blurred = sqrt(width * width + plan->spread * plan->spread);
    return depths_between(plan, gaussian.near, gaussian.far, fmin(width, blurred / 2));
}

// These two are each other's transposes, for the depths from `first` that fit into one vector.
FORMULA void blur_forward(struct blur blur, int first, int end, real density, double *rates)
{
    double lanes[LANES];
    real_store(lanes, density);
    for (int i = end - first; i < LANES; i++)
        lanes[i] = 0;
    long length = blur.plan->shell_count;
    GLOBAL const double *shares = blur.shares + first * length;
    for (int g = blur.bands[2L * first], last = blur.bands[2L * (first + LANES) - 1]; g < last;
         g += LANES) {
        real sum = real_load(rates + g);
        EACH_LANE
        {
            sum = real_fma(real_of(lanes[lane]), real_load(shares + lane * length + g), sum);
        }
        real_store(rates + g, sum);
    }
}

FORMULA real blur_back(struct blur blur, int first, int end, const double *by_rate)
{
    real sums[LANES];
    double lanes[LANES];
    long length = blur.plan->shell_count;
    GLOBAL const double *shares = blur.shares + first * length;
    EACH_LANE
    {
        sums[lane] = real_of(0);
    }
    for (int g = blur.bands[2L * first], last = blur.bands[2L * (first + LANES) - 1]; g < last;
         g += LANES)
        EACH_LANE
        {
            sums[lane] =
                real_fma(real_load(shares + lane * length + g), real_load(by_rate + g), sums[lane]);
        }
    EACH_LANE
    {
        lanes[lane] = first + lane < end ? real_total(sums[lane]) : 0;
    }
    return real_load(lanes);
}

// The stars a steradian in each shell, of one component or of EVERY_COMPONENT.
FORMULA void ray_rates(GLOBAL const struct galactic_plan *galaxy, GLOBAL const double *constants,
                       struct blur blur, struct vector u, int component, double *rates)
{
    for (int g = 0; g < blur.plan->shell_count; g++)
        rates[g] = 0;
    if (component <= 0) {
        struct background_ray ray = background_along(galaxy, constants, u);
        struct depths depths = background_depths(galaxy, blur.plan, ray);
        for (int i = depths.first; i < depths.end; i += LANES) {
            real s = real_load(blur.distances + i);
            blur_forward(blur, i, depths.end, background_density(galaxy, constants, ray, s, s, 0),
                         rates);
        }
    }
    for (int k = 1; k < galactic_component_count(galaxy); k++) {
        if (component != EVERY_COMPONENT && component != k)
            continue;
        struct gaussian gaussian = gaussian_along(galaxy, constants, k, u);
        struct depths depths = gaussian_depths(blur.plan, gaussian);
        for (int i = depths.first; i < depths.end; i += LANES)
            blur_forward(blur, i, depths.end,
                         gaussian_density(gaussian, real_load(blur.distances + i)), rates);
    }
}

FORMULA void ray_back(GLOBAL const struct galactic_plan *galaxy, GLOBAL const double *constants,
                      struct blur blur, struct vector u, const double *by_rate,
                      GLOBAL double *gradient)
{
    struct background_ray ray = background_along(galaxy, constants, u);
    struct depths depths = background_depths(galaxy, blur.plan, ray);
    struct background_sums sums;
    background_begin(&sums);
    for (int i = depths.first; i < depths.end; i += LANES)
        (void)background_density(galaxy, constants, ray, real_load(blur.distances + i),
                                 blur_back(blur, i, depths.end, by_rate), &sums);
    background_back(gradient, u, &sums);
    for (int k = 1; k < galactic_component_count(galaxy); k++) {
        struct gaussian gaussian = gaussian_along(galaxy, constants, k, u);
        struct parabola_sums by = no_parabola_sums();
        depths = gaussian_depths(blur.plan, gaussian);
        for (int i = depths.first; i < depths.end; i += LANES) {
            real s = real_load(blur.distances + i);
            parabola_add(&by, s,
                         gaussian_density(gaussian, s) * blur_back(blur, i, depths.end, by_rate));
        }
        if (depths.first < depths.end)
            gaussian_back(galaxy, constants, gradient, k, u, parabola_total(by));
    }
}

// Fills a row with the sums over some rays' records.
FORMULA void sum_rays(GLOBAL const struct galactic_plan *galaxy, GLOBAL const double *constants,
                      struct blur blur, GLOBAL const double *records, int ray_count,
                      int wants_gradient, double price, GLOBAL double *row)
{
    int shell_count = blur.plan->shell_count;
    for (int i = 0; wants_gradient && i < galaxy->constant_count; i++)
        row[MOSAIC_GRADIENT + i] = 0;
    real volume = real_of(0), log2_sum = real_of(0);
    for (int ray = 0; ray < ray_count; ray++, records += RAY_LENGTH(shell_count)) {
        struct vector u = {records[0], records[1], records[2]};
        double rates[MAX_SHELLS];
        ray_rates(galaxy, constants, blur, u, EVERY_COMPONENT, rates);
        for (int g = 0; g < shell_count; g += LANES) {
            real rate = real_load(rates + g), weight = real_load(records + RAY_VOLUMES + g);
            real stars = real_load(records + RAY_VOLUMES + shell_count + g);
            volume = real_fma(weight, rate, volume);
            rate = real_if_below(real_of(0), real_abs(stars), rate, real_of(1));
            log2_sum = real_fma(stars, real_log2(rate), log2_sum);
            if (wants_gradient)
                real_store(rates + g, stars / rate - weight * price);
        }
        if (wants_gradient)
            ray_back(galaxy, constants, blur, u, rates, row + MOSAIC_GRADIENT);
    }
    row[MOSAIC_VOLUME] = real_total(volume);
    row[MOSAIC_LOG2] = real_total(log2_sum);
}

#endif
