// Sums blocks of stars, over every node. A warp takes a block.
#ifndef STARSIFT_CUDA_STAR_KERNEL_CUH
#define STARSIFT_CUDA_STAR_KERNEL_CUH

#include "cuda/integrand.cuh"

// One block under one set.
struct star_unit {
    const struct sight_rules *rules;
    const struct star_block *block;
    const struct aux_block *aux;
    const struct component *components;
    const struct mixture *mixture;
    int width;
    int star_count; // from this block on
};

// Component k's moments for each of a lane's stars, but for the star's scale.
DEVICE void star_moments(bool deep, const struct star_unit *unit, int k,
                         double (*moments)[MOMENT_COUNT])
{
    const struct star_block *block = unit->block;
    const struct component *component = &unit->components[k];
    struct vector rays[LANE_RAYS];
    struct nodes nodes = {};
    EACH_RAY (i) {
        rays[i] = {block->x[lane_slot(i)], block->y[lane_slot(i)], block->z[lane_slot(i)]};
        nodes.sharpness[i] = block->sharpness[lane_slot(i)];
    }
#pragma unroll 1
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++) {
        const struct sight_side *side = &unit->rules->sides[s];
        nodes.points = (const struct node *)side->nodes;
        nodes.count = side->all.count;
        nodes.spreads = side->spreads;
        if (side->shaded)
            add_component(true, deep, component, rays, &nodes, moments);
        else if (nodes.count > 0)
            add_component(false, deep, component, rays, &nodes, moments);
    }
    if (k > 0)
        return;
    EACH_RAY (i) {
        int slot = lane_slot(i);
        add_disk_moments(component, block->disk[slot], moments[i]);
        if (unit->aux)
            moments[i][MOMENT_VALUE] += unit->mixture->aux_a * unit->aux->of_g2[slot] +
                                        unit->mixture->aux_b * unit->aux->of_g[slot] +
                                        unit->mixture->aux_c * unit->aux->of_1[slot];
    }
}

// Leaves each star's total in `totals`.
DEVICE void sum_logarithms(const struct star_unit *unit, double *totals, double *sums)
{
    const struct mixture *mixture = unit->mixture;
    for (int k = 0; k < unit->width; k++) {
        double moments[LANE_RAYS][MOMENT_COUNT] = {}, logs = 0;
        star_moments(false, unit, k, moments);
        EACH_RAY (i) {
            double probability = moments[i][MOMENT_VALUE] * unit->block->scale[lane_slot(i)];
            double term = probability / mixture->integrals[k] * mixture->weights[k];
            totals[i] += term;
            if (lane_slot(i) < unit->star_count)
                logs += fabs(term) < mixture->floor ? FLOORED_LOG2 : log2(term);
        }
        warp_store_total(&sums[k], logs);
    }
    double logs = 0;
    EACH_RAY (i)
        logs += lane_slot(i) < unit->star_count ? log2(totals[i]) : 0;
    warp_store_total(&sums[unit->width], logs);
}

// What makes component k's moments parts of each star's total.
DEVICE void part_weights(const struct star_unit *unit, int k, const double *totals, double *weights)
{
    double gain = unit->mixture->weights[k] / unit->mixture->integrals[k];
    EACH_RAY (i)
        weights[i] = lane_slot(i) < unit->star_count
                         ? gain * unit->block->scale[lane_slot(i)] / totals[i]
                         : 0;
}

// The densities are summed a second time, as registers cannot keep every component's moments until
// the totals are known.
DEVICE void sum_star_moments(const struct star_unit *unit, const double *totals, double *sums)
{
    double weights[LANE_RAYS], aux[LANE_RAYS][MOMENT_COUNT] = {};
    for (int k = 0; k < unit->width; k++, sums += MOMENT_COUNT) {
        double moments[LANE_RAYS][MOMENT_COUNT] = {};
        star_moments(true, unit, k, moments);
        part_weights(unit, k, totals, weights);
        store_moments(MOMENT_COUNT, moments, weights, sums);
    }
    if (unit->aux) {
        EACH_RAY (i) {
            aux[i][0] = unit->aux->of_1[lane_slot(i)];
            aux[i][1] = unit->aux->of_g[lane_slot(i)];
            aux[i][2] = unit->aux->of_g2[lane_slot(i)];
        }
    }
    part_weights(unit, 0, totals, weights);
    store_moments(AUX_MOMENT_COUNT, aux, weights, sums);
}

template <int depth>
static __global__ void __launch_bounds__(BLOCK_THREADS, resident_blocks(depth))
    sum_star_blocks(const struct star_launch launch)
{
    real_init();
    __syncthreads();
    size_t index = blockIdx.x * BLOCK_WARPS + threadIdx.x / WARP_LANES;
    if (index >= (size_t)launch.unit_count)
        return;
    size_t set = (launch.first_unit + index) / launch.block_count;
    size_t block = (launch.first_unit + index) % launch.block_count;
    struct star_unit unit = {launch.rules,
                             &launch.blocks[block],
                             launch.aux ? &launch.aux[block] : nullptr,
                             &launch.components[set * launch.width],
                             &launch.mixtures[set],
                             launch.width,
                             (int)(launch.star_count - block * BLOCK_STARS)};
    double totals[LANE_RAYS] = {}, *sums = launch.sums + index * launch.row_length;
    sum_logarithms(&unit, totals, sums);
    if (depth > 1)
        sum_star_moments(&unit, totals, sums + launch.width + 1);
}

#endif
