// Holds a GPU's grid integrals against the reduced method on the CPU. That takes milliseconds and,
// unlike a sample, covers every cell.
#ifndef STARSIFT_RUN_CROSS_CHECK_H
#define STARSIFT_RUN_CROSS_CHECK_H

#include "integral/grid_position.h"
#include "run/plan.h"

struct cross_check;

struct cross_check *cross_check_create(struct plan *plan, struct starsift_error *error);
void cross_check_free(struct cross_check *check);

// Starts on a set. Its galaxy and components must stay until it is judged.
bool cross_check_begin(struct cross_check *check, const struct galaxy *galaxy,
                       const struct component *components, struct starsift_error *error);

// Works for a few hundredths of a second at most.
bool cross_check_work(struct cross_check *check, struct starsift_error *error);
bool cross_check_is_ready(const struct cross_check *check);

// Sends a finished position back to the start if its sums are in doubt. Fails if that keeps
// happening.
bool cross_check_judge(struct cross_check *check, struct grid_position *position,
                       struct starsift_error *error);

#endif
