#include "fit/seeding.h"

#include <math.h>

#include "model/coordinates.h"

struct prior {
    struct interval likely;
    bool is_logarithmic;
};

static struct prior prior_of(const struct space *space, int index, bool is_newcomer)
{
    static const struct prior priors[ROLE_COUNT] = {
        [ROLE_ALPHA] = {.likely = {0.8, 1.2}},
        [ROLE_Q] = {.likely = {0.5, 0.8}},
        [ROLE_R0] = {.likely = {5, 20}},
        [ROLE_DELTA] = {.likely = {0.8, 1.2}},
        [ROLE_EPSILON] = {.likely = {-3, -1}},
        [ROLE_R] = {.likely = {4, 70}, .is_logarithmic = true},
        [ROLE_SIGMA] = {.likely = {1, 10}, .is_logarithmic = true},
    };
    const struct model *model = &space->workunit->model;
    enum role role = role_of_index(index);
    if (role == ROLE_MU || role == ROLE_THETA || role == ROLE_PHI)
        return (struct prior){.likely = space->bounds[index]};
    if (role == ROLE_BACKGROUND_EPSILON && model->variant == MODEL_THICK_DISK)
        return (struct prior){.likely = {0.995, 0.999}};
    if ((role == ROLE_ALPHA || role == ROLE_DELTA) && model->broken_power_law)
        return (struct prior){.likely = {2, 4}};
    if (role == ROLE_EPSILON && is_newcomer)
        return (struct prior){.likely = {-4, -2}};
    return priors[role];
}

static double draw(const struct space *space, int index, bool is_newcomer, struct random *random)
{
    struct prior prior = prior_of(space, index, is_newcomer);
    struct interval bounds = space->bounds[index];
    double low = fmax(prior.likely.low, bounds.low), high = fmin(prior.likely.high, bounds.high);
    if (low > high)
        return random_between(random, bounds.low, bounds.high);
    if (prior.is_logarithmic)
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
    seed_range(space, 0, stream_index(space->workunit->model.stream_count), false, random,
               parameters);
}

void seed_stream(const struct space *space, int stream, struct random *random,
                 union parameters *parameters)
{
    seed_range(space, stream_index(stream), stream_index(stream + 1), true, random, parameters);
}

bool seed_recentred(const struct space *space, int stream, union parameters *parameters)
{
    struct stream_parameters *own = &parameters->streams[stream];
    int r = index_of(stream, ROLE_R);
    if (!space_can_move(space, r) || !space_can_move(space, index_of(stream, ROLE_MU)) ||
        own->r < space->bounds[r].high)
        return false;
    const struct area *stripe = &space->workunit->areas[0];
    struct stripe_frame frame = stripe_frame(&space->workunit->model);
    struct vector axis = polar_direction(own->theta, own->phi);
    struct vector along = vector_step(axis, -vector_dot(axis, frame.pole), frame.pole);
    if (vector_length(along) < 0.5) // too steep to slide
        return false;
    along = vector_unit(along);

    struct vector centre = vector_scaled(stripe_direction(&frame, own->mu, 0), own->r);
    struct vector middle =
        vector_scaled(stripe_direction(&frame, (stripe->mu.min + stripe->mu.max) / 2, 0),
                      distance_of_magnitude((stripe->magnitude.min + stripe->magnitude.max) / 2));
    centre = vector_step(centre, vector_dot(middle, along) - vector_dot(centre, along), along);
    own->mu = stripe_angles(&frame, vector_unit(centre)).mu;
    own->r = vector_length(centre);
    (void)space_admit(space, parameters);
    return true;
}
