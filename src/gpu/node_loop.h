// Sums a formula along a thread's rays. Include it after real_double.h or real_single.h, with
// NODE_SPACE defined as LOCAL or GLOBAL, for where the nodes lie.
#ifndef STARSIFT_GPU_NODE_LOOP_H
#define STARSIFT_GPU_NODE_LOOP_H

// clang-format off
DEVICE real real_sqrt(real x) { FOR_RAYS(real, square_root(RAY(x, i))); }
DEVICE real real_exp2_biased(real x) { FOR_RAYS(real, exp2_biased(RAY(x, i))); }
// clang-format on

DEVICE real real_exp2(real x)
{
    return real_if_below(x, real_of(1024), real_exp2_biased(x + real_of(EXPONENT_BIAS)),
                         x * real_of(INFINITY));
}

#include "model/formulas.h"

// Aligned, so that one instruction loads it.
struct point {
    alignas(2 * sizeof(SCALAR)) SCALAR place;
    SCALAR weight;
};

// The nodes to sum over. With spreads, each ray's weights are shaded by 2^(-sharpness * spread).
struct nodes {
    NODE_SPACE const struct point *points;
    int count;
    NODE_SPACE const SCALAR *spreads;
    real sharpness;
};

// What a loop over nodes is compiled for: all three are constants.
struct loop {
    int formula;
    bool shaded;
    int group; // nodes in one turn
};

DEVICE void add_one_node(struct loop loop, real *sums, const struct component *component,
                         struct path path, const struct nodes *nodes, int j)
{
    struct point point = nodes->points[j];
    real weight = real_of(point.weight);
    struct node node = {real_of(point.place), weight, real_of(-0.0), weight};
    if (loop.shaded) {
        node.shade = -nodes->sharpness * nodes->spreads[j];
        node.shaded_weight = weight * real_exp2_biased(node.shade + real_of(EXPONENT_BIAS));
    }
    add_node(loop.formula, sums, component, path, node);
}

// Only this loop is in `real`.
DEVICE void sum_nodes(struct loop loop, real *sums, const struct component *component,
                      struct path path, const struct nodes *nodes)
{
    real settled = real_of(-0.0);
    int j = 0;
#pragma unroll 1
    for (; loop.group > 1 && j + loop.group <= nodes->count; j += loop.group) {
#pragma unroll
        for (int i = 0; i < NODE_GROUP; i++)
            if (i < loop.group)
                add_one_node(loop, sums, component, path, nodes, j + i);
        settle(&settled, &sums[SUM_VALUE]);
    }
#pragma unroll 1
    for (; j < nodes->count; j++)
        add_one_node(loop, sums, component, path, nodes, j);
    sums[SUM_VALUE] += settled;
}

#endif
