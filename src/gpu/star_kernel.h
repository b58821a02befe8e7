// Sums blocks of stars. A warp takes a block. Lanes that choose together take the fewest nodes that
// serve all their stars.
#ifndef STARSIFT_GPU_STAR_KERNEL_H
#define STARSIFT_GPU_STAR_KERNEL_H

#define NODE_SPACE GLOBAL
#include "gpu/node_loop.h"

// clang-format off
DEVICE wide exact_quotient(wide a, wide b) { FOR_RAYS(wide, RAY(a, i) / RAY(b, i)); }
DEVICE real real_min(real a, real b) { return real_if_below(a, b, a, b); }
DEVICE real real_max(real a, real b) { return real_if_below(b, a, a, b); }
DEVICE real real_abs(real x) { return wide_abs(x); }
// clang-format on

// Rounded up.
DEVICE double real_greatest(real x)
{
    float greatest = NAN;
    EACH_RAY (i)
        greatest = fmax(greatest, rounded_up(RAY(x, i)));
    return lanes_greatest(greatest);
}

#include "backend/node_choice.h"

DEVICE void add_sides(int formula, bool deep, wide *moments, const struct star_unit *unit,
                      const struct component *component, struct path path,
                      struct node_choice choice)
{
    GLOBAL const struct star_block *block = unit->block;
    real sums[MOMENT_COUNT] = {0};
#pragma unroll 1
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++) {
        GLOBAL const struct sight_side *side = &unit->rules->sides[s];
        struct node_span span = s == NEAR_SIDE ? choice.sides[NEAR_SIDE] : choice.sides[FAR_SIDE];
        struct nodes nodes = {(GLOBAL const struct point *)side->nodes + span.first, span.count,
                              side->spreads + span.first, wide_load(block->sharpness)};
        if (side->shaded)
            sum_nodes((struct loop){formula, true, deep ? 1 : ORDER_STEP}, sums, component, path,
                      &nodes);
        else
            sum_nodes((struct loop){formula, false, deep ? 1 : ORDER_STEP}, sums, component, path,
                      &nodes);
    }
    add_moments(formula, deep, moments, component,
                (struct rays){wide_load(block->x), wide_load(block->y), wide_load(block->z)}, sums);
}

// Component k's moments for each of a lane's stars. The thresholds serve only the streams.
DEVICE void star_moments(bool deep, const struct star_unit *unit, int k,
                         const struct thresholds *thresholds, double log_tolerance, wide *moments)
{
    GLOBAL const struct star_block *block = unit->block;
    GLOBAL const struct sight_rules *rules = unit->rules;
    GLOBAL const struct mixture *mixture = unit->mixture;
    FOR_FORMULAS(struct component, component, unit->components + k);
    struct rays rays = {wide_load(block->x), wide_load(block->y), wide_load(block->z)};
    struct node_choice choice = all_nodes(rules);
    if (k > 0) {
        struct path path = stream_path(component, rays, wide_of(STREAM_HEADROOM));
        double log_gain = logarithm(mixture->weights[k]) - logarithm(fabs(mixture->integrals[k]));
        if (rules->tolerance > 0 && isfinite(log_gain))
            choice = stream_nodes(path, rules, thresholds->floor - log_gain,
                                  thresholds->unseen - log_gain, log_tolerance);
        add_sides(FORMULA_STREAM, deep, moments, unit, component, path, choice);
    } else {
        struct path path = halo_path(component, rays);
        if (rules->tolerance > 0)
            choice = halo_nodes(&unit->components[k].halo, path, rules, log_tolerance);
#define ADD_SIDES(NAME, name, word)                                                                \
    if (component->formula == FORMULA_##NAME)                                                      \
        add_sides(FORMULA_##NAME, deep, moments, unit, component, path, choice);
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
    FOR_RAYS(wide, lane_slot(i) < unit->star_count ? RAY(x, i) : 0);
}

// Returns each star's total. If `deep`, every component's moments are kept until that is known.
DEVICE wide sum_logarithms(bool deep, struct warp warp, const struct star_unit *unit,
                           GLOBAL double *sums, GLOBAL double *kept)
{
    GLOBAL const struct mixture *mixture = unit->mixture;
    double log_tolerance = logarithm(unit->rules->tolerance);
    struct thresholds thresholds = {0};
    wide totals = wide_of(0);
#pragma unroll 1
    for (int k = 0; k < unit->width; k++) {
        wide moments[MOMENT_COUNT] = {0};
        star_moments(deep, unit, k, &thresholds, log_tolerance, moments);
        if (k == 0)
            thresholds = thresholds_of(unit, wide_load(unit->block->scale), moments[MOMENT_VALUE]);
#pragma unroll
        for (int m = 0; m < MOMENT_COUNT; m++)
            EACH_RAY (i)
                if (deep)
                    kept[(k * MOMENT_COUNT + m) * BLOCK_STARS + lane_slot(i)] = RAY(moments[m], i);
        wide terms = exact_quotient(moments[MOMENT_VALUE], wide_of(mixture->integrals[k])) *
                     mixture->weights[k];
        totals += terms;
        wide is_floored =
            real_if_below(wide_abs(terms), real_of(mixture->floor), real_of(1), real_of(0));
        wide logs = real_log2(real_if_below(real_of(0), is_floored, real_of(1), terms)) +
                    is_floored * FLOORED_LOG2;
        warp_store_total(warp, &sums[k], wide_of(1), of_stars(unit, logs), false);
    }
    warp_store_total(warp, &sums[unit->width], wide_of(1), of_stars(unit, real_log2(totals)),
                     false);
    return totals;
}

DEVICE void sum_star_moments(struct warp warp, const struct star_unit *unit, wide totals,
                             GLOBAL const double *kept, GLOBAL double *sums)
{
    GLOBAL const struct mixture *mixture = unit->mixture;
    wide per_total = of_stars(unit, exact_quotient(wide_of(1), totals));
    for (int k = 0; k < unit->width; k++) {
        wide weights = per_total * (mixture->weights[k] / mixture->integrals[k]);
#pragma unroll
        for (int m = 0; m < MOMENT_COUNT; m++, kept += BLOCK_STARS)
            warp_store_total(warp, sums++, weights, wide_load(kept), false);
    }
    wide weights =
        per_total * wide_load(unit->block->scale) * (mixture->weights[0] / mixture->integrals[0]);
    warp_store_total(warp, &sums[0], weights, unit->aux ? wide_load(unit->aux->of_1) : wide_of(0),
                     false);
    warp_store_total(warp, &sums[1], weights, unit->aux ? wide_load(unit->aux->of_g) : wide_of(0),
                     false);
    warp_store_total(warp, &sums[2], weights, unit->aux ? wide_load(unit->aux->of_g2) : wide_of(0),
                     false);
}

#define STAR_BUFFERS                                                                               \
    GLOBAL const struct sight_rules *rules, GLOBAL const struct star_block *blocks,                \
        GLOBAL const struct aux_block *aux, GLOBAL const struct component *components,             \
        GLOBAL const struct mixture *mixtures, GLOBAL double *moments, GLOBAL double *sums

DEVICE void sum_star_blocks(bool deep, struct warp warp, const struct star_launch *launch,
                            STAR_BUFFERS)
{
    real_init();
    int first = block_column() * BLOCK_WARPS + warp_in_block(), width = launch->width;
    GLOBAL double *kept = moments + (deep ? (size_t)first * width * MOMENT_COUNT * BLOCK_STARS : 0);
    for (int index = first; index < launch->unit_count; index += column_count() * BLOCK_WARPS) {
        int set = (launch->first_unit + index) / launch->block_count;
        int block = (launch->first_unit + index) % launch->block_count;
        struct star_unit unit = {rules,
                                 blocks + block,
                                 launch->has_aux ? aux + block : 0,
                                 components + (size_t)set * width,
                                 mixtures + set,
                                 width,
                                 block + 1 < launch->block_count ? BLOCK_STARS
                                                                 : launch->last_block_stars};
        GLOBAL double *row = sums + (size_t)(launch->first_row + index) * launch->row;
        wide totals = sum_logarithms(deep, warp, &unit, row, kept);
        if (!deep)
            return;
        sum_star_moments(warp, &unit, totals, kept, row + width + 1);
    }
}

KERNEL RESIDENT(4) sum_stars(const struct star_launch launch, STAR_BUFFERS)
{
    DECLARE_WARP(warp);
    sum_star_blocks(false, warp, &launch, rules, blocks, aux, components, mixtures, moments, sums);
}

KERNEL RESIDENT(2) sum_deep_stars(const struct star_launch launch, STAR_BUFFERS)
{
    DECLARE_WARP(warp);
    sum_star_blocks(true, warp, &launch, rules, blocks, aux, components, mixtures, moments, sums);
}

#endif
