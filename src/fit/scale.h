// Coordinates in which the log-likelihood of one star curves about equally along every parameter.
// A quasi-Newton search starts by assuming just that.
#ifndef STARSIFT_FIT_SCALE_H
#define STARSIFT_FIT_SCALE_H

#include "fit/space.h"

// coordinate = asinh((value - origin) / knee) / unit: a logarithm that also passes through zero.
// Without a knee, coordinate = value / unit.
struct scale {
    double origin, knee, unit;
};

// Suits the neighbourhood of these parameters.
struct scale scale_at(const struct model *model, const union parameters *parameters, int index);

double scale_coordinate(const struct scale *scale, double value);
double scale_value(const struct scale *scale, double coordinate);

// The change of the value for a unit of the coordinate.
double scale_slope(const struct scale *scale, double value);

#endif
