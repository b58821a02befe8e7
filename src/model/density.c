#include "model/density.h"

#include <math.h>

static const double vanishing_sigma = 1e-4; // kpc; MilkyWay@home drops thinner streams

const struct density *model_density(const struct model *model, int component)
{
    if (component > 0)
        return &stream_density;
    return model->broken_power_law ? &broken_density : &hernquist_density;
}

struct parameter halo_parameter(const struct model *model, const struct parameter *table, int place)
{
    if (place == BACKGROUND_INDEX(q))
        return (struct parameter){"q",
                                  .usual = NAN,
                                  .is_free = true,
                                  .bounds = {0.1, 2},
                                  .likely = {0.5, 0.8},
                                  .scale = {.knee = 0.01, .unit = 2}};
    if (place != BACKGROUND_INDEX(epsilon))
        return table[place];
    if (model->variant == MODEL_CLASSIC)
        return (struct parameter){"epsilon", .is_ignored = model->stream_count == 0,
                                  .bounds = {-20, 20}, .scale = {.unit = 4}, .reach = 1};
    // The disk matters once its share reaches about a thousandth.
    return (struct parameter){"epsilon",
                              .role = PARAMETER_SHARE,
                              .usual = NAN,
                              .is_free = true,
                              .bounds = {0, 1},
                              .likely = {0.995, 0.999},
                              .scale = {.origin = 1, .knee = 1e-3, .unit = 6},
                              .reach = 0.003};
}

static struct background background_of(const struct model *model,
                                       const struct background_parameters *given)
{
    bool thick_disk = model->variant == MODEL_THICK_DISK;
    struct background background = {
        .shape = given->alpha == 1 && given->delta == 1 ? HALO_HERNQUIST : HALO_GENERAL,
        .halo_share = 1,
        .q = given->q,
        .r0 = thick_disk ? THICK_DISK_R0 : given->r0,
        .alpha = given->alpha,
        .delta = given->delta,
    };
    if (model->broken_power_law) {
        background.shape = HALO_BROKEN;
        return background;
    }
    if (model_has_disk(model)) {
        background.has_disk = true;
        background.halo_share = given->epsilon;
        background.disk_share = 1 - given->epsilon;
    }
    if (model->aux_term) {
        background.aux_a = background.halo_share * given->aux_a;
        background.aux_b = background.halo_share * given->aux_b;
        background.aux_c = background.halo_share * given->aux_c;
    }
    return background;
}

static struct stream stream_of(const struct stripe_frame *frame,
                               const struct stream_parameters *given)
{
    // The unit vectors of theta and phi span the plane across the axis.
    double theta = given->theta, phi = given->phi;
    struct vector south = {cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)};
    struct vector east = {-sin(phi), cos(phi), 0};

    struct vector centre = vector_scaled(stripe_direction(frame, given->mu, 0), given->r);
    double southward = vector_dot(centre, south), eastward = vector_dot(centre, east);
    double bearing = atan2(eastward, southward);
    return (struct stream){
        .towards = vector_step(vector_scaled(south, cos(bearing)), sin(bearing), east),
        .across = vector_step(vector_scaled(south, -sin(bearing)), cos(bearing), east),
        .distance = hypot(southward, eastward),
        .sigma = fabs(given->sigma),
        .vanishes = fabs(given->sigma) <= vanishing_sigma,
    };
}

void galaxy_init(struct galaxy *galaxy, const struct model *model,
                 const union parameters *parameters)
{
    struct stripe_frame frame = stripe_frame(model);
    galaxy->background = background_of(model, &parameters->background);
    galaxy->stream_count = model->stream_count;
    galaxy->weights[0] = model->variant == MODEL_CLASSIC ? exp(parameters->background.epsilon) : 1;
    double total = galaxy->weights[0];
    for (int k = 0; k < model->stream_count; k++) {
        galaxy->streams[k] = stream_of(&frame, &parameters->streams[k]);
        galaxy->weights[1 + k] = exp(parameters->streams[k].epsilon);
        total += galaxy->weights[1 + k];
    }
    for (int k = 0; k <= model->stream_count; k++)
        galaxy->weights[k] /= total;
    galaxy->total_weight = total;
}

struct vector stream_axis(const struct stream *stream)
{
    return vector_cross(stream->towards, stream->across);
}

double halo_radius(const struct background *background, struct vector point)
{
    point.z /= background->q;
    return vector_length(point);
}

double halo_profile(const struct background *background, double radius)
{
    double alpha = background->alpha, delta = background->delta, r0 = background->r0;
    if (background->shape == HALO_BROKEN)
        return pow(SUN_DISTANCE / radius, radius < r0 ? alpha : delta);
    return pow(radius, -alpha) * pow(radius + r0, -(3 - alpha + delta));
}

double disk_profile(double cylindrical_radius, double height)
{
    return exp(-DISK_RADIAL_DECAY * cylindrical_radius - DISK_VERTICAL_DECAY * fabs(height));
}

double stream_axis_distance(const struct stream *stream, struct vector point)
{
    struct vector from_sun = {point.x + SUN_DISTANCE, point.y, point.z};
    double along = vector_dot(from_sun, stream->towards) - stream->distance;
    double aside = vector_dot(from_sun, stream->across);
    return sqrt(along * along + aside * aside);
}

double stream_profile(const struct stream *stream, double axis_distance)
{
    if (stream->vanishes)
        return 0;
    double sigmas = axis_distance / stream->sigma;
    return exp(-sigmas * sigmas / 2);
}

double galaxy_density(const struct galaxy *galaxy, int component, struct vector point)
{
    if (component > 0) {
        const struct stream *stream = &galaxy->streams[component - 1];
        return stream_profile(stream, stream_axis_distance(stream, point));
    }
    const struct background *background = &galaxy->background;
    return background->halo_share * halo_profile(background, halo_radius(background, point)) +
           background->disk_share * disk_profile(hypot(point.x, point.y), point.z);
}

double aux_density(const struct background *background, double aux_magnitude)
{
    return (background->aux_a * aux_magnitude + background->aux_b) * aux_magnitude +
           background->aux_c;
}
