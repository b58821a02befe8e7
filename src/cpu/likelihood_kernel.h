// From the probabilities of one block of stars to its row of sums. Each lane takes a star.
#ifndef STARSIFT_CPU_LIKELIHOOD_KERNEL_H
#define STARSIFT_CPU_LIKELIHOOD_KERNEL_H

#include "cpu/star_kernel.h"

// The sum over a block's first `count` stars.
INLINE double block_total(const vec *values, size_t count)
{
    vec sum = vec_of(0);
    for (size_t v = 0; v < count / LANES; v++)
        sum += values[v];
    double total = vec_total(sum);
    for (size_t lane = 0; lane < count % LANES; lane++)
        total += values[count / LANES][lane];
    return total;
}

static double weighted_total(const double *row, const vec *weights, size_t count)
{
    vec terms[BLOCK_VECTORS];
    for (size_t v = 0; v < BLOCK_VECTORS; v++)
        terms[v] = vec_load(row + v * LANES) * weights[v];
    return block_total(terms, count);
}

static void sum_star_moments(const struct star_batch *batch, size_t index, const double *rows,
                             const vec *totals, size_t count, double *sums)
{
    const struct star_table *stars = batch->stars;
    const struct mixture *mixture = &batch->mixtures[index / stars->block_count];
    vec per_total[BLOCK_VECTORS];
    for (size_t v = 0; v < BLOCK_VECTORS; v++)
        per_total[v] = 1 / totals[v];
    for (int k = 0; k < batch->width; k++)
        for (int m = 0; m < MOMENT_COUNT; m++, rows += BLOCK_STARS)
            *sums++ = weighted_total(rows, per_total, count) / mixture->integrals[k] *
                      mixture->weights[k];

    memset(sums, 0, AUX_MOMENT_COUNT * sizeof *sums);
    if (!stars->aux)
        return;
    size_t block = index % stars->block_count;
    for (size_t v = 0; v < BLOCK_VECTORS; v++)
        per_total[v] *= vec_load(stars->blocks[block].scale + v * LANES) *
                        (mixture->weights[0] / mixture->integrals[0]);
    sums[0] = weighted_total(stars->aux[block].of_1, per_total, count);
    sums[1] = weighted_total(stars->aux[block].of_g, per_total, count);
    sums[2] = weighted_total(stars->aux[block].of_g2, per_total, count);
}

static void star_logarithms(const struct star_batch *batch, size_t index,
                            const double *probabilities, double *sums)
{
    const struct star_table *stars = batch->stars;
    const struct mixture *mixture = &batch->mixtures[index / stars->block_count];
    size_t left = stars->star_count - index % stars->block_count * BLOCK_STARS;
    size_t count = left < BLOCK_STARS ? left : BLOCK_STARS;
    vec totals[BLOCK_VECTORS] = {0}, logs[BLOCK_VECTORS];
    for (int k = 0; k < batch->width; k++) {
        const double *row = probabilities + (size_t)k * (size_t)batch->depth * BLOCK_STARS;
        for (size_t v = 0; v < BLOCK_VECTORS; v++) {
            vec term = vec_load(row + v * LANES) / mixture->integrals[k] * mixture->weights[k];
            totals[v] += term;
            logs[v] =
                vec_select(vec_abs(term) < mixture->floor, vec_of(FLOORED_LOG2), vec_log2(term));
        }
        sums[k] = block_total(logs, count);
    }
    for (int v = 0; v < BLOCK_VECTORS; v++)
        logs[v] = vec_log2(totals[v] * 0x1p54) - 54; // lifted clear of the subnormal numbers
    sums[batch->width] = block_total(logs, count);
    if (batch->depth > 1)
        sum_star_moments(batch, index, probabilities, totals, count, sums + batch->width + 1);
}

#endif
