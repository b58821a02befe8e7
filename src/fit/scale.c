#include "fit/scale.h"

#include <math.h>

#include "model/density.h"

static const double least_share = 0.02;   // or a fading stream would take ever wilder steps
static const double least_sigma = 0.1;    // kpc
static const double distance_blur = 0.25; // of a star's distance, relative

// The units are rough: a search soon learns the rest.
static struct scale background_scale(const struct model *model, enum role role)
{
    static const struct scale scales[ROLE_AUX_A] = {
        [ROLE_BACKGROUND_EPSILON] = {.unit = 4},
        [ROLE_ALPHA] = {.unit = 4},
        [ROLE_Q] = {.knee = 0.01, .unit = 2},
        [ROLE_R0] = {.knee = 1, .unit = 3},
        [ROLE_DELTA] = {.unit = 3},
    };
    // The disk matters once its share reaches about a thousandth.
    if (role == ROLE_BACKGROUND_EPSILON && model->variant == MODEL_THICK_DISK)
        return (struct scale){.origin = 1, .knee = 1e-3, .unit = 6};
    return scales[role];
}

// A unit of any coefficient changes the density at a typical star by about its whole size.
static struct scale aux_scale(const struct background_parameters *background, enum role role)
{
    const double magnitude = 20, halo_density = 1e-6;
    double density = halo_density + fabs(background->aux_c) +
                     magnitude * (fabs(background->aux_b) + magnitude * fabs(background->aux_a));
    return (struct scale){.knee = density / pow(magnitude, ROLE_AUX_C - role), .unit = 1};
}

static struct scale stream_scale(const struct stream_parameters *stream, double share,
                                 enum role role)
{
    double unit = 2 / sqrt(fmax(share, least_share));
    double width = fmax(fabs(stream->sigma), least_sigma) / fmax(fabs(stream->r), 1); // radians
    switch (role) {
    case ROLE_MU:
        return (struct scale){.unit = unit * fmin(width, 0.5) / RADIANS_PER_DEGREE};
    case ROLE_R:
        return (struct scale){.knee = 2, .unit = unit * fmin(hypot(width, distance_blur), 1)};
    case ROLE_SIGMA:
        return (struct scale){.knee = least_sigma, .unit = 0.7 * unit};
    default:
        return (struct scale){.unit = unit};
    }
}

struct scale scale_at(const struct model *model, const union parameters *parameters, int index)
{
    int stream = stream_of_index(index);
    enum role role = role_of_index(index);
    if (role < ROLE_AUX_A)
        return background_scale(model, role);
    if (stream < 0)
        return aux_scale(&parameters->background, role);
    struct galaxy galaxy;
    galaxy_init(&galaxy, model, parameters);
    return stream_scale(&parameters->streams[stream], galaxy.weights[1 + stream], role);
}

double scale_coordinate(const struct scale *scale, double value)
{
    return (scale->knee > 0 ? asinh((value - scale->origin) / scale->knee) : value) / scale->unit;
}

double scale_value(const struct scale *scale, double coordinate)
{
    double warped = coordinate * scale->unit;
    return scale->knee > 0 ? scale->origin + scale->knee * sinh(warped) : warped;
}

double scale_slope(const struct scale *scale, double value)
{
    return scale->unit * (scale->knee > 0 ? hypot(value - scale->origin, scale->knee) : 1);
}
