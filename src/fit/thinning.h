// A few stars that stand for many.
#ifndef STARSIFT_FIT_THINNING_H
#define STARSIFT_FIT_THINNING_H

#include "model/problem.h"

// The scouts' problem, to be freed even after a failure. Its grids are at least as fine as those of
// real work. If it saves much, it has two stars from each of many compact cells that hold equal
// numbers. Such a sample follows the stripe's own lumps far more closely than a random one.
bool problem_thinned(struct problem *sample, const struct problem *problem,
                     struct starsift_error *error);

#endif
