// Sums blocks of stars, over every node. A warp takes a block.
#ifndef STARSIFT_CUDA_STAR_KERNEL_CUH
#define STARSIFT_CUDA_STAR_KERNEL_CUH

#include "cuda/job_kernel.cuh"

// Component k's moments for each of a lane's stars, but for the star's scale.
DEVICE void star_moments(bool deep, const struct star_unit *unit, int k, wide *moments)
{
    const struct star_block *block = unit->block;
    const struct component *component = &unit->components[k];
    struct rays rays = {wide_load(block->x), wide_load(block->y), wide_load(block->z)};
    real sharpness = wide_load(block->sharpness);
#pragma unroll 1
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++) {
        const struct sight_side *side = &unit->rules->sides[s];
        struct nodes nodes = {(const struct point *)side->nodes, side->all.count, side->spreads,
                              sharpness};
        if (side->shaded)
            add_component(true, deep, moments, component, rays, &nodes);
        else if (nodes.count > 0)
            add_component(false, deep, moments, component, rays, &nodes);
    }
    if (k == 0)
        disk_moments(moments, &component->halo, wide_load(block->disk));
    if (k == 0 && unit->aux)
        moments[MOMENT_VALUE] += unit->mixture->aux_a * wide_load(unit->aux->of_g2) +
                                 unit->mixture->aux_b * wide_load(unit->aux->of_g) +
                                 unit->mixture->aux_c * wide_load(unit->aux->of_1);
}

// Zero for the copies that fill up the last block.
DEVICE wide of_stars(const struct star_unit *unit, wide x)
{
    FOR_RAYS(wide, lane_slot(i) < unit->star_count ? x.of[i] : 0);
}

// Returns each star's total.
DEVICE wide sum_logarithms(const struct star_unit *unit, double *sums)
{
    const struct mixture *mixture = unit->mixture;
    wide totals = 0;
    for (int k = 0; k < unit->width; k++) {
        wide moments[MOMENT_COUNT] = {};
        star_moments(false, unit, k, moments);
        wide terms = moments[MOMENT_VALUE] * wide_load(unit->block->scale) / mixture->integrals[k] *
                     mixture->weights[k];
        totals += terms;
        wide logs = real_if_below(wide_abs(terms), mixture->floor, FLOORED_LOG2, real_log2(terms));
        warp_store_total(&sums[k], 1, of_stars(unit, logs));
    }
    warp_store_total(&sums[unit->width], 1, of_stars(unit, real_log2(totals)));
    return totals;
}

// What makes component k's moments parts of each star's total.
DEVICE wide part_weights(const struct star_unit *unit, int k, wide totals)
{
    double gain = unit->mixture->weights[k] / unit->mixture->integrals[k];
    return of_stars(unit, gain * wide_load(unit->block->scale) / totals);
}

// The densities are summed a second time, as registers cannot keep every component's moments until
// the totals are known.
DEVICE void sum_star_moments(const struct star_unit *unit, wide totals, double *sums)
{
    for (int k = 0; k < unit->width; k++, sums += MOMENT_COUNT) {
        wide moments[MOMENT_COUNT] = {};
        star_moments(true, unit, k, moments);
        store_moments(MOMENT_COUNT, moments, part_weights(unit, k, totals), sums);
    }
    wide aux[AUX_MOMENT_COUNT] = {};
    if (unit->aux) {
        aux[0] = wide_load(unit->aux->of_1);
        aux[1] = wide_load(unit->aux->of_g);
        aux[2] = wide_load(unit->aux->of_g2);
    }
    store_moments(AUX_MOMENT_COUNT, aux, part_weights(unit, 0, totals), sums);
}

template <int depth>
static __global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(depth))
    sum_star_blocks(const struct star_batch launch, size_t row_length)
{
    real_init();
    __syncthreads();
    size_t index = blockIdx.x * BLOCK_WARPS + threadIdx.x / WARP_LANES;
    if (index >= launch.unit_count)
        return;
    struct star_unit unit = star_unit_at(&launch, launch.first_unit + index);
    double *sums = launch.sums + index * row_length;
    wide totals = sum_logarithms(&unit, sums);
    if (depth > 1)
        sum_star_moments(&unit, totals, sums + launch.width + 1);
}

#endif
