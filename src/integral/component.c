#include "integral/component.h"

#include <math.h>

// In this unit r0 is a power of two, which a float holds exactly. It is at least 8 kpc, which keeps
// the halo's powers within a float's range.
static double halo_unit(double r0)
{
    int exponent = 0;
    double mantissa = r0 == 0 ? 1 : frexp(fabs(r0), &exponent);
    return fmax(fabs(r0), 16 * mantissa);
}

static struct component background_component(const struct background *background)
{
    double unit = halo_unit(background->r0);
    struct component component = {.halo.inner = background->alpha,
                                  .halo.disk_share = background->disk_share};
    if (background->shape == HALO_BROKEN) {
        unit = SUN_DISTANCE;
        component.profile = PROFILE_BROKEN;
        component.halo.outer = background->delta;
        component.halo.share = background->halo_share;
    } else {
        component.profile =
            background->shape == HALO_HERNQUIST ? PROFILE_HERNQUIST : PROFILE_GENERAL;
        component.halo.outer = 3 - background->alpha + background->delta;
        component.halo.share = background->halo_share * pow(unit, -(3 + background->delta));
    }
    component.distance = SUN_DISTANCE / unit;
    component.halo.scale = 1 / unit;
    component.halo.vertical_scale = 1 / (unit * background->q);
    component.halo.r0 = background->r0 / unit;
    return component;
}

static struct component stream_component(const struct stream *stream)
{
    const double out_of_reach = 1000; // 2^(-x^2) is zero from about 33 on
    if (stream->vanishes)
        return (struct component){.profile = PROFILE_STREAM, .distance = out_of_reach};
    double scale = sqrt(LOG2_E / 2) / stream->sigma;
    return (struct component){.profile = PROFILE_STREAM,
                              .distance = stream->distance * scale,
                              .stream.towards = vector_scaled(stream->towards, scale),
                              .stream.across = vector_scaled(stream->across, scale)};
}

void components_init(struct component *components, const struct galaxy *galaxy)
{
    components[0] = background_component(&galaxy->background);
    for (int k = 0; k < galaxy->stream_count; k++)
        components[1 + k] = stream_component(&galaxy->streams[k]);
}
