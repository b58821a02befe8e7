// The descriptor of a tidal stream: a straight cylinder with a Gaussian profile.
#include "model/density.h"
#include "model/formulas.h"

enum { EPSILON, MU, R, THETA, PHI, SIGMA }; // as in struct stream_parameters

static const double vanishing_sigma = 1e-4; // kpc; MilkyWay@home drops thinner streams
static const double least_share = 0.02;     // or a fading stream would take ever wilder steps
static const double least_sigma = 0.1;      // kpc
static const double distance_blur = 0.25;   // of a star's distance, relative

static struct parameter parameter(const struct model *model, int place)
{
    static const struct parameter table[STREAM_PARAMETER_COUNT] = {
        [EPSILON] = {"epsilon", .bounds = {-20, 20}, .likely = {-3, -1}, .reach = 1},
        [MU] = {"mu", "degrees", PARAMETER_LONGITUDE, .likely = {-INFINITY, INFINITY}, .reach = 10},
        [R] = {"r", "kpc", .bounds = {1, 100}, .likely = {4, 70}, .is_log_uniform = true},
        [THETA] = {"theta", "radians", PARAMETER_POLAR, .bounds = {0, PI},
                   .likely = {-INFINITY, INFINITY}, .reach = 0.5},
        [PHI] = {"phi", "radians", PARAMETER_AZIMUTH, .bounds = {0, PI},
                 .likely = {-INFINITY, INFINITY}, .reach = 0.5},
        [SIGMA] = {"sigma", "kpc", PARAMETER_WIDTH, .bounds = {0.1, 25}, .likely = {1, 10},
                   .is_log_uniform = true},
    };
    (void)model;
    struct parameter row = table[place];
    row.usual = NAN;
    row.is_free = true;
    return row;
}

static struct scale scale(const double *values, double share, int place)
{
    double unit = 2 / sqrt(fmax(share, least_share));
    double width = fmax(fabs(values[SIGMA]), least_sigma) / fmax(fabs(values[R]), 1); // radians
    switch (place) {
    case MU:
        return (struct scale){.unit = unit * fmin(width, 0.5) / RADIANS_PER_DEGREE};
    case R:
        return (struct scale){.knee = 2, .unit = unit * fmin(hypot(width, distance_blur), 1)};
    case SIGMA:
        return (struct scale){.knee = least_sigma, .unit = 0.7 * unit};
    default:
        return (struct scale){.unit = unit};
    }
}

static void prepare(struct galaxy *galaxy, int k, const struct model *model, const double *values)
{
    (void)model;
    // The unit vectors of theta and phi span the plane across the axis.
    double theta = values[THETA], phi = values[PHI];
    struct vector south = {cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)};
    struct vector east = {-sin(phi), cos(phi), 0};
    struct vector centre =
        vector_scaled(stripe_direction(&galaxy->frame, values[MU], 0), values[R]);
    double southward = vector_dot(centre, south), eastward = vector_dot(centre, east);
    double bearing = atan2(eastward, southward);
    struct stream stream = galaxy->streams[k - 1] = (struct stream){
        .towards = vector_step(vector_scaled(south, cos(bearing)), sin(bearing), east),
        .across = vector_step(vector_scaled(south, -sin(bearing)), cos(bearing), east),
        .distance = hypot(southward, eastward),
        .sigma = fabs(values[SIGMA]),
    };

    const double out_of_reach = 1000; // 2^(-x^2) is zero from about 33 on
    bool vanishes = stream.sigma <= vanishing_sigma;
    double units = vanishes ? 0 : sqrt(LOG2_E / 2) / stream.sigma; // a kpc
    galaxy->faults[k] = vanishes ? "vanishes: its sigma is 1e-4 kpc or less" : NULL;
    galaxy->components[k] = (struct component){
        FORMULA_STREAM, .cost = 1, .distance = vanishes ? out_of_reach : stream.distance * units,
        .stream = {vector_scaled(stream.towards, units), vector_scaled(stream.across, units),
                   vector_scaled(stream_axis(&stream), units)}};
}

static struct vector in_cross_section(const struct stream *stream, double beyond, double across)
{
    return vector_step(vector_scaled(stream->towards, beyond), across, stream->across);
}

// Moving the axis by d at some point along it changes the density there by 2 ln 2 (offset . d).
static void chain_rule(const struct galaxy *galaxy, int k, const struct model *model,
                       const double *values, const struct moments *moments, double *gradient)
{
    (void)model;
    const struct stream *stream = &galaxy->streams[k - 1];
    const double *net = moments->components[k], factor = 2 / LOG2_E;
    double units = sqrt(LOG2_E / 2) / stream->sigma, theta = values[THETA], phi = values[PHI];
    struct vector outward = stripe_direction(&galaxy->frame, values[MU], 0);
    struct vector forward = stripe_direction(&galaxy->frame, values[MU] + 90, 0);
    struct vector by_theta = {cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)};
    struct vector by_phi = {-sin(theta) * sin(phi), sin(theta) * cos(phi), 0};

    struct vector pull = in_cross_section(stream, net[MOMENT_BEYOND], net[MOMENT_ACROSS]);
    struct vector twist =
        in_cross_section(stream, net[MOMENT_BEYOND_AXIAL], net[MOMENT_ACROSS_AXIAL]);
    // The axis turns about the stream's centre, not about its nearest point to the Sun.
    twist =
        vector_step(twist, -(units * values[R] * vector_dot(outward, stream_axis(stream))), pull);
    gradient[MU] = factor * units * values[R] * RADIANS_PER_DEGREE * vector_dot(pull, forward);
    gradient[R] = factor * units * vector_dot(pull, outward);
    gradient[THETA] = factor * vector_dot(twist, by_theta);
    gradient[PHI] = factor * vector_dot(twist, by_phi);
    gradient[SIGMA] = factor * net[MOMENT_SQUARE] / values[SIGMA];
}

const struct density stream_density = {parameter, prepare, chain_rule, .scale = scale};
