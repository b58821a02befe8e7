// What a backend sums for the likelihoods: blocks of stars under one or more parameter sets.
#ifndef STARSIFT_LIKELIHOOD_STAR_BATCH_H
#define STARSIFT_LIKELIHOOD_STAR_BATCH_H

#include "likelihood/star_table.h"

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

// Fills in all but the integrals.
void mixture_init(struct mixture *mixture, const struct galaxy *galaxy);

// Unit u is block u % block_count under set u / block_count.
struct star_batch {
    const struct star_table *stars;
    const struct component *components; // `width` for each set
    const struct mixture *mixtures;     // one for each set
    size_t set_count;
    int width, depth; // as in struct batch
    size_t first_unit, unit_count;

    // A row for each unit. It starts with sums of log2 over the unit's stars: of each component's
    // term, then of their total. For a gradient there follow each component's moments, then the aux
    // term's, each summed as a part of its star's total.
    double *sums;
};

enum {
    AUX_MOMENT_COUNT = sizeof(struct aux_moments) / sizeof(double),
    MAX_STAR_ROW = MAX_COMPONENTS * (1 + MOMENT_COUNT) + 1 + AUX_MOMENT_COUNT,
};

static inline size_t star_row(int width, int depth)
{
    int length = width + 1 + (depth > 1 ? width * depth + AUX_MOMENT_COUNT : 0);
    return (size_t)length;
}

#endif
