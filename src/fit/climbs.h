// Many climbs that go in step, as one batch.
#ifndef STARSIFT_FIT_CLIMBS_H
#define STARSIFT_FIT_CLIMBS_H

#include "fit/heights.h"
#include "fit/objective.h"

enum { MAX_CLIMBS = 2048 };

// Evaluates one point of each unfinished climb, and gives their number. If the objective is
// stopped, the climbs stay as they were.
bool climbs_step(struct climb *climbs, int count, const struct climb_rules *rules,
                 struct objective *objective, enum stage stage, size_t *stepped,
                 struct starsift_error *error);

// Takes them a leap further if a GPU can, and else a step. `heights` may be NULL. It gives no
// evaluations once they have all finished, or the objective is stopped.
bool climbs_advance(struct climb *climbs, struct heights *heights, int count,
                    const struct climb_rules *rules, struct objective *objective, enum stage stage,
                    size_t *evaluations, struct starsift_error *error);

#endif
