// The data that kernels read, laid out alike on the host and on any GPU. This and what it includes
// keep to what C, CUDA and OpenCL C have in common, and shared structs hold no pointer, bool or
// size_t.
#ifndef STARSIFT_BACKEND_LAYOUT_H
#define STARSIFT_BACKEND_LAYOUT_H

#include <stdalign.h>

#include "base/gauss_rule.h"
#include "base/portable.h"
#include "model/component.h"
#include "model/model.h"

enum { AUX_MOMENT_COUNT = 3 }; // as in struct aux_moments

struct angle_point {
    double cos, sin;
    double weight;
};

enum { MAX_JOB_RADII = MAX_CONVOLVE };

// A set of weighted rays, a set of weighted distances and some components. For each component the
// answer is the sum over rays and distances of ray weight * distance weight * density. Jobs refer
// to the batch's arrays by index, so that a GPU can take them as they are.
struct job {
    // Ray i pairs angles[first_mu + i / nu_count] with angles[first_nu + i % nu_count].
    int first_mu, first_nu, nu_count;
    int first_ray, ray_count;
    int first_radius, radius_count; // in order of distance, rising or falling
    int first_component;
};

// In a one-component likelihood, MilkyWay@home counts a star whose term is below the floor as
// 10^-241.
#define TERM_FLOOR 1e-15
#define FLOORED_LOG2 (-241 * 3.32192809488736234787)

// How one set's components mix. A star's term for component k is
// weights[k] * its probability / integrals[k].
struct mixture {
    double aux_a, aux_b, aux_c;
    double floor; // TERM_FLOOR, for weights that add up to 1
    double weights[MAX_COMPONENTS];
    double integrals[MAX_COMPONENTS];
};

// The nodes of a star's own sum, and shorter rules that stand in for them where a density is
// smooth enough. docs/reduced.md derives the bounds that decide it.
//
// The modified fit's weights have a crease at the star, so each side of it has its own rules. The
// near side's weights also change with the star's distance; that factor, the shading, is treated
// as part of the density.
enum { NEAR_SIDE, FAR_SIDE, SIGHT_SIDE_COUNT };

enum {
    ORDER_STEP = 2,
    ORDER_COUNT = MAX_GAUSS_ORDER / ORDER_STEP,
    ELLIPSE_COUNT = 4,
    RATIO_BINS = 256,
    MAX_SIDE_NODES = (MAX_CONVOLVE + 1) / 2 + ORDER_STEP * ORDER_COUNT * (ORDER_COUNT + 1) / 2,
};

// Some of a side's nodes.
struct node_span {
    int first, count;
};

// A Bernstein ellipse around a side's ratios. If a density stays below 2^m on it, the p-point rule
// is off by at most 2^(m + overhead - p / points_per_bit).
struct ellipse {
    double major, minor; // semi-axes, in half widths of the side
    double overhead;     // infinite where the shading cannot be continued that far
    double points_per_bit;
};

struct sight_side {
    // A node's place is its ratio. Its weight is shaded by 2^(-sharpness * spread).
    alignas(16) struct weighted_point nodes[MAX_SIDE_NODES]; // as a GPU loads them
    double spreads[MAX_SIDE_NODES];
    int shaded;

    struct node_span all;                // the model's own nodes, nearest first
    struct node_span gauss[ORDER_COUNT]; // rule i has up to (i + 1) * ORDER_STEP points
    int first_in_bin[RATIO_BINS + 1];    // the first of `all` that is not below each bin

    double centre, half_width;                // of the ratios
    double mean, variance;                    // of the ratios, by weight
    double least_log_weight, most_log_weight; // log2 of the total weight, over all stars
    struct ellipse ellipses[ELLIPSE_COUNT];
};

struct sight_rules {
    double tolerance; // relative, for each star and component; zero: always use every node
    struct sight_side sides[SIGHT_SIDE_COUNT];
};

// The shortest rule of at least `points` points; all the nodes if there is none, or for NaN.
DEVICE struct node_span sight_side_rule(GLOBAL const struct sight_side *side, double points)
{
    if (!(points < MAX_GAUSS_ORDER))
        return side->all;
    return side->gauss[points > 0 ? (int)(points / ORDER_STEP) : 0];
}

// The model's own nodes with ratios from `low` to `high`, and perhaps a few more.
DEVICE struct node_span sight_side_window(GLOBAL const struct sight_side *side, double low,
                                          double high)
{
    double start = side->centre - side->half_width, bins = RATIO_BINS / (2 * side->half_width);
    double low_bin = (low - start) * bins, high_bin = (high - start) * bins + 1;
    if (low_bin > RATIO_BINS || high_bin < 0 || low > high)
        return (struct node_span){0, 0};
    int first = low_bin > 0 ? side->first_in_bin[(int)low_bin] : 0;
    int end = high_bin < RATIO_BINS ? side->first_in_bin[(int)high_bin] : side->all.count;
    return (struct node_span){first, end - first};
}

enum { BLOCK_STARS = 128 }; // the unit of summation; the last digits depend on it

// The table's last block is filled up with copies of its last star.
struct star_block {
    double x[BLOCK_STARS], y[BLOCK_STARS], z[BLOCK_STARS]; // from the Sun, kpc
    double scale[BLOCK_STARS], sharpness[BLOCK_STARS];     // as in struct sight
    double disk[BLOCK_STARS]; // the disk's sum over the nodes, filled by the CPU's kernels
};

struct aux_block {
    double of_1[BLOCK_STARS], of_g[BLOCK_STARS], of_g2[BLOCK_STARS]; // as in struct aux_moments
};

// One block under one set.
struct star_unit {
    GLOBAL const struct sight_rules *rules;
    GLOBAL const struct star_block *block;
    GLOBAL const struct aux_block *aux;
    GLOBAL const struct component *components;
    GLOBAL const struct mixture *mixture;
    int width, star_count;
};

enum {
    LATTICE_TILE = 8, // rays that lie together in a table
    BLUR_ROWS = 4,
    MAX_LATTICE_DEPTHS = 384,
    MAX_LATTICE_MAGNITUDES = 160,
    LATTICE_STREAM_BITS = 48, // a stream's density counts down to 2 to minus this
};

// A set's row has the sum of stars * log2(probability), the stars' aux moments, each component's
// moments over the volume, and then over the stars, as in a star batch. A mixture's integrals are
// not read.
enum { LATTICE_LOG2, LATTICE_AUX, LATTICE_MOMENTS = LATTICE_AUX + AUX_MOMENT_COUNT };

DEVICE size_t lattice_row(int width)
{
    return LATTICE_MOMENTS + 2 * (size_t)width * MOMENT_COUNT;
}

#endif
