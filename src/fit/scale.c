#include "fit/scale.h"

#include <math.h>

#include "model/density.h"

static const double least_share = 0.02;   // or a fading stream would take ever wilder steps
static const double least_sigma = 0.1;    // kpc
static const double distance_blur = 0.25; // of a star's distance, relative

// The units are rough: a search soon learns the rest.
static struct scale background_scale(const struct model *model, enum role role)
{
    // The halo's density is about 1e-6 at a typical star, whose magnitude is about 20.
    static const struct scale scales[ROLE_EPSILON] = {
        [ROLE_BACKGROUND_EPSILON] = {.unit = 4},
        [ROLE_ALPHA] = {.unit = 4},
        [ROLE_Q] = {.knee = 0.01, .unit = 2},
        [ROLE_R0] = {.knee = 1, .unit = 3},
        [ROLE_DELTA] = {.unit = 3},
        [ROLE_AUX_A] = {.knee = 2.5e-9, .unit = 1},
        [ROLE_AUX_B] = {.knee = 5e-8, .unit = 1},
        [ROLE_AUX_C] = {.knee = 1e-6, .unit = 1},
    };
    // The disk matters once its share reaches about a thousandth.
    if (role == ROLE_BACKGROUND_EPSILON && model->variant == MODEL_THICK_DISK)
        return (struct scale){.origin = 1, .knee = 1e-3, .unit = 6};
    return scales[role];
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
    if (stream < 0)
        return background_scale(model, role_of_index(index));
    struct galaxy galaxy;
    galaxy_init(&galaxy, model, parameters);
    return stream_scale(&parameters->streams[stream], galaxy.weights[1 + stream],
                        role_of_index(index));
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
