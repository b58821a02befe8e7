// One block of stars, one in each lane: each component's probabilities, then the block's sums.
#ifndef STARSIFT_CPU_STAR_KERNEL_H
#define STARSIFT_CPU_STAR_KERNEL_H

#include "cpu/job_kernel.h"

#include "backend/node_choice.h"

enum { BLOCK_VECTORS = BLOCK_STARS / LANES };

FORMULA struct rays star_rays(const struct star_block *block, int at)
{
    return (struct rays){real_load(block->x + at), real_load(block->y + at),
                         real_load(block->z + at)};
}

FORMULA struct nodes star_nodes(const struct sight_side *side, struct node_span span,
                                const struct star_block *block, int at)
{
    return (struct nodes){side->nodes + span.first, span.count,
                          side->shaded ? side->spreads + span.first : NULL,
                          real_load(block->sharpness + at)};
}

static void fill_disk(const struct sight_rules *rules, struct star_block *block)
{
    const struct component disk = {.halo.disk_share = 1};
    for (int at = 0; at < BLOCK_STARS; at += LANES) {
        struct rays rays = star_rays(block, at);
        real moments[MOMENT_COUNT] = {0};
        for (int s = 0; s < SIGHT_SIDE_COUNT; s++)
            add_formula(FORMULA_DISK, false, moments, &disk, rays, disk_path(rays),
                        star_nodes(&rules->sides[s], rules->sides[s].all, block, at));
        real_store(block->disk + at, moments[MOMENT_VALUE]);
    }
}

// A component's moments go to consecutive rows of BLOCK_STARS.
FORMULA void store_moments(bool deep, const real *moments, real scale, double rescale, double *rows)
{
    for (size_t m = 0; m < (deep ? MOMENT_COUNT : 1); m++)
        real_store(rows + m * BLOCK_STARS, moments[m] * scale * rescale);
}

// Here and for the streams, a whole block's nodes are chosen before any are summed: choosing is a
// long chain of dependent steps, and the processor can overlap those of several vectors.
FORMULA void background_probabilities(bool deep, const struct star_unit *unit,
                                      double *probabilities)
{
    const struct sight_rules *rules = unit->rules;
    const struct star_block *block = unit->block;
    const struct component *halo = &unit->components[0];
    double log_tolerance = log2(rules->tolerance);
    struct path paths[BLOCK_VECTORS];
    struct node_choice choices[BLOCK_VECTORS];
    for (int v = 0, at = 0; v < BLOCK_VECTORS; v++, at += LANES) {
        paths[v] = halo_path(halo, star_rays(block, at));
        choices[v] = rules->tolerance > 0 ? halo_nodes(&halo->halo, paths[v], rules, log_tolerance)
                                          : all_nodes(rules);
    }
    for (int v = 0, at = 0; v < BLOCK_VECTORS; v++, at += LANES) {
        real moments[MOMENT_COUNT] = {0};
        disk_moments(moments, &halo->halo, real_load(block->disk + at));
        for (int s = 0; s < SIGHT_SIDE_COUNT; s++)
            add_halo(deep, moments, halo, star_rays(block, at), paths[v],
                     star_nodes(&rules->sides[s], choices[v].sides[s], block, at));
        if (unit->aux)
            moments[MOMENT_VALUE] += unit->mixture->aux_a * real_load(unit->aux->of_g2 + at) +
                                     unit->mixture->aux_b * real_load(unit->aux->of_g + at) +
                                     unit->mixture->aux_c * real_load(unit->aux->of_1 + at);
        store_moments(deep, moments, real_load(block->scale + at), 1, probabilities + at);
    }
}

// Without thresholds, every node is summed.
FORMULA void stream_probabilities(bool deep, const struct star_unit *unit, int k,
                                  const struct thresholds *thresholds, double *probabilities)
{
    const struct sight_rules *rules = unit->rules;
    const struct star_block *block = unit->block;
    const struct component *stream = &unit->components[k];
    double log_tolerance = log2(rules->tolerance);
    double log_gain = log2(unit->mixture->weights[k]) - log2(fabs(unit->mixture->integrals[k]));
    struct path paths[BLOCK_VECTORS];
    struct node_choice choices[BLOCK_VECTORS];
    for (int v = 0, at = 0; v < BLOCK_VECTORS; v++, at += LANES) {
        paths[v] = stream_path(stream, star_rays(block, at), real_of(STREAM_HEADROOM));
        choices[v] = thresholds && isfinite(log_gain)
                         ? stream_nodes(paths[v], rules, thresholds[v].floor - log_gain,
                                        thresholds[v].unseen - log_gain, log_tolerance)
                         : all_nodes(rules);
    }
    for (int v = 0, at = 0; v < BLOCK_VECTORS; v++, at += LANES) {
        real moments[MOMENT_COUNT] = {0};
        for (int s = 0; s < SIGHT_SIDE_COUNT; s++)
            add_formula(FORMULA_STREAM, deep, moments, stream, star_rays(block, at), paths[v],
                        star_nodes(&rules->sides[s], choices[v].sides[s], block, at));
        store_moments(deep, moments, real_load(block->scale + at), STREAM_RESCALE,
                      probabilities + at);
    }
}

FORMULA void unit_probabilities(bool deep, const struct star_unit *unit, double *probabilities)
{
    background_probabilities(deep, unit, probabilities);
    struct thresholds thresholds[BLOCK_VECTORS];
    bool reduced = unit->rules->tolerance > 0;
    for (int v = 0, at = 0; reduced && v < BLOCK_VECTORS; v++, at += LANES)
        thresholds[v] =
            thresholds_of(unit, real_load(unit->block->scale + at), real_load(probabilities + at));
    for (int k = 1; k < unit->width; k++)
        stream_probabilities(deep, unit, k, reduced ? thresholds : NULL,
                             probabilities + (size_t)k * (deep ? MOMENT_COUNT : 1) * BLOCK_STARS);
}

static void star_probabilities(const struct star_batch *batch, size_t index, double *probabilities)
{
    struct star_unit unit = star_unit_at(batch, index);
    if (batch->depth > 1)
        unit_probabilities(true, &unit, probabilities);
    else
        unit_probabilities(false, &unit, probabilities);
}

// The sum over a block's first `count` stars.
FORMULA double block_total(const real *values, size_t count)
{
    real sum = real_of(0);
    for (size_t v = 0; v < count / LANES; v++)
        sum += values[v];
    double total = real_total(sum);
    for (size_t lane = 0; lane < count % LANES; lane++)
        total += values[count / LANES][lane];
    return total;
}

static double weighted_total(const double *row, const real *weights, size_t count)
{
    real terms[BLOCK_VECTORS];
    for (size_t v = 0; v < BLOCK_VECTORS; v++)
        terms[v] = real_load(row + v * LANES) * weights[v];
    return block_total(terms, count);
}

static void sum_star_moments(const struct star_unit *unit, const double *rows, const real *totals,
                             size_t count, double *sums)
{
    const struct mixture *mixture = unit->mixture;
    real per_total[BLOCK_VECTORS];
    for (size_t v = 0; v < BLOCK_VECTORS; v++)
        per_total[v] = 1 / totals[v];
    for (int k = 0; k < unit->width; k++)
        for (int m = 0; m < MOMENT_COUNT; m++, rows += BLOCK_STARS)
            *sums++ = weighted_total(rows, per_total, count) / mixture->integrals[k] *
                      mixture->weights[k];

    memset(sums, 0, AUX_MOMENT_COUNT * sizeof *sums);
    if (!unit->aux)
        return;
    for (size_t v = 0; v < BLOCK_VECTORS; v++)
        per_total[v] *= real_load(unit->block->scale + v * LANES) *
                        (mixture->weights[0] / mixture->integrals[0]);
    sums[0] = weighted_total(unit->aux->of_1, per_total, count);
    sums[1] = weighted_total(unit->aux->of_g, per_total, count);
    sums[2] = weighted_total(unit->aux->of_g2, per_total, count);
}

static void star_logarithms(const struct star_batch *batch, size_t index,
                            const double *probabilities, double *sums)
{
    struct star_unit unit = star_unit_at(batch, index);
    const struct mixture *mixture = unit.mixture;
    size_t count = (size_t)unit.star_count;
    real totals[BLOCK_VECTORS] = {0}, logs[BLOCK_VECTORS];
    for (int k = 0; k < batch->width; k++) {
        const double *row = probabilities + (size_t)k * (size_t)batch->depth * BLOCK_STARS;
        for (size_t v = 0; v < BLOCK_VECTORS; v++) {
            real term = real_load(row + v * LANES) / mixture->integrals[k] * mixture->weights[k];
            totals[v] += term;
            logs[v] = real_select(real_abs(term) < mixture->floor, real_of(FLOORED_LOG2),
                                  real_log2(term));
        }
        sums[k] = block_total(logs, count);
    }
    for (int v = 0; v < BLOCK_VECTORS; v++)
        logs[v] = real_log2(totals[v] * 0x1p54) - 54; // lifted clear of the subnormal numbers
    sums[batch->width] = block_total(logs, count);
    if (batch->depth > 1)
        sum_star_moments(&unit, probabilities, totals, count, sums + batch->width + 1);
}

#endif
