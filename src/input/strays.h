// Stars outside the workunit's area, or inside its cuts. They count in the likelihood as any other
// does, though the integrals do not cover them.
#ifndef STARSIFT_INPUT_STRAYS_H
#define STARSIFT_INPUT_STRAYS_H

#include "input/workunit.h"
#include "model/coordinates.h"

enum stray { STRAY_NU, STRAY_MU, STRAY_MAGNITUDE, STRAY_CUT, STRAY_NOT };

// The first that applies.
enum stray stray_reason(const struct workunit *workunit, struct stripe_angles angles,
                        double magnitude);

// Counts the workunit's stars that are strays, or those that are not. Unless `chosen` is NULL, they
// are copied there in order; it may be the workunit's own list.
size_t strays_choose(const struct workunit *workunit, bool strays, struct star *chosen);

#endif
