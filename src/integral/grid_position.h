// How far one set's grid sum has come. A zeroed position is the start.
#ifndef STARSIFT_INTEGRAL_GRID_POSITION_H
#define STARSIFT_INTEGRAL_GRID_POSITION_H

#include "base/kahan.h"
#include "model/model.h"

struct grid_position {
    // The next cell to sum. Rays count along nu first, then mu.
    int area; // the workunit's area_count once all are summed, with r_step and ray zero
    int r_step;
    int ray;
    struct kahan sums[MAX_COMPONENTS]; // over all cells before it, cuts subtracted
};

#endif
