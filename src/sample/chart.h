// Coordinates in which the posterior is as nearly normal as may be, and the prior's spread is about
// 1. There is one for each of the space's coordinates.
//
// The bounds stay walls. A chart that pushed them out to infinity would bend every ridge that runs
// into one.
#ifndef STARSIFT_SAMPLE_CHART_H
#define STARSIFT_SAMPLE_CHART_H

#include "model/coordinates.h"
#include "sample/prior.h"

#define WALL 1.7320508075688772 // the root of 3, for a variance of 1

enum coordinate_kind {
    // The prior's share, from -WALL to WALL.
    COORDINATE_SHARE,
    // Two for mu and r: Cartesian in the stripe's plane, where a centre slides along straight
    // lines.
    COORDINATE_CENTRE,
    // Two for an axis that turns freely, with a normal prior. They cover the half of the sphere
    // around the pattern's axis, so that no edge or pole of theta and phi cuts through a peak.
    COORDINATE_AXIS,
};

struct chart {
    const struct priors *priors;
    int dimension;
    union parameters pattern; // gives the values that cannot move, and the streams' order
    enum coordinate_kind kinds[MAX_PARAMETERS];
    struct axis_chart {
        bool is_used;
        struct vector centre, across[2];
    } axes[MAX_STREAMS];
};

void chart_init(struct chart *chart, const struct priors *priors, const union parameters *pattern);

// Within the bounds, wherever the point is.
union parameters chart_parameters(const struct chart *chart, const double *point);

// The inverse, but clear of the walls and of infinity.
void chart_point(const struct chart *chart, const union parameters *parameters, double *point);

// How far a coordinate may surely move before it meets a wall; negative past one.
double chart_room(const struct chart *chart, const double *point, int coordinate);

// Whether a centre lies past its walls, and then a vector across them.
bool chart_overshoot(const struct chart *chart, const double *point, double *normal);

// ln of the prior's density, or -inf; with `repulsion`, times that power of u (1 - u) for each
// share u. `slopes`, of ln L by the point's parameters, becomes the gradient of their sum.
double chart_log_prior(const struct chart *chart, const double *point,
                       const union parameters *parameters, double repulsion,
                       const union parameters *slopes, double *gradient);

#endif
