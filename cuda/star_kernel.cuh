// Sums blocks of stars. A warp takes a block, and the fewest nodes that serve all its stars.
#ifndef STARSIFT_CUDA_STAR_KERNEL_CUH
#define STARSIFT_CUDA_STAR_KERNEL_CUH

#include "cuda/job_kernel.cuh"

// clang-format off
DEVICE real operator/(real a, real b) { return a * real_inverse(b); } // enough for choosing nodes
DEVICE wide exact_quotient(wide a, wide b) { FOR_RAYS(wide, a.of[i] / b.of[i]); }
DEVICE real real_min(real a, real b) { return real_if_below(a, b, a, b); }
DEVICE real real_max(real a, real b) { return real_if_below(b, a, a, b); }
DEVICE real real_abs(real x) { return wide_abs(x); }
// clang-format on

// Rounded up.
DEVICE double real_greatest(real x)
{
    float greatest = NAN;
    EACH_RAY (i)
        greatest = fmaxf(greatest, __double2float_ru(x.of[i]));
    return warp_greatest(greatest);
}

#include "backend/node_choice.h"

DEVICE void add_sides(int formula, bool deep, wide *moments, const struct star_unit *unit, int k,
                      struct path path, struct node_choice choice)
{
    const struct star_block *block = unit->block;
    real sums[MOMENT_COUNT] = {};
#pragma unroll 1
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++) {
        const struct sight_side *side = &unit->rules->sides[s];
        struct node_span span = s == NEAR_SIDE ? choice.sides[NEAR_SIDE] : choice.sides[FAR_SIDE];
        struct nodes nodes = {(const struct point *)side->nodes + span.first, span.count,
                              side->spreads + span.first, wide_load(block->sharpness)};
        if (side->shaded)
            sum_nodes({formula, true, deep ? 1 : ORDER_STEP}, sums, &unit->components[k], path,
                      &nodes);
        else
            sum_nodes({formula, false, deep ? 1 : ORDER_STEP}, sums, &unit->components[k], path,
                      &nodes);
    }
    add_moments(formula, deep, moments, &unit->components[k],
                {wide_load(block->x), wide_load(block->y), wide_load(block->z)}, sums);
}

// Component k's moments for each of a lane's stars. The thresholds serve only the streams.
DEVICE void star_moments(bool deep, const struct star_unit *unit, int k,
                         const struct thresholds *thresholds, double log_tolerance, wide *moments)
{
    const struct star_block *block = unit->block;
    const struct sight_rules *rules = unit->rules;
    const struct mixture *mixture = unit->mixture;
    const struct component *component = &unit->components[k];
    struct rays rays = {wide_load(block->x), wide_load(block->y), wide_load(block->z)};
    struct node_choice choice = all_nodes(rules);
    if (k > 0) {
        struct path path = stream_path(component, rays, STREAM_HEADROOM);
        double log_gain = logarithm(mixture->weights[k]) - logarithm(fabs(mixture->integrals[k]));
        if (rules->tolerance > 0 && isfinite(log_gain))
            choice = stream_nodes(path, rules, thresholds->floor - log_gain,
                                  thresholds->unseen - log_gain, log_tolerance);
        add_sides(FORMULA_STREAM, deep, moments, unit, k, path, choice);
    } else {
        struct path path = halo_path(component, rays);
        if (rules->tolerance > 0)
            choice = halo_nodes(&component->halo, path, rules, log_tolerance);
#define ADD_SIDES(NAME, name, word)                                                                \
    if (component->formula == FORMULA_##NAME)                                                      \
        add_sides(FORMULA_##NAME, deep, moments, unit, 0, path, choice);
        HALOS(ADD_SIDES)
        disk_moments(moments, &component->halo, wide_load(block->disk));
        if (unit->aux)
            moments[MOMENT_VALUE] += mixture->aux_a * wide_load(unit->aux->of_g2) +
                                     mixture->aux_b * wide_load(unit->aux->of_g) +
                                     mixture->aux_c * wide_load(unit->aux->of_1);
    }
    double rescale = k > 0 ? ldexp(1.0, -STREAM_HEADROOM) : 1;
#pragma unroll
    for (int m = 0; m < MOMENT_COUNT; m++)
        moments[m] = moments[m] * wide_load(block->scale) * rescale;
}

// Zero for the copies that fill up the last block.
DEVICE wide of_stars(const struct star_unit *unit, wide x)
{
    FOR_RAYS(wide, lane_slot(i) < unit->star_count ? x.of[i] : 0);
}

// Returns each star's total. If `deep`, every component's moments are kept until that is known.
DEVICE wide sum_logarithms(bool deep, const struct star_unit *unit, double *sums, double *kept)
{
    const struct mixture *mixture = unit->mixture;
    double log_tolerance = logarithm(unit->rules->tolerance);
    struct thresholds thresholds = {};
    wide totals = 0;
#pragma unroll 1
    for (int k = 0; k < unit->width; k++) {
        wide moments[MOMENT_COUNT] = {};
        star_moments(deep, unit, k, &thresholds, log_tolerance, moments);
        if (k == 0)
            thresholds = thresholds_of(unit, wide_load(unit->block->scale), moments[MOMENT_VALUE]);
#pragma unroll
        for (int m = 0; deep && m < MOMENT_COUNT; m++)
            EACH_RAY (i)
                kept[(k * MOMENT_COUNT + m) * BLOCK_STARS + lane_slot(i)] = moments[m].of[i];
        wide terms =
            exact_quotient(moments[MOMENT_VALUE], mixture->integrals[k]) * mixture->weights[k];
        totals += terms;
        wide is_floored = real_if_below(wide_abs(terms), mixture->floor, 1, 0);
        wide logs = real_log2(real_if_below(0, is_floored, 1, terms)) + is_floored * FLOORED_LOG2;
        warp_store_total(&sums[k], 1, of_stars(unit, logs));
    }
    warp_store_total(&sums[unit->width], 1, of_stars(unit, real_log2(totals)));
    return totals;
}

DEVICE void sum_star_moments(const struct star_unit *unit, wide totals, const double *kept,
                             double *sums)
{
    const struct mixture *mixture = unit->mixture;
    wide per_total = of_stars(unit, exact_quotient(1, totals));
    for (int k = 0; k < unit->width; k++) {
        wide weights = per_total * (mixture->weights[k] / mixture->integrals[k]);
#pragma unroll
        for (int m = 0; m < MOMENT_COUNT; m++, kept += BLOCK_STARS)
            warp_store_total(sums++, weights, wide_load(kept));
    }
    wide weights =
        per_total * wide_load(unit->block->scale) * (mixture->weights[0] / mixture->integrals[0]);
    warp_store_total(&sums[0], weights, unit->aux ? wide_load(unit->aux->of_1) : 0);
    warp_store_total(&sums[1], weights, unit->aux ? wide_load(unit->aux->of_g) : 0);
    warp_store_total(&sums[2], weights, unit->aux ? wide_load(unit->aux->of_g2) : 0);
}

DEVICE void sum_star_blocks(bool deep, const struct star_launch *launch)
{
    const struct star_batch *batch = &launch->batch;
    real_init();
    size_t warp = blockIdx.x * BLOCK_WARPS + warp_in_block();
    double *kept = launch->moments + warp * batch->width * MOMENT_COUNT * BLOCK_STARS;
    for (size_t index = warp; index < batch->unit_count; index += (size_t)gridDim.x * BLOCK_WARPS) {
        struct star_unit unit = star_unit_at(batch, batch->first_unit + index);
        double *sums = batch->sums + index * launch->row;
        wide totals = sum_logarithms(deep, &unit, sums, kept);
        if (!deep)
            return;
        sum_star_moments(&unit, totals, kept, sums + batch->width + 1);
    }
}

KERNEL RESIDENT(4) sum_stars(const struct star_launch launch)
{
    sum_star_blocks(false, &launch);
}

KERNEL RESIDENT(2) sum_deep_stars(const struct star_launch launch)
{
    sum_star_blocks(true, &launch);
}

#endif
