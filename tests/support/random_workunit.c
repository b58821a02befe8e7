#include "tests/support/random_workunit.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "model/coordinates.h"

const struct workunit_ranges small_workunits = {
    .r_steps = {1, 12},
    .mu_steps = {1, 20},
    .nu_steps = {1, 7},
    .convolve = {1, 130},
    .cuts = {0, 3},
    .stars = {1, 70},
    .streams = {0, MAX_STREAMS},
    .sets = {1, 3},
    .sigma_min = 0.02,
    .sigma_max = 25,
    .max_sigmas_away = 20,
};

struct maker {
    struct random random;
    const struct workunit_ranges *ranges;
    struct workunit *workunit;
    struct stripe_frame frame;
};

static double between(struct maker *maker, double low, double high)
{
    return random_between(&maker->random, low, high);
}

static double log_between(struct maker *maker, double low, double high)
{
    return low * pow(high / low, between(maker, 0, 1));
}

static bool chance(struct maker *maker, double probability)
{
    return between(maker, 0, 1) < probability;
}

static int below(struct maker *maker, int limit)
{
    return (int)(random_bits(&maker->random) % (uint64_t)limit);
}

static int count_in(struct maker *maker, struct count_range range)
{
    if (chance(maker, 0.05))
        return range.max;
    return range.min + (int)log_between(maker, 2, range.max - range.min + 3) - 2;
}

static void *zeroed(size_t count, size_t item_size)
{
    struct starsift_error error;
    void *items = allocate(count, item_size, &error);
    if (!items)
        abort();
    return items;
}

static void choose_model(struct maker *maker, struct model *model)
{
    model->variant = chance(maker, 0.5) ? MODEL_CLASSIC : MODEL_THICK_DISK;
    model->modfit = chance(maker, 0.5);
    model->broken_power_law = chance(maker, 0.2);
    model->aux_term = chance(maker, 0.25);
    struct maker aside = {.random = {~maker->random.state}};
    model->halo = !model->broken_power_law && !model->aux_term && chance(&aside, 0.35);
    model->sgr_coordinates = chance(maker, 0.25);
    model->wedge = 1 + below(maker, 90);
    model->convolve = count_in(maker, maker->ranges->convolve);
    model->stream_count = count_in(maker, maker->ranges->streams);
}

// Turns the stripe to the wedge that passes nearest the landmark, and returns its mu there.
static double aim_stripe(struct model *model, struct vector landmark)
{
    struct model trial = *model;
    struct stripe_angles nearest = {.nu = INFINITY};
    for (trial.wedge = 1; trial.wedge <= 90; trial.wedge++) {
        struct stripe_frame frame = stripe_frame(&trial);
        struct stripe_angles angles = stripe_angles(&frame, landmark);
        if (fabs(angles.nu) < fabs(nearest.nu)) {
            nearest = angles;
            model->wedge = trial.wedge;
        }
    }
    return nearest.mu;
}

// Half the stripes cross the Galactic centre, a pole or the plane.
static double choose_middle_mu(struct maker *maker, struct model *model)
{
    switch (below(maker, 6)) {
    case 0:
        return aim_stripe(model, galactic_direction(0, 0));
    case 1:
        return aim_stripe(model, galactic_direction(0, chance(maker, 0.5) ? 90 : -90));
    case 2:
        return aim_stripe(model, galactic_direction(between(maker, 0, 360), 0));
    default:
        return between(maker, 0, 360);
    }
}

static void choose_steps(struct maker *maker, struct area *area)
{
    area->magnitude.steps = count_in(maker, maker->ranges->r_steps);
    area->mu.steps = count_in(maker, maker->ranges->mu_steps);
    area->nu.steps = count_in(maker, maker->ranges->nu_steps);
}

static void choose_stripe(struct maker *maker, struct area *stripe)
{
    double length = log_between(maker, 10, 140);
    double middle = choose_middle_mu(maker, &maker->workunit->problem.model);
    stripe->mu.min = fmod(middle - length / 2 + 360, 360);
    stripe->mu.max = stripe->mu.min + length;
    stripe->nu.min = chance(maker, 0.7) ? -1.25 : between(maker, -3, -0.2);
    stripe->nu.max = chance(maker, 0.7) ? 1.25 : between(maker, 0.2, 3);
    stripe->magnitude.min = between(maker, 15, 18);
    stripe->magnitude.max =
        chance(maker, 0.2) ? between(maker, 23.9, 24.2) : between(maker, 21, 23);
    if (maker->workunit->problem.model.modfit) // problem_init refuses more
        stripe->magnitude.max = fmin(stripe->magnitude.max, 23.88);
    choose_steps(maker, stripe);
    maker->frame = stripe_frame(&maker->workunit->problem.model);
}

static struct axis part_of(struct maker *maker, struct axis whole, double largest_share)
{
    double share = chance(maker, 0.3) ? log_between(maker, 1e-4, 1e-2) // a sliver
                                      : between(maker, 0.1, 1) * largest_share;
    double length = share * (whole.max - whole.min);
    double min = between(maker, whole.min, whole.max - length);
    return (struct axis){.min = min, .max = min + length};
}

static void choose_cut(struct maker *maker, struct area *cut)
{
    const struct area *stripe = &maker->workunit->problem.areas[0];
    *cut = *stripe;
    cut->mu = part_of(maker, stripe->mu, 0.15);
    if (chance(maker, 0.7))
        cut->nu = part_of(maker, stripe->nu, 1);
    if (chance(maker, 0.3))
        cut->magnitude = part_of(maker, stripe->magnitude, 1);
    if (cut->mu.min > 360) {
        cut->mu.min -= 360;
        cut->mu.max -= 360;
    }
    choose_steps(maker, cut);
}

static void choose_background(struct maker *maker, union parameters *parameters)
{
    struct background_parameters *background = &parameters->background;
    const struct model *model = &maker->workunit->problem.model;
    bool general = model->broken_power_law || chance(maker, 0.3);
    double halo_share = chance(maker, 0.15) ? below(maker, 2) : 1 - log_between(maker, 1e-3, 1);
    background->epsilon = model->variant == MODEL_CLASSIC ? between(maker, -2, 2) : halo_share;
    background->alpha = general ? between(maker, 0.2, 2.8) : 1;
    background->delta = general ? between(maker, 0.2, 4) : 1;
    background->q = between(maker, 0.3, 1.3);
    background->r0 = between(maker, 1, 30);
    // Filled even without an aux term, which must then ignore them. The sum stays positive.
    background->aux_a = between(maker, 1e-9, 3e-9);
    background->aux_b = between(maker, -1e-8, 1e-8);
    background->aux_c = between(maker, 0, 1e-6);
    // Those of any other halo, from well beyond their likely ranges.
    struct maker aside = {.random = {~maker->random.state}};
    for (int i = 1; model->halo && i < BACKGROUND_PARAMETER_COUNT; i++) {
        struct interval likely = parameter_of(model, i).likely;
        parameters->values[i] = between(&aside, likely.low / 2, likely.high * 1.4);
    }
}

static double random_cell_middle(struct maker *maker, struct axis axis)
{
    return axis.min + (below(maker, axis.steps) + 0.5) * (axis.max - axis.min) / axis.steps;
}

static double random_cell_distance(struct maker *maker, struct axis magnitude)
{
    double middle = random_cell_middle(maker, magnitude);
    double half_step = (magnitude.max - magnitude.min) / magnitude.steps / 2;
    double near = distance_of_magnitude(middle - half_step);
    return (near + distance_of_magnitude(middle + half_step)) / 2;
}

// One of the convolution's distances over the observed one, by Tricomi's estimate of the node.
static double random_node_ratio(struct maker *maker)
{
    double count = maker->workunit->problem.model.convolve;
    double angle = PI * (below(maker, (int)count) + 0.75) / (count + 0.5);
    return pow(10, -0.36 * (1 - (count - 1) / (8 * count * count * count)) * cos(angle));
}

// Near a point at which the grid samples the densities, measured from the Sun.
static struct vector random_grid_point(struct maker *maker)
{
    const struct area *stripe = &maker->workunit->problem.areas[0];
    double mu = random_cell_middle(maker, stripe->mu);
    double nu = random_cell_middle(maker, stripe->nu);
    double r = random_cell_distance(maker, stripe->magnitude);
    return vector_scaled(stripe_direction(&maker->frame, mu, nu), r * random_node_ratio(maker));
}

static struct vector random_direction(struct maker *maker)
{
    double l = between(maker, 0, 360);
    return galactic_direction(l, asin(between(maker, -1, 1)) / RADIANS_PER_DEGREE);
}

// The stream's axis, given by a point measured from the Sun and a direction.
static void set_axis(struct maker *maker, struct stream_parameters *stream, struct vector point,
                     struct vector axis)
{
    // The centre is where the axis meets the stripe's plane. If that is far off, the axis tilts.
    const double farthest = 100; // kpc
    struct vector pole = maker->frame.pole;
    double to_plane =
        fmax(-farthest, fmin(farthest, -vector_dot(point, pole) / vector_dot(axis, pole)));
    struct vector centre = vector_step(point, to_plane, axis);
    centre = vector_step(centre, -vector_dot(centre, pole), pole);
    if (fabs(to_plane) == farthest)
        axis = vector_unit(vector_step(centre, -1, point));
    bool negative = chance(maker, 0.1);
    stream->mu = stripe_angles(&maker->frame, vector_unit(centre)).mu + (negative ? 180 : 0);
    stream->r = negative ? -vector_length(centre) : vector_length(centre);
    stream->theta = acos(axis.z);
    stream->phi = atan2(axis.y, axis.x);
}

// Every stream passes a chosen number of sigmas from a point of the grid. Left to chance, a narrow
// one would fall between a small grid's points, and most fitnesses would be -999.
static void choose_stream(struct maker *maker, struct stream_parameters *stream)
{
    const struct workunit_ranges *ranges = maker->ranges;
    double sigma = log_between(maker, ranges->sigma_min, ranges->sigma_max);
    stream->sigma = chance(maker, 0.2) ? -sigma : sigma;
    stream->epsilon = chance(maker, 0.1) ? between(maker, -20, 20) : between(maker, -4, 1);

    struct vector point = random_grid_point(maker);
    struct vector axis = random_direction(maker);
    if (chance(maker, 0.15)) // along the line of sight
        axis = vector_unit(vector_step(vector_unit(point), log_between(maker, 1e-4, 0.1), axis));
    struct vector aside = vector_unit(vector_cross(axis, random_direction(maker)));
    double sigmas_away = between(maker, 0, chance(maker, 0.25) ? ranges->max_sigmas_away : 1);
    set_axis(maker, stream, vector_step(point, sigmas_away * sigma, aside), axis);
}

static void choose_parameters(struct maker *maker, union parameters *parameters)
{
    choose_background(maker, parameters);
    for (int k = 0; k < maker->workunit->problem.model.stream_count; k++)
        choose_stream(maker, &parameters->streams[k]);
}

// The first set is the file's own values. A stream is free as a whole, or not at all.
static void choose_sets(struct maker *maker, struct workunit *workunit)
{
    bool is_free = true;
    for (int i = 0; i < MAX_PARAMETERS; i++) {
        workunit->bundle.min.values[i] = workunit->bundle.max.values[i] = NAN;
        int offset = i - BACKGROUND_PARAMETER_COUNT;
        if (offset >= 0 && offset % STREAM_PARAMETER_COUNT == 0)
            is_free = offset / STREAM_PARAMETER_COUNT < workunit->problem.model.stream_count &&
                      chance(maker, 0.9);
        if (is_free)
            workunit->bundle.free_index[workunit->bundle.free_count++] = i;
    }

    workunit->bundle.set_count = (size_t)count_in(maker, maker->ranges->sets);
    workunit->bundle.sets =
        zeroed(workunit->bundle.set_count * (size_t)workunit->bundle.free_count, sizeof(double));
    union parameters parameters = workunit->bundle.start;
    double *next = workunit->bundle.sets;
    for (size_t set = 0; set < workunit->bundle.set_count; set++) {
        for (int i = 0; i < workunit->bundle.free_count; i++)
            *next++ = parameters.values[workunit->bundle.free_index[i]];
        choose_parameters(maker, &parameters);
    }
}

// Some stars sit on a stream's centre, so that even a narrow stream has members. All are nearer
// than 80 kpc, where the modified fit's probabilities are positive.
static struct star choose_star(struct maker *maker)
{
    const struct workunit *workunit = maker->workunit;
    const struct area *stripe = &workunit->problem.areas[0];
    double mu = between(maker, stripe->mu.min, stripe->mu.max);
    double nu = between(maker, stripe->nu.min, stripe->nu.max);
    double r = distance_of_magnitude(between(maker, stripe->magnitude.min, stripe->magnitude.max));
    if (workunit->problem.model.stream_count > 0 && chance(maker, 0.3)) {
        const struct stream_parameters *stream =
            &workunit->bundle.start.streams[below(maker, workunit->problem.model.stream_count)];
        mu = stream->mu;
        nu *= 0.02;
        r = fmax(1, stream->r * between(maker, 0.9, 1.1));
    }
    return star_at(stripe_direction(&maker->frame, mu, nu), fmin(r, 80));
}

void random_workunit(struct workunit *workunit, uint64_t seed, const struct workunit_ranges *ranges)
{
    *workunit = (struct workunit){0};
    struct maker maker = {.random = {seed}, .ranges = ranges, .workunit = workunit};
    choose_model(&maker, &workunit->problem.model);
    choose_stripe(&maker, &workunit->problem.areas[0]);
    workunit->problem.area_count = 1 + count_in(&maker, ranges->cuts);
    for (int i = 1; i < workunit->problem.area_count; i++)
        choose_cut(&maker, &workunit->problem.areas[i]);
    choose_parameters(&maker, &workunit->bundle.start);
    choose_sets(&maker, workunit);

    workunit->problem.star_count = (size_t)count_in(&maker, ranges->stars);
    workunit->problem.stars = zeroed(workunit->problem.star_count, sizeof(struct star));
    for (size_t i = 0; i < workunit->problem.star_count; i++)
        workunit->problem.stars[i] = choose_star(&maker);
}
