// The descriptor of a tidal stream: a straight cylinder with a Gaussian profile.
#include "model/density.h"
#include "model/stream_density.h"

static struct parameter parameter(const struct model *model, int place)
{
    static const struct parameter table[STREAM_PARAMETER_COUNT] = {
        [STREAM_EPSILON] = {"epsilon", .bounds = {-20, 20}, .likely = {-3, -1}, .reach = 1},
        [STREAM_MU] = {"mu", "degrees", PARAMETER_LONGITUDE, .likely = {-INFINITY, INFINITY},
                       .reach = 10},
        [STREAM_R] = {"r", "kpc", .bounds = {1, 100}, .likely = {4, 70}, .is_log_uniform = true},
        [STREAM_THETA] = {"theta", "radians", PARAMETER_POLAR, .bounds = {0, PI},
                          .likely = {-INFINITY, INFINITY}, .reach = 0.5},
        [STREAM_PHI] = {"phi", "radians", PARAMETER_AZIMUTH, .bounds = {0, PI},
                        .likely = {-INFINITY, INFINITY}, .reach = 0.5},
        [STREAM_SIGMA] = {"sigma", "kpc", PARAMETER_WIDTH, .bounds = {0.1, 25}, .likely = {1, 10},
                          .is_log_uniform = true},
    };
    (void)model;
    struct parameter row = table[place];
    row.usual = NAN;
    row.is_free = true;
    return row;
}

const struct density stream_density = {parameter, stream_prepare, stream_chain_rule,
                                       .scale = stream_scale};
