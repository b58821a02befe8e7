// One component's integral by the reduced method: boxes are summed and split, the worst first,
// until their errors add up to less than the tolerance.
//
// It goes in rounds, so that a backend gets many boxes at once. What a round does depends on this
// integral alone, so the result does not depend on what else shares the batch.
#ifndef STARSIFT_INTEGRAL_REFINEMENT_H
#define STARSIFT_INTEGRAL_REFINEMENT_H

#include "base/kahan.h"
#include "integral/box.h"

enum refinement_state {
    REFINEMENT_WORKING,
    REFINEMENT_DONE,
    REFINEMENT_GAVE_UP, // the grid is the cheaper or the only way
};

struct box_list {
    struct box *boxes;
    size_t count, capacity;
};

struct refinement {
    // Set by the caller, in an otherwise zeroed refinement.
    const struct stripe_frame *frame;
    const struct galaxy *galaxy;
    int component;
    int component_index; // in the batch
    double tolerance;
    double point_budget;

    enum refinement_state state;
    double moments[MOMENT_COUNT], error; // the value and error are as of the last round
    double points;

    struct box_list open;              // a heap, the largest error on top
    struct box_list pending;           // with the backend
    struct kahan closed[MOMENT_COUNT]; // of boxes that need no more work
    double closed_magnitude;           // their values, signs aside
    double dropped_error;              // theirs, where it was too small to keep them for
    double rounding_error;             // theirs, where the rules differed only by rounding
    size_t summed_count, split_count;
};

// Adds a box to be integrated, given its segments and sign.
bool refinement_add(struct refinement *refinement, struct box box, struct starsift_error *error);

// Adds a round's jobs to the batch, or else leaves the working state.
bool refinement_fill(struct refinement *refinement, struct batch *batch,
                     struct starsift_error *error);

// Takes the answers to those jobs from *sums, and moves that past them.
bool refinement_advance(struct refinement *refinement, const double **sums, int depth,
                        struct starsift_error *error);

// Frees the boxes; the results stay.
void refinement_free(struct refinement *refinement);

#endif
