// Sums blocks of stars, over every node. A warp takes a block.
#ifndef STARSIFT_CUDA_STAR_KERNEL_CUH
#define STARSIFT_CUDA_STAR_KERNEL_CUH

#include "cuda/integrand.cuh"

// One component's weighted sum over the nodes of each of a lane's stars.
DEVICE void sum_sight_lines(const struct sight_rules *rules, const struct star_block *block,
                            const struct component *component, double *sums)
{
    struct vector rays[LANE_RAYS];
    struct nodes nodes = {};
    EACH_RAY (i) {
        rays[i] = {block->x[lane_slot(i)], block->y[lane_slot(i)], block->z[lane_slot(i)]};
        nodes.sharpness[i] = block->sharpness[lane_slot(i)];
    }
#pragma unroll 1
    for (int s = 0; s < SIDE_COUNT; s++) {
        const struct sight_side *side = &rules->sides[s];
        nodes.points = (const struct node *)side->nodes;
        nodes.count = side->all.count;
        nodes.spreads = side->spreads;
        if (side->shaded)
            add_component(true, component, rays, &nodes, sums);
        else if (nodes.count > 0)
            add_component(false, component, rays, &nodes, sums);
    }
}

// The parts of a star's background that were summed over its nodes once for all sets.
DEVICE double fixed_background(const struct star_launch *launch, size_t block, int slot,
                               const struct component *halo, const struct mixture *mixture)
{
    double sum = halo->halo.disk_share * launch->blocks[block].disk[slot];
    if (!launch->aux)
        return sum;
    const struct aux_block *aux = &launch->aux[block];
    return sum + mixture->aux_a * aux->of_g2[slot] + mixture->aux_b * aux->of_g[slot] +
           mixture->aux_c * aux->of_1[slot];
}

static __global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT_BLOCKS)
    sum_star_blocks(const struct star_launch launch)
{
    real_init();
    __syncthreads();
    int index = (int)(blockIdx.x * BLOCK_WARPS + threadIdx.x / WARP_LANES);
    if (index >= launch.unit_count)
        return;
    size_t unit = launch.first_unit + index;
    size_t set = unit / launch.block_count, block = unit % launch.block_count;
    size_t stars_left = launch.star_count - block * BLOCK_STARS;
    const struct mixture *mixture = &launch.mixtures[set];
    double *sums = launch.sums + (size_t)index * (launch.width + 1);

    double totals[LANE_RAYS] = {};
    for (int k = 0; k < launch.width; k++) {
        const struct component *component = &launch.components[set * launch.width + k];
        double along[LANE_RAYS] = {}, logs = 0;
        sum_sight_lines(launch.rules, &launch.blocks[block], component, along);
        EACH_RAY (i) {
            if (k == 0)
                along[i] += fixed_background(&launch, block, lane_slot(i), component, mixture);
            double probability = along[i] * launch.blocks[block].scale[lane_slot(i)];
            double term = probability / mixture->integrals[k] * mixture->weights[k];
            totals[i] += term;
            if ((size_t)lane_slot(i) < stars_left)
                logs += fabs(term) < mixture->floor ? FLOORED_LOG2 : log2(term);
        }
        warp_store_total(&sums[k], logs);
    }
    double logs = 0;
    EACH_RAY (i)
        logs += (size_t)lane_slot(i) < stars_left ? log2(totals[i]) : 0;
    warp_store_total(&sums[launch.width], logs);
}

#endif
