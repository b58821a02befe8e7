// A few stars that stand for many.
#ifndef STARSIFT_FIT_THINNING_H
#define STARSIFT_FIT_THINNING_H

#include "input/workunit.h"

// Cuts the stripe into compact cells that hold equal numbers of stars, and takes two from each.
// Such a sample follows the stripe's own lumps far more closely than a random one. `count` is even,
// and less than the number of stars. The caller frees the result.
struct star *stars_thinned(const struct workunit *workunit, size_t count,
                           struct starsift_error *error);

#endif
