// The reduced method: the grid's own sum from a ten-thousandth of its points, for a few parameter
// sets at a time. docs/reduced.md explains it.
#ifndef STARSIFT_INTEGRAL_REDUCED_H
#define STARSIFT_INTEGRAL_REDUCED_H

#include "cpu/cpu.h"
#include "integral/axis_tree.h"

enum { MAX_REDUCED_INTEGRALS = 2048 }; // sets times components, at a time

// For one integral: a few tenths of a second on one core, and thrice what a broken power law needs.
// A halo with several breaks gets a budget for each.
#define BRIEF_POINT_BUDGET 3e8

struct reduced;

struct set_sums {
    bool vouched;                                 // if not, only the grid can give this set's sums
    double moments[MAX_COMPONENTS][MOMENT_COUNT]; // as deep as the batches were
    double errors[MAX_COMPONENTS];                // estimated, absolute
    bool is_cancelled[MAX_COMPONENTS];            // cuts leave only rounding, so it is zero
    double points;
};

// The survey, its trees and the pool must outlive it.
struct reduced *reduced_create(const struct grid *grid, struct axis_trees *trees, struct pool *pool,
                               struct starsift_error *error);
void reduced_free(struct reduced *reduced);

// Starts on new sets. The galaxies must stay until they are finished. An integral that would
// take more than `point_budget` points is given up.
bool reduced_begin(struct reduced *reduced, const struct galaxy *galaxies, size_t set_count,
                   double tolerance, double point_budget, struct starsift_error *error);

// Leaves one of them at zero.
void reduced_skip(struct reduced *reduced, size_t set, int component);

bool reduced_is_finished(const struct reduced *reduced);

// Has the backend sum about `points` densities' worth of boxes at most, in the batch given, which
// is empty and of width 1 over all the sets' components.
bool reduced_step(struct reduced *reduced, struct backend *backend, double points,
                  struct batch *batch, struct starsift_error *error);

struct set_sums reduced_sums(const struct reduced *reduced, size_t set);

#endif
