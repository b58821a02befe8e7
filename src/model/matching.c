#include "model/matching.h"

#include <float.h>

#include "model/coordinates.h"

static const double distance_blur = 0.1; // of a centre's distance, relative
static const double least_weight = 1e-4; // below it a stream is as good as none, wherever it lies

struct shape {
    struct vector centre, axis;
    double size_squared, log_sigma, log_weight;
};

static struct shape shape_of(const struct stripe_frame *frame,
                             const struct stream_parameters *stream)
{
    return (struct shape){vector_scaled(stripe_direction(frame, stream->mu, 0), stream->r),
                          polar_direction(stream->theta, stream->phi),
                          pow(stream->sigma, 2) + pow(distance_blur * stream->r, 2),
                          log(fabs(stream->sigma)), log(exp(stream->epsilon) + least_weight)};
}

// A shift along the axis changes nothing, and can be long if that lies near the stripe's plane.
static double gap_between(const struct shape *a, const struct shape *b)
{
    struct vector shift = vector_step(a->centre, -1, b->centre);
    double across_squared =
        vector_dot(shift, shift) -
        (pow(vector_dot(shift, a->axis), 2) + pow(vector_dot(shift, b->axis), 2)) / 2;
    double presence = 1 - least_weight * exp(-fmax(a->log_weight, b->log_weight));
    return pow(a->log_weight - b->log_weight, 2) / 4 +
           presence * (4 * log1p(across_squared / (a->size_squared + b->size_squared)) +
                       pow(a->log_sigma - b->log_sigma, 2) +
                       2 * (1 - pow(vector_dot(a->axis, b->axis), 2)));
}

struct matching streams_match(const struct model *model, const int *kinds,
                              const union parameters *parameters, const union parameters *pattern)
{
    int count = model->stream_count;
    struct stripe_frame frame = stripe_frame(model);
    struct shape shapes[MAX_STREAMS];
    double gaps[MAX_STREAMS][MAX_STREAMS];
    struct matching matching = {.is_identity = true};
    for (int i = 0; i < count; i++)
        shapes[i] = shape_of(&frame, &parameters->streams[i]);
    for (int k = 0; k < count; k++) {
        struct shape wanted = shape_of(&frame, &pattern->streams[k]);
        for (int i = 0; i < count; i++) // fmin also replaces NaN
            gaps[k][i] =
                kinds[i] == kinds[k] ? fmin(gap_between(&shapes[i], &wanted), FLT_MAX) : INFINITY;
    }
    for (int pair = 0; pair < count; pair++) {
        int k = 0, i = 0;
        double least = INFINITY;
        for (int at = 0; at < count * count; at++)
            if (gaps[at / count][at % count] < least) {
                k = at / count;
                i = at % count;
                least = gaps[k][i];
            }
        matching.order[k] = i;
        matching.is_identity &= i == k;
        matching.gap += matching.gaps[k] = least;
        for (int other = 0; other < count; other++)
            gaps[k][other] = gaps[other][i] = INFINITY;
    }
    return matching;
}

union parameters streams_reordered(const struct model *model, const union parameters *parameters,
                                   const int *order)
{
    union parameters reordered = *parameters;
    for (int k = 0; k < model->stream_count; k++)
        reordered.streams[k] = parameters->streams[order[k]];
    return reordered;
}

// The same line has the angles (theta + k pi, phi) and (-theta + k pi, phi + pi).
void axis_turn_towards(struct stream_parameters *stream, const struct stream_parameters *pattern)
{
    double theta = stream->theta, phi = stream->phi, least = INFINITY;
    for (int turned = 0; turned < 2; turned++) {
        double by_theta = remainder((turned ? -theta : theta) - pattern->theta, PI);
        double by_phi = remainder(phi + turned * PI - pattern->phi, 2 * PI);
        if (hypot(by_theta, by_phi) < least) {
            least = hypot(by_theta, by_phi);
            stream->theta = pattern->theta + by_theta;
            stream->phi = pattern->phi + by_phi;
        }
    }
}
