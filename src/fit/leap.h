// A leap is many steps of many climbs on a lattice, which a GPU makes while the host sleeps.
#ifndef STARSIFT_FIT_LEAP_H
#define STARSIFT_FIT_LEAP_H

#include "fit/heights.h"
#include "fit/objective.h"

// Takes some of the unfinished climbs through a leap, and gives their evaluations. `heights` may be
// NULL. It makes none, and leaves the work to climbs_step, if the objective is stopped, the stage,
// the backend or the model allows no leap, or the GPU has failed a check, now or before.
bool climbs_leap(struct climb *climbs, struct heights *heights, int count,
                 const struct climb_rules *rules, struct objective *objective, enum stage stage,
                 size_t *evaluations, struct starsift_error *error);

#endif
