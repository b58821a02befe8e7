// The kernels for a survey's mosaics. A thread takes one ray under one set.
#ifndef STARSIFT_GPU_MOSAIC_KERNEL_H
#define STARSIFT_GPU_MOSAIC_KERNEL_H

#define real_sqrt sqrt
#define real_log2 log2
#define real_exp2 exp2
#include "backend/mosaic_kernel.h"
#include "gpu/kernels.h"

KERNEL sum_mosaic_rays(const struct mosaic_launch launch, GLOBAL const struct galactic_plan *galaxy,
                       GLOBAL const struct blur_plan *plan, GLOBAL const double *distances,
                       GLOBAL const int *bands, GLOBAL const double *shares,
                       GLOBAL const double *records, GLOBAL const double *constants,
                       GLOBAL const double *prices, GLOBAL double *rows)
{
    int index = block_column() * BLOCK_THREADS + thread_in_block();
    if (index >= launch.unit_count * MOSAIC_RAYS)
        return;
    int unit = launch.first_unit + index / MOSAIC_RAYS, set = unit / launch.tile_count;
    int wants_gradient = launch.row > MOSAIC_GRADIENT;
    long ray = (long)(unit % launch.tile_count) * MOSAIC_RAYS + index % MOSAIC_RAYS;
    struct blur blur = {plan, distances, bands, shares};
    sum_rays(galaxy, constants + (long)set * galaxy->constant_count, blur,
             records + ray * RAY_LENGTH(plan->shell_count), 1, wants_gradient,
             wants_gradient ? prices[set] : 0, rows + (long)index * launch.row);
}

KERNEL add_rows(const struct adding_launch launch, GLOBAL const double *rows, GLOBAL double *sums)
{
    int index = block_column() * BLOCK_THREADS + thread_in_block();
    if (index >= launch.group_count * launch.row)
        return;
    long group = index / launch.row;
    GLOBAL const double *term = rows + group * launch.group_rows * launch.row + index % launch.row;
    double sum = 0;
    for (int i = 0; i < launch.group_rows; i++, term += launch.row)
        sum += *term;
    sums[(long)launch.first_sum * launch.row + index] = sum;
}

#endif
