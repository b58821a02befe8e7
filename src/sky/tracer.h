// A kind of star: how well its distances are known, and what share of it is found at each.
#ifndef STARSIFT_SKY_TRACER_H
#define STARSIFT_SKY_TRACER_H

#include <math.h>

enum tracer_preset { TRACER_SDSS_TURNOFF, TRACER_SDSS_TURNOFF_PLAIN, TRACER_OWN };

extern const char *const tracer_preset_names[]; // then NULL

enum { MAX_CURVE_POINTS = 32 };

#define DEPTH_PER_MAGNITUDE (M_LN10 / 5) // a depth is ln of a distance in kpc

struct tracer {
    enum tracer_preset preset;
    int curve_count;  // of completeness, which is linear in between and level beyond
    double magnitude; // absolute; NaN if it has none
    double spread;    // of observed depth about the true one; a preset's least
    double curve_depths[MAX_CURVE_POINTS], curve_values[MAX_CURVE_POINTS];
};

struct tracer preset_tracer(enum tracer_preset preset);

static inline double tracer_depth_of_magnitude(const struct tracer *tracer, double magnitude)
{
    return (magnitude - tracer->magnitude - 10) * DEPTH_PER_MAGNITUDE;
}

// How far an observed depth may be from the true one.
double tracer_reach(const struct tracer *tracer);

// A star that is truly deeper by d is observed at some depth with a probability density of
// scale * exp(-sharpness * d^2), with the near sharpness if d is negative.
struct scatter {
    double scale, near_sharpness, far_sharpness;
};

struct scatter tracer_scatter(const struct tracer *tracer, double observed_depth);

#endif
