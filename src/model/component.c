#include "model/component.h"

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
    static const enum profile profiles[] = {[HALO_HERNQUIST] = PROFILE_HERNQUIST,
                                            [HALO_GENERAL] = PROFILE_GENERAL,
                                            [HALO_BROKEN] = PROFILE_BROKEN};
    bool broken = background->shape == HALO_BROKEN;
    double unit = broken ? SUN_DISTANCE : halo_unit(background->r0);
    double whole_share = broken ? 1 : pow(unit, -(3 + background->delta));
    return (struct component){
        .profile = profiles[background->shape],
        .distance = SUN_DISTANCE / unit,
        .halo = {.scale = 1 / unit,
                 .vertical_scale = 1 / (unit * background->q),
                 .log2_unit = log2(unit),
                 .r0 = background->r0 / unit,
                 .inner = background->alpha,
                 .outer = broken ? background->delta : 3 - background->alpha + background->delta,
                 .share = background->halo_share * whole_share,
                 .whole_share = whole_share,
                 .disk_share = background->disk_share,
                 .has_disk = background->has_disk},
    };
}

double stream_scale(const struct stream *stream)
{
    return sqrt(LOG2_E / 2) / stream->sigma;
}

static struct component stream_component(const struct stream *stream)
{
    const double out_of_reach = 1000; // 2^(-x^2) is zero from about 33 on
    if (stream->vanishes)
        return (struct component){.profile = PROFILE_STREAM, .distance = out_of_reach};
    double scale = stream_scale(stream);
    return (struct component){.profile = PROFILE_STREAM,
                              .distance = stream->distance * scale,
                              .stream.towards = vector_scaled(stream->towards, scale),
                              .stream.across = vector_scaled(stream->across, scale),
                              .stream.axis = vector_scaled(stream_axis(stream), scale)};
}

void components_init(struct component *components, const struct galaxy *galaxy)
{
    components[0] = background_component(&galaxy->background);
    for (int k = 0; k < galaxy->stream_count; k++)
        components[1 + k] = stream_component(&galaxy->streams[k]);
}
