#include "model/gradient.h"

#include <math.h>

// A component counts as its probability over its integral. So what the stars gain from a change is
// their own moments, less what as many members would have on average.
static struct moments net_moments(const struct moments *integrals, const struct moments *stars,
                                  int width)
{
    struct moments net = *stars;
    for (int k = 0; k < width; k++) {
        const double *integral = integrals->components[k];
        double members = stars->components[k][MOMENT_VALUE];
        for (int m = MOMENT_VALUE + 1; m < MOMENT_COUNT; m++)
            net.components[k][m] -= members * (integral[m] / integral[MOMENT_VALUE]);
    }
    double share = stars->components[0][MOMENT_VALUE] / integrals->components[0][MOMENT_VALUE];
    net.aux.of_1 -= share * integrals->aux.of_1;
    net.aux.of_g -= share * integrals->aux.of_g;
    net.aux.of_g2 -= share * integrals->aux.of_g2;
    return net;
}

// All but the classic model's epsilon, which is a weight.
static struct background_parameters background_gradient(const struct model *model,
                                                        const struct background_parameters *given,
                                                        double halo_share,
                                                        const struct moments *net)
{
    const double *by = net->components[0];
    struct background_parameters gradient = {.alpha = by[MOMENT_BY_ALPHA],
                                             .q = by[MOMENT_BY_LOG_Q] / given->q,
                                             .delta = by[MOMENT_BY_DELTA]};
    if (model->broken_power_law)
        return gradient;
    gradient.epsilon = by[MOMENT_BY_SHARE];
    gradient.r0 = model->variant == MODEL_CLASSIC ? by[MOMENT_BY_R0] : 0;
    if (model->aux_term) {
        gradient.epsilon += aux_sum(net->aux, given->aux_a, given->aux_b, given->aux_c);
        gradient.aux_a = halo_share * net->aux.of_g2;
        gradient.aux_b = halo_share * net->aux.of_g;
        gradient.aux_c = halo_share * net->aux.of_1;
    }
    return gradient;
}

static struct vector in_cross_section(const struct stream *stream, double beyond, double across)
{
    return vector_step(vector_scaled(stream->towards, beyond), across, stream->across);
}

// All but epsilon. The density is 2^(-gap^2), so moving the axis by d at some point along it
// changes the density there by 2 ln 2 times (gap . d).
static struct stream_parameters stream_gradient(const struct stripe_frame *frame,
                                                const struct stream_parameters *given,
                                                const struct stream *stream, const double *net)
{
    const double factor = 2 / LOG2_E;
    double scale = stream_scale(stream), theta = given->theta, phi = given->phi;
    struct vector outward = stripe_direction(frame, given->mu, 0);
    struct vector forward = stripe_direction(frame, given->mu + 90, 0);
    struct vector by_theta = {cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)};
    struct vector by_phi = {-sin(theta) * sin(phi), sin(theta) * cos(phi), 0};

    struct vector pull = in_cross_section(stream, net[MOMENT_BEYOND], net[MOMENT_ACROSS]);
    struct vector twist =
        in_cross_section(stream, net[MOMENT_BEYOND_AXIAL], net[MOMENT_ACROSS_AXIAL]);
    // The axis turns about the stream's centre, not about its nearest point to the Sun.
    double centre = scale * given->r * vector_dot(outward, stream_axis(stream));
    twist = vector_step(twist, -centre, pull);
    return (struct stream_parameters){
        .mu = factor * scale * given->r * RADIANS_PER_DEGREE * vector_dot(pull, forward),
        .r = factor * scale * vector_dot(pull, outward),
        .theta = factor * vector_dot(twist, by_theta),
        .phi = factor * vector_dot(twist, by_phi),
        .sigma = factor * net[MOMENT_SQUARE] / given->sigma,
    };
}

union parameters fitness_gradient(const struct model *model, const union parameters *parameters,
                                  const struct galaxy *galaxy, const struct moments *integrals,
                                  const struct moments *stars, size_t star_count)
{
    struct moments net = net_moments(integrals, stars, model_component_count(model));
    struct stripe_frame frame = stripe_frame(model);
    double count = (double)star_count;
    union parameters gradient = {0};
    gradient.background =
        background_gradient(model, &parameters->background, galaxy->background.halo_share, &net);
    if (model->variant == MODEL_CLASSIC)
        gradient.background.epsilon = net.components[0][MOMENT_VALUE] - count * galaxy->weights[0];
    for (int k = 1; k <= model->stream_count; k++) {
        struct stream_parameters *stream = &gradient.streams[k - 1];
        *stream = stream_gradient(&frame, &parameters->streams[k - 1], &galaxy->streams[k - 1],
                                  net.components[k]);
        stream->epsilon = net.components[k][MOMENT_VALUE] - count * galaxy->weights[k];
    }
    for (int i = 0; i < MAX_PARAMETERS; i++)
        gradient.values[i] /= count * log(10);
    return gradient;
}
