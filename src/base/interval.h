// A range of real numbers, ends included.
#ifndef STARSIFT_BASE_INTERVAL_H
#define STARSIFT_BASE_INTERVAL_H

#include <math.h>

#include "base/portable.h"

struct interval {
    double low, high;
};

DEVICE double interval_middle(struct interval interval)
{
    return (interval.low + interval.high) / 2;
}

DEVICE double interval_clamp(struct interval interval, double value)
{
    return fmin(fmax(value, interval.low), interval.high);
}

#endif
