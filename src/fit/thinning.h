// A few stars that stand for many.
#ifndef STARSIFT_FIT_THINNING_H
#define STARSIFT_FIT_THINNING_H

#include "input/workunit.h"

// Cuts the stripe into `count` compact cells that hold equal numbers of stars, and takes one from
// each. Such a sample follows the stripe's own lumps far more closely than a random one. There must
// be at least `count` stars. The caller frees the result.
struct star *stars_thinned(const struct workunit *workunit, size_t count,
                           struct starsift_error *error);

#endif
