// The stars as the kernels want them, with all that no parameter set can change worked out once.
#ifndef STARSIFT_BACKEND_STAR_TABLE_H
#define STARSIFT_BACKEND_STAR_TABLE_H

#include <stdalign.h>
#include <stdint.h>

#include "base/error.h"
#include "base/gauss_rule.h"
#include "model/selection.h"

#ifndef DEVICE // how a GPU's kernels declare their functions
#define DEVICE static inline
#endif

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
    bool shaded;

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
DEVICE struct node_span sight_side_rule(const struct sight_side *side, double points)
{
    if (!(points < MAX_GAUSS_ORDER))
        return side->all;
    return side->gauss[points > 0 ? (int)(points / ORDER_STEP) : 0];
}

// The model's own nodes with ratios from `low` to `high`, and perhaps a few more.
DEVICE struct node_span sight_side_window(const struct sight_side *side, double low, double high)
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

// Stars are sorted so that neighbours, which share a vector, need much the same nodes.
struct star_table {
    size_t star_count, block_count;
    uint32_t *file_index; // of each star
    struct star_block *blocks;
    struct aux_block *aux; // NULL without an aux term
    struct sight_rules rules;
};

// The blocks start empty. `tolerance` is that of struct sight_rules.
struct star_table *star_table_create(const struct star *stars, size_t star_count,
                                     const struct selection *selection, bool aux_term,
                                     double tolerance, struct starsift_error *error);
// Fills in all of a block but its disk, from the stars and selection that the table was made for.
void star_table_fill(struct star_table *table, size_t block, const struct star *stars,
                     const struct selection *selection);

void star_table_free(struct star_table *table);

#endif
