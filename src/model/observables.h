// A stream as an observer would state it, where it crosses the stripe's plane.
#ifndef STARSIFT_MODEL_OBSERVABLES_H
#define STARSIFT_MODEL_OBSERVABLES_H

#include "model/problem.h"

enum observable {
    OBSERVABLE_RA, // J2000, degrees
    OBSERVABLE_DEC,
    OBSERVABLE_DISTANCE, // kpc
    OBSERVABLE_WIDTH,
    OBSERVABLE_POSITION_ANGLE, // of the axis on the sky, east of north; degrees
    OBSERVABLE_TILT,           // out of the sky's plane, away from us along that angle; degrees
    OBSERVABLE_STARS,
    OBSERVABLE_COUNT,
};

struct observables {
    double values[OBSERVABLE_COUNT];
};

// The right ascension lies from 0 to 360 and the position angle from 0 to 180; or each lies as near
// as it can to that of `near`, unless that is NULL.
struct observables stream_observables(const struct problem *problem,
                                      const union parameters *parameters, int stream,
                                      const struct observables *near);

#endif
