// Local searches, each from a starting point up to the nearest optimum, and the ranking of the
// optima that they reach.
#ifndef STARSIFT_FIT_CLIMB_H
#define STARSIFT_FIT_CLIMB_H

#include "engine/soundness.h"
#include "fit/optimiser.h"
#include "fit/space.h"
#include "fit/workers.h"

struct climb {
    union parameters parameters; // the start, and then the best so far
    double fitness;              // of those, once there has been an evaluation
    int evaluations;
    bool finished;    // rather than not begun, or cut short by the host or a time limit
    struct flaw flaw; // why it has no result, if so
};

struct climb_rules {
    const struct optimiser *optimiser;
    const struct space *space;
    double least_gain;           // of fitness; a climb ends when a dozen evaluations bring less
    int patience;                // evaluations for each free parameter, at most
    struct soundness *soundness; // unless NULL, a point whose model is unsound counts as failed
};

bool climb_perform(struct climb *climb, const struct climb_rules *rules, struct worker *worker,
                   struct starsift_error *error);

enum { MAX_RANKED = 16 };

struct ranking {
    int count;
    const struct climb *best[MAX_RANKED]; // the best climb to each optimum, highest first
};

// Whether two climbs ended at one optimum, in whatever order they hold its streams.
bool climbs_agree(const struct model *model, const struct climb *a, const struct climb *b);

// Whether it has reached any point with a finite fitness.
bool climb_has_result(const struct climb *climb);

size_t climbs_finished(const struct climb *climbs, size_t count);

// Of the climbs that have a result.
struct ranking climbs_ranked(const struct model *model, const struct climb *climbs, size_t count);

#endif
