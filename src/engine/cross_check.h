// Holds a grid's integrals against the reduced method on the CPU. That takes milliseconds and,
// unlike a sample, covers every cell that a GPU summed. It also finds the integrals of which cuts
// leave only rounding, so that every method and backend gives zero for them.
#ifndef STARSIFT_ENGINE_CROSS_CHECK_H
#define STARSIFT_ENGINE_CROSS_CHECK_H

#include "engine/backends.h"
#include "integral/reduced.h"

struct cross_check {
    // Set by the caller, in an otherwise zeroed check. It is the caller that frees the batch.
    const struct plan *plan;
    const struct backends *backends;
    struct reduced *reduced;

    struct batch batch;
    const struct component *components;
    int mismatches;
    double doubted[MAX_COMPONENTS]; // the sums at the last mismatch
};

// Starts on a set. Its galaxy and components must stay until it is judged.
bool cross_check_begin(struct cross_check *check, const struct galaxy *galaxy,
                       const struct component *components, struct starsift_error *error);

// Works for a few hundredths of a second at most, until its reduced method is finished.
bool cross_check_work(struct cross_check *check, struct starsift_error *error);

// Zeroes a finished position's sums where they are rounding, and sends it back to the start if they
// are in doubt. Fails if that keeps happening.
bool cross_check_judge(struct cross_check *check, struct grid_position *position,
                       struct starsift_error *error);

#endif
