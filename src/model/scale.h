// The coordinates in which parameters are climbed and sampled.
#ifndef STARSIFT_MODEL_SCALE_H
#define STARSIFT_MODEL_SCALE_H

#include <math.h>

#include "base/portable.h"

// A coordinate in which the log-likelihood of one star curves about equally along every parameter,
// as a quasi-Newton search starts by assuming. It is asinh((value - origin) / knee) / unit, a
// logarithm that also passes through zero; or value / unit, if there is no knee.
struct scale {
    double origin, knee, unit;
};

DEVICE double scale_coordinate(const struct scale *scale, double value)
{
    return (scale->knee > 0 ? asinh((value - scale->origin) / scale->knee) : value) / scale->unit;
}

DEVICE double scale_value(const struct scale *scale, double coordinate)
{
    double warped = coordinate * scale->unit;
    return scale->knee > 0 ? scale->origin + scale->knee * sinh(warped) : warped;
}

// Of the value, by the coordinate.
DEVICE double scale_slope(const struct scale *scale, double value)
{
    return scale->unit * (scale->knee > 0 ? hypot(value - scale->origin, scale->knee) : 1);
}

#endif
