// The grid method: every cell, r step by r step.
//
// The unit of summation is a fixed tile of rays within one r step, and units are added in a fixed
// order. So the result cannot depend on the size of a batch, on threads or on a restart.
#ifndef STARSIFT_INTEGRAL_GRID_H
#define STARSIFT_INTEGRAL_GRID_H

#include "integral/grid_points.h"
#include "integral/grid_position.h"

bool grid_is_started(const struct grid_position *position);
bool grid_is_finished(const struct survey *survey, const struct grid_position *position);
double grid_fraction_done(const struct survey *survey, const struct grid_position *position);

// The densities in a whole tile, for one component.
double grid_tile_points(const struct survey *survey);

// Gives a new batch the memory of this survey's largest, and touches it. Otherwise a GPU would
// stand idle while its first batches are paged in.
bool grid_prepare_batch(const struct survey *survey, int width, struct batch *batch,
                        struct starsift_error *error);

// Fills an empty batch with the next tiles: at least one, about `points` densities' worth at most,
// and none past the end of the area or of an increment of `r_increment` steps (0: no increments).
bool grid_fill(const struct survey *survey, const struct grid_position *position, double points,
               int r_increment, struct batch *batch, struct starsift_error *error);

// Adds that batch's sums, and moves past its tiles.
void grid_advance(const struct survey *survey, struct grid_position *position,
                  const struct batch *batch);

#endif
