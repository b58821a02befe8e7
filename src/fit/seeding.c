#include "fit/seeding.h"

#include <math.h>

#include "fit/admission.h"
#include "model/density.h"

static double draw(const struct space *space, int index, bool is_newcomer, struct random *random)
{
    struct parameter prior = parameter_of(&space->problem->model, index);
    if (is_newcomer && index == STREAM_INDEX(component_of_index(index) - 1, epsilon))
        prior.likely = (struct interval){-4, -2};
    struct interval bounds = space->bounds[index];
    double low = fmax(prior.likely.low, bounds.low), high = fmin(prior.likely.high, bounds.high);
    if (low > high)
        return random_between(random, bounds.low, bounds.high);
    if (prior.is_log_uniform)
        return exp(random_between(random, log(low), log(high)));
    return random_between(random, low, high);
}

static void seed_range(const struct space *space, int first, int end, bool is_newcomer,
                       struct random *random, union parameters *parameters)
{
    for (int index = first; index < end; index++)
        if (space->is_free[index] && space_has_effect(space, index))
            parameters->values[index] = draw(space, index, is_newcomer, random);
    (void)space_admit(space, parameters);
}

void seed_all(const struct space *space, struct random *random, union parameters *parameters)
{
    seed_range(space, 0, stream_index(space->problem->model.stream_count), false, random,
               parameters);
}

void seed_stream(const struct space *space, int stream, struct random *random,
                 union parameters *parameters)
{
    seed_range(space, stream_index(stream), stream_index(stream + 1), true, random, parameters);
}

static bool streams_coincide(const struct stream *a, const struct stream *b)
{
    double slack = 0.3 * fmax(a->sigma, b->sigma); // kpc
    struct vector gap =
        vector_step(vector_scaled(a->towards, a->distance), -b->distance, b->towards);
    return vector_length(gap) <= slack && fabs(a->sigma - b->sigma) <= slack &&
           vector_length(vector_cross(stream_axis(a), stream_axis(b))) < 0.3;
}

bool stream_needs_seed(const struct space *space, int stream, const union parameters *parameters)
{
    const struct problem *problem = space->problem;
    struct galaxy galaxy;
    galaxy_init(&galaxy, &problem->model, parameters);
    bool is_stuck = galaxy.weights[1 + stream] * (double)problem->star_count < 1 &&
                    space_can_move(space, STREAM_INDEX(stream, epsilon));
    for (int other = 0; other < stream; other++)
        is_stuck |= streams_coincide(&galaxy.streams[stream], &galaxy.streams[other]);
    return is_stuck && (space_can_move(space, STREAM_INDEX(stream, mu)) ||
                        space_can_move(space, STREAM_INDEX(stream, r)));
}

// Where a line in the stripe's plane meets a random longitude, if that lies ahead and within reach.
// Or else its nearest point to the stripe's middle.
static struct vector draw_place(const struct space *space, struct vector point, struct vector along,
                                double reach, struct random *random)
{
    const struct area *stripe = &space->problem->areas[0];
    double mu = random_between(random, stripe->mu.min, stripe->mu.max);
    struct vector normal = stripe_direction(&space->frame, mu + 90, 0);
    struct vector place =
        vector_step(point, -vector_dot(point, normal) / vector_dot(along, normal), along);
    double distance = vector_dot(place, stripe_direction(&space->frame, mu, 0));
    if (distance > 0 && distance <= reach)
        return place;
    struct vector middle =
        vector_scaled(stripe_direction(&space->frame, (stripe->mu.min + stripe->mu.max) / 2, 0),
                      distance_of_magnitude((stripe->magnitude.min + stripe->magnitude.max) / 2));
    return vector_step(point, vector_dot(middle, along) - vector_dot(point, along), along);
}

// A stream that runs nearly along the stripe's plane hardly changes as its centre, where it crosses
// that plane, slides along it. So a climb may drift to the far bound of r, or to the wrong end of
// the stripe, and stick there. This slides such a centre elsewhere, and may reverse its tilt; false
// if it is no such.
static bool seed_slid(const struct space *space, int stream, struct random *random,
                      union parameters *parameters)
{
    struct stream_parameters *own = &parameters->streams[stream];
    int r = STREAM_INDEX(stream, r);
    if (!space_can_move(space, r) || !space_can_move(space, STREAM_INDEX(stream, mu)))
        return false;
    const struct stripe_frame *frame = &space->frame;
    struct vector axis = polar_direction(own->theta, own->phi);
    double tilt = vector_dot(axis, frame->pole), reach = space->bounds[r].high;
    if (fabs(tilt) > (own->r < reach ? 0.1 : 0.85)) // sines
        return false;
    struct vector centre =
        draw_place(space, vector_scaled(stripe_direction(frame, own->mu, 0), own->r),
                   vector_unit(vector_step(axis, -tilt, frame->pole)), reach, random);
    if (random_between(random, 0, 1) < 0.5)
        stream_point_along(own, vector_step(axis, -2 * tilt, frame->pole));
    own->mu = stripe_angles(frame, vector_unit(centre)).mu;
    own->r = vector_length(centre);
    (void)space_admit(space, parameters);
    return true;
}

// A thin stream that runs along the stripe is seen only while it stays within a degree of the
// plane, so random angles would hardly ever hit on one.
static void seed_along_stripe(const struct space *space, int stream, struct random *random,
                              union parameters *parameters)
{
    struct stream_parameters own = parameters->streams[stream];
    struct stripe_frame frame = stripe_frame(&space->problem->model);
    struct vector axis = stripe_direction(&frame, own.mu + 90 + random_between(random, -30, 30), 0);
    own.theta = acos(axis.z);
    own.phi = atan2(axis.y, axis.x);
    // One beyond the stars shows through the blur's tail alone, and changes fastest with distance.
    double last = distance_of_magnitude(space->problem->areas[0].magnitude.max);
    own.r = last * (random_between(random, 0, 1) < 0.4 ? random_between(random, 0.1, 1)
                                                       : random_between(random, 1, 1.5));
    own.sigma = own.r / 50;
    for (int place = 0; place < STREAM_PARAMETER_COUNT; place++)
        if (space->is_free[stream_index(stream) + place])
            parameters->values[stream_index(stream) + place] =
                (union parameters){.streams = {own}}.values[stream_index(0) + place];
    (void)space_admit(space, parameters);
}

void seed_variation(const struct space *space, struct random *random, union parameters *parameters)
{
    int count = space->problem->model.stream_count;
    int stream = (int)random_between(random, 0, count);
    double choice = random_between(random, 0, 1);
    for (int i = 0; choice < 0.15 && i < count; i++)
        if (seed_slid(space, (stream + i) % count, random, parameters))
            return;
    if (choice < 0.12 && seed_mirrored(space, stream, parameters))
        return;
    if (choice < 0.3) { // turns it
        seed_range(space, STREAM_INDEX(stream, theta), STREAM_INDEX(stream, sigma), false, random,
                   parameters);
        return;
    }
    seed_stream(space, stream, random, parameters);
    if (choice < 0.55)
        seed_along_stripe(space, stream, random, parameters);
    if (choice > 0.85)
        seed_stream(space, (int)random_between(random, 0, count), random, parameters);
}
