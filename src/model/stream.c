// The descriptor of a tidal stream: a straight cylinder with a Gaussian profile.
#include "model/density.h"

enum { EPSILON, MU, R, THETA, PHI, SIGMA }; // as in struct stream_parameters

static const double least_share = 0.02;   // or a fading stream would take ever wilder steps
static const double least_sigma = 0.1;    // kpc
static const double distance_blur = 0.25; // of a star's distance, relative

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

const struct density stream_density = {.parameter = parameter, .scale = scale};
