// The grid, a product of weighted points in mu, in nu and along the ray, and the method that sums
// every cell of it, r step by r step.
//
// The unit of summation is a fixed tile of rays within one r step, and units are added in a fixed
// order. So the result cannot depend on the size of a batch, on threads or on a restart.
#ifndef STARSIFT_INTEGRAL_GRID_H
#define STARSIFT_INTEGRAL_GRID_H

#include "backend/backend.h"
#include "base/kahan.h"
#include "model/selection.h"

// What an integral runs over. The selection and the areas belong to the caller.
struct grid {
    struct stripe_frame frame;
    const struct selection *selection;
    const struct area *areas; // the stripe, then its cuts
    int area_count;
};

static inline double area_sign(int area)
{
    return area == 0 ? 1 : -1;
}

struct weighted_point mu_point(const struct axis *mu, int step);
struct weighted_point nu_point(const struct axis *nu, int step);
struct angle_point angle_point(struct weighted_point point);

// The middle of an r step, weighted by its volume over a steradian.
struct weighted_point shell_middle(const struct axis *magnitude, int step);

// One r step's points, one for each node of the selection, the farthest first.
void shell_points(const struct selection *selection, const struct axis *magnitude, int step,
                  struct weighted_point *points);

// Cells times nodes.
double grid_point_count(const struct grid *grid);

// Over the whole grid, cuts subtracted. The aux term is the same on every ray, so needs no backend.
struct aux_moments grid_aux_moments(const struct grid *grid);

// How far one set's grid sum has come. A zeroed position is the start.
struct grid_position {
    // The next cell to sum. Rays count along nu first, then mu.
    int area; // the grid's area_count once all are summed, with r_step and ray zero
    int r_step;
    int ray;
    struct kahan sums[MAX_COMPONENTS]; // over all cells before it, cuts subtracted
};

bool grid_is_started(const struct grid_position *position);
bool grid_is_finished(const struct grid *grid, const struct grid_position *position);
double grid_fraction_done(const struct grid *grid, const struct grid_position *position);

// The densities in a whole tile, for one component.
double grid_tile_points(const struct grid *grid);

// Fills in a batch's negligible_bits, such that what may be left out of a component is at most
// `share` of its integral over the stripe. `volume` is the stripe's integral of 1.
void grid_negligible_bits(const struct grid *grid, const struct galaxy *galaxy, double volume,
                          double share, float *bits);

// Gives a new batch the memory of this survey's largest, and touches it. Otherwise a GPU would
// stand idle while its first batches are paged in.
bool grid_prepare_batch(const struct grid *grid, int width, struct batch *batch,
                        struct starsift_error *error);

// Fills an empty batch with the next tiles: at least one, about `points` densities' worth at most,
// and none past the end of the area or of an increment of `r_increment` steps (0: no increments).
bool grid_fill(const struct grid *grid, const struct grid_position *position, double points,
               int r_increment, struct batch *batch, struct starsift_error *error);

// Adds that batch's sums, and moves past its tiles.
void grid_advance(const struct grid *grid, struct grid_position *position,
                  const struct batch *batch);

#endif
