// One local search: from a starting point up to the nearest optimum.
#ifndef STARSIFT_FIT_CLIMB_H
#define STARSIFT_FIT_CLIMB_H

#include "fit/optimiser.h"
#include "fit/space.h"
#include "fit/workers.h"

struct climb {
    union parameters parameters; // the start, and then the best so far
    double fitness;              // of those, once there has been an evaluation
    int evaluations;
    bool finished; // rather than not begun, or cut short by the host or a time limit
};

struct climb_rules {
    const struct optimiser *optimiser;
    const struct space *space;
    double least_gain; // of fitness; a climb ends when a dozen evaluations bring less
    int patience;      // evaluations for each free parameter, at most
};

bool climb_perform(struct climb *climb, const struct climb_rules *rules, struct worker *worker,
                   struct starsift_error *error);

#endif
