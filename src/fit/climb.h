// One local search: BFGS within bounds, up to the nearest optimum. A climb only says which point it
// wants evaluated and is told the answer, so that many can go in step and be saved at any time.
#ifndef STARSIFT_FIT_CLIMB_H
#define STARSIFT_FIT_CLIMB_H

#include "engine/flaw.h"
#include "fit/space.h"

struct set_result;

struct climb_rules {
    GLOBAL const struct space *space;
    double resolution; // widths stay at so many times their stream's distance or more; or 0
    double least_gain; // of fitness, that counts as progress
    double target;     // the best fitness known. The further below it, the more must be gained.
    int patience;      // evaluations for each coordinate, at most
    bool never_hops;   // it stays at its optimum, even if a mirror image is higher
    bool is_brief;     // it ends as soon as the curvature that it has learnt promises no gain
};

enum climb_phase { CLIMB_STARTING, CLIMB_STEPPING, CLIMB_HOPPING, CLIMB_FINISHED };

// A GPU is given a copy, and sets the pointers, which come last, anew.
struct climb {
    union parameters parameters; // the start, and then the best so far
    double fitness;              // of those; FAILED_FITNESS until there is one
    int evaluations;
    struct flaw flaw; // what last barred its way, unless it has gone on freely since

    enum climb_phase phase;
    int hop;                         // the next to try
    int updates, shortenings, quiet; // of the inverse; of this step; steps since a gain
    int unbarred;                    // whole steps since a flaw
    int holds[MAX_COMPONENTS];       // whether a flaw has ended that component's part in the climb
    int narrowings;                  // of the span across jumps
    double step, mark;

    // In scaled coordinates, in which it minimises the mean of -ln p. All lie in one block.
    GLOBAL double *gradient, *direction, *scales, *inverse; // the last is the Hessian's
    GLOBAL struct climb_scratch *scratch;                   // only while it advances
};

bool climb_init(struct climb *climb, const struct space *space, struct starsift_error *error);
void climb_free(struct climb *climb);

void climb_start(struct climb *climb, const union parameters *start);

// Starts a finished climb again from its end, for another likelihood of much the same curvature.
void climb_continue(struct climb *climb);

// The point that an unfinished climb wants evaluated.
union parameters climb_trial(const struct climb *climb, const struct climb_rules *rules);

// In scaled coordinates. Where the fitness jumps along a parameter, the climb wants the slope
// between points so far to each side; or none, if this is 0.
double climb_jump_span(const struct climb *climb);

// Tells it the result there. A result whose model is unsound counts as failed.
void climb_advance(struct climb *climb, const struct climb_rules *rules,
                   const union parameters *trial, const struct set_result *result,
                   const union parameters *gradient);

// What the fitness would gain, to first order, if the widths that the resolution holds up shrank
// by a factor of e. Zero if it holds up none.
double climb_pressure(const struct climb *climb, const struct climb_rules *rules);
static CONSTANT double pressure_share = 0.7; // that thinning has been seen to realise, at most

// Whether its counts are within their ranges.
bool climb_is_intact(const struct climb *climb, const struct space *space);

// These write or read. False if what was read cannot be one.
bool flaw_transfer(struct flaw *flaw, const struct space *space, struct archive *archive);
bool climb_transfer(struct climb *climb, const struct space *space, struct archive *archive);

#endif
