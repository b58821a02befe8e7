// The functions of a stream's descriptor. A GPU compiles them too.
#ifndef STARSIFT_MODEL_STREAM_DENSITY_H
#define STARSIFT_MODEL_STREAM_DENSITY_H

#include "model/formulas.h"
#include "model/galaxy.h"
#include "model/scale.h"

// As in struct stream_parameters.
enum { STREAM_EPSILON, STREAM_MU, STREAM_R, STREAM_THETA, STREAM_PHI, STREAM_SIGMA };

static CONSTANT double vanishing_sigma = 1e-4; // kpc; MilkyWay@home drops thinner streams
static CONSTANT double least_share = 0.02;     // or a fading stream would take ever wilder steps
static CONSTANT double least_sigma = 0.1;      // kpc
static CONSTANT double distance_blur = 0.25;   // of a star's distance, relative

DEVICE struct scale stream_scale(GLOBAL const double *values, double share, int place)
{
    double unit = 2 / sqrt(fmax(share, least_share));
    double width = fmax(fabs(values[STREAM_SIGMA]), least_sigma) /
                   fmax(fabs(values[STREAM_R]), 1.0); // radians
    switch (place) {
    case STREAM_MU:
        return (struct scale){.unit = unit * fmin(width, 0.5) / RADIANS_PER_DEGREE};
    case STREAM_R:
        return (struct scale){.knee = 2, .unit = unit * fmin(hypot(width, distance_blur), 1.0)};
    case STREAM_SIGMA:
        return (struct scale){.knee = least_sigma, .unit = 0.7 * unit};
    default:
        return (struct scale){.unit = unit};
    }
}

DEVICE void stream_prepare(GLOBAL struct galaxy *galaxy, int k, GLOBAL const struct model *model,
                           GLOBAL const double *values)
{
    (void)model;
    // The unit vectors of theta and phi span the plane across the axis.
    double theta = values[STREAM_THETA], phi = values[STREAM_PHI];
    struct vector south = {cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)};
    struct vector east = {-sin(phi), cos(phi), 0};
    struct vector centre =
        vector_scaled(stripe_direction(&galaxy->frame, values[STREAM_MU], 0), values[STREAM_R]);
    double southward = vector_dot(centre, south), eastward = vector_dot(centre, east);
    double bearing = atan2(eastward, southward);
    GLOBAL struct stream *stream = &galaxy->streams[k - 1];
    *stream = (struct stream){
        .towards = vector_step(vector_scaled(south, cos(bearing)), sin(bearing), east),
        .across = vector_step(vector_scaled(south, -sin(bearing)), cos(bearing), east),
        .distance = hypot(southward, eastward),
        .sigma = fabs(values[STREAM_SIGMA]),
    };

    const double out_of_reach = 1000; // 2^(-x^2) is zero from about 33 on
    bool vanishes = stream->sigma <= vanishing_sigma;
    double units = vanishes ? 0 : sqrt(LOG2_E / 2) / stream->sigma; // a kpc
    galaxy->faults[k] = vanishes ? "vanishes: its sigma is 1e-4 kpc or less" : NULL;
    galaxy->components[k] = (struct component){
        .formula = FORMULA_STREAM,
        .cost = 1,
        .distance = vanishes ? out_of_reach : stream->distance * units,
        .stream = {vector_scaled(stream->towards, units), vector_scaled(stream->across, units),
                   vector_scaled(stream_axis(stream), units)}};
}

DEVICE struct vector in_cross_section(GLOBAL const struct stream *stream, double beyond,
                                      double across)
{
    return vector_step(vector_scaled(stream->towards, beyond), across, stream->across);
}

// Moving the axis by d at some point along it changes the density there by 2 ln 2 (offset . d).
DEVICE void stream_chain_rule(GLOBAL const struct galaxy *galaxy, int k,
                              GLOBAL const struct model *model, GLOBAL const double *values,
                              GLOBAL const struct moments *moments, GLOBAL double *gradient)
{
    (void)model;
    GLOBAL const struct stream *stream = &galaxy->streams[k - 1];
    GLOBAL const double *net = moments->components[k];
    const double factor = 2 / LOG2_E;
    double units = sqrt(LOG2_E / 2) / stream->sigma, theta = values[STREAM_THETA],
           phi = values[STREAM_PHI];
    struct vector outward = stripe_direction(&galaxy->frame, values[STREAM_MU], 0);
    struct vector forward = stripe_direction(&galaxy->frame, values[STREAM_MU] + 90, 0);
    struct vector by_theta = {cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)};
    struct vector by_phi = {-sin(theta) * sin(phi), sin(theta) * cos(phi), 0};

    struct vector pull = in_cross_section(stream, net[MOMENT_BEYOND], net[MOMENT_ACROSS]);
    struct vector twist =
        in_cross_section(stream, net[MOMENT_BEYOND_AXIAL], net[MOMENT_ACROSS_AXIAL]);
    // The axis turns about the stream's centre, not about its nearest point to the Sun.
    twist = vector_step(
        twist, -(units * values[STREAM_R] * vector_dot(outward, stream_axis(stream))), pull);
    gradient[STREAM_MU] =
        factor * units * values[STREAM_R] * RADIANS_PER_DEGREE * vector_dot(pull, forward);
    gradient[STREAM_R] = factor * units * vector_dot(pull, outward);
    gradient[STREAM_THETA] = factor * vector_dot(twist, by_theta);
    gradient[STREAM_PHI] = factor * vector_dot(twist, by_phi);
    gradient[STREAM_SIGMA] = factor * net[MOMENT_SQUARE] / values[STREAM_SIGMA];
}

#endif
