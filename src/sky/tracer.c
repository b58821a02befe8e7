#include "sky/tracer.h"

#include "base/statistics.h"
#include "model/coordinates.h"
#include "model/selection.h"

const char *const tracer_preset_names[] = {"sdss-turnoff", "sdss-turnoff-plain", NULL};

struct tracer preset_tracer(enum tracer_preset preset)
{
    return (struct tracer){.preset = preset,
                           .magnitude = magnitude_of_distance(0.01),
                           .spread = turnoff_far_width(preset == TRACER_SDSS_TURNOFF) *
                                     DEPTH_PER_MAGNITUDE};
}

double tracer_reach(const struct tracer *tracer)
{
    return tracer->preset == TRACER_OWN ? 6 * tracer->spread : TURNOFF_REACH * DEPTH_PER_MAGNITUDE;
}

static double curve_at(const struct tracer *tracer, double depth)
{
    const double *depths = tracer->curve_depths, *values = tracer->curve_values;
    if (tracer->curve_count == 0)
        return 1;
    for (int i = 0; i < tracer->curve_count; i++)
        if (depth < depths[i])
            return i == 0 ? values[0]
                          : values[i] + (values[i - 1] - values[i]) * (depths[i] - depth) /
                                            (depths[i] - depths[i - 1]);
    return values[tracer->curve_count - 1];
}

struct scatter tracer_scatter(const struct tracer *tracer, double observed_depth)
{
    double sharpness = 1 / (2 * tracer->spread * tracer->spread);
    if (tracer->preset == TRACER_OWN)
        return (struct scatter){curve_at(tracer, observed_depth) * normal_density(0) /
                                    tracer->spread,
                                sharpness, sharpness};
    struct sight sight = turnoff_sight(tracer->preset == TRACER_SDSS_TURNOFF, exp(observed_depth));
    return (struct scatter){sight.scale / DEPTH_PER_MAGNITUDE,
                            sight.sharpness / (DEPTH_PER_MAGNITUDE * DEPTH_PER_MAGNITUDE),
                            sharpness};
}
