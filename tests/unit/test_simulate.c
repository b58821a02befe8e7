#include <math.h>
#include <string.h>

#include "simulate/ceiling.h"
#include "simulate/simulator.h"
#include "tests/support/random_workunit.h"
#include "tests/support/testing.h"

static const struct workunit one_stream = {
    .problem.model = {.variant = MODEL_THICK_DISK, .wedge = 19, .convolve = 20, .stream_count = 1},
    .bundle.start =
        {.background = {.epsilon = 0.99, .alpha = 1, .q = 0.56, .r0 = 12, .delta = 1},
         .streams = {{.epsilon = -1, .mu = 180, .r = 20, .theta = 1, .phi = 2, .sigma = 3}}},
    .problem.area_count = 1,
    .problem.areas = {{{16, 22.5, 1}, {135, 230, 1}, {-1.25, 1.25, 1}}},
};

static struct simulator *created(const struct workunit *workunit, uint64_t seed)
{
    struct starsift_error error;
    struct simulator *simulator =
        simulator_create(&workunit->problem, &workunit->bundle.start, seed, &error);
    if (!simulator)
        fail_msg("%s", error.message);
    return simulator;
}

static struct simulated_star next_star(struct simulator *simulator)
{
    struct simulated_star drawn;
    struct starsift_error error;
    if (!simulator_draw(simulator, &drawn, &error))
        fail_msg("%s", error.message);
    return drawn;
}

static void the_seed_decides_the_stars(void **state)
{
    (void)state;
    struct simulator *first = created(&one_stream, 7), *again = created(&one_stream, 7);
    struct simulator *other = created(&one_stream, 8);
    for (int i = 0; i < 100; i++) {
        struct star star = next_star(first).star, same = next_star(again).star;
        assert_true(star.l == same.l && star.b == same.b && star.r == same.r);
        assert_true(star.r != next_star(other).star.r);
    }
    simulator_free(first);
    simulator_free(again);
    simulator_free(other);
}

static void components_follow_their_weights(void **state)
{
    (void)state;
    enum { COUNT = 40000 };
    struct workunit workunit = one_stream;
    workunit.problem.model.variant = MODEL_CLASSIC;
    workunit.problem.model.stream_count = 2;
    workunit.bundle.start.streams[1] = workunit.bundle.start.streams[0];
    workunit.bundle.start.background.epsilon = log(2);
    workunit.bundle.start.streams[0].epsilon = log(7);
    workunit.bundle.start.streams[1].epsilon = 0;
    const double shares[] = {0.2, 0.7, 0.1};

    int counts[3] = {0};
    struct simulator *simulator = created(&workunit, 1);
    for (int i = 0; i < COUNT; i++)
        counts[next_star(simulator).component]++;
    simulator_free(simulator);
    for (int k = 0; k < 3; k++)
        assert_true(fabs(counts[k] - COUNT * shares[k]) <
                    4 * sqrt(COUNT * shares[k] * (1 - shares[k])));
}

static bool area_holds(const struct area *area, struct stripe_angles angles, double magnitude)
{
    return magnitude > area->magnitude.min && magnitude < area->magnitude.max &&
           fmod(angles.mu - area->mu.min + 720, 360) < area->mu.max - area->mu.min &&
           angles.nu > area->nu.min && angles.nu < area->nu.max;
}

static void assert_stars_in_footprint(const struct workunit *workunit, int count)
{
    struct stripe_frame frame = stripe_frame(&workunit->problem.model);
    struct simulator *simulator = created(workunit, 1);
    for (int i = 0; i < count; i++) {
        struct star star = next_star(simulator).star;
        struct stripe_angles angles = stripe_angles(&frame, galactic_direction(star.l, star.b));
        for (int a = 0; a < workunit->problem.area_count; a++)
            assert_true(area_holds(&workunit->problem.areas[a], angles,
                                   magnitude_of_distance(star.r)) == (a == 0));
    }
    simulator_free(simulator);
}

static void drawable_workunit(struct workunit *workunit, uint64_t seed)
{
    struct workunit_ranges ranges = small_workunits;
    ranges.streams.max = 3;
    random_workunit(workunit, seed, &ranges);
    workunit->problem.areas[0].magnitude.max = fmin(workunit->problem.areas[0].magnitude.max, 23.8);
}

static void stars_stay_in_the_stripe_and_out_of_its_cuts(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct workunit workunit;
        drawable_workunit(&workunit, seed);
        assert_stars_in_footprint(&workunit, 1000);
        workunit_free(&workunit);
    }
}

static void a_needle_of_a_stream_can_be_drawn(void **state)
{
    (void)state;
    struct workunit workunit = one_stream;
    workunit.bundle.start.streams[0].sigma = 1.1e-4;
    assert_stars_in_footprint(&workunit, 1000);
}

// The cusp holds nearly all of this halo's stars.
static void a_steep_cusp_can_be_drawn(void **state)
{
    (void)state;
    struct workunit workunit = one_stream;
    workunit.problem.model.stream_count = 0;
    workunit.bundle.start.background.alpha = 2.9;
    struct stripe_frame frame = stripe_frame(&workunit.problem.model);
    struct stripe_angles centre = stripe_angles(&frame, galactic_direction(0, 0));
    workunit.problem.areas[0].mu = (struct axis){centre.mu - 10, centre.mu + 30, 1};
    workunit.problem.areas[0].nu = (struct axis){centre.nu - 1, centre.nu + 2, 1};
    assert_stars_in_footprint(&workunit, 1000);
}

static struct interval random_part(struct random *random, struct interval whole)
{
    double length = (whole.high - whole.low) * pow(10, random_between(random, -2.5, 0));
    double low = random_between(random, whole.low, whole.high - length);
    return (struct interval){low, low + length};
}

// Often an end, where a bound is tightest.
static double random_within(struct random *random, struct interval interval)
{
    double width = interval.high - interval.low;
    return interval_clamp(
        interval, random_between(random, interval.low - width / 2, interval.high + width / 2));
}

static void assert_ceilings_hold(const struct visibility *visibility, const struct galaxy *galaxy,
                                 struct random *random)
{
    struct sector sector = visibility->footprint.sectors[0];
    for (int side = 0; side < SIDE_COUNT; side++)
        sector.sides[side] = random_part(random, sector.sides[side]);
    struct interval magnitudes = random_part(random, visibility->magnitudes);
    int k = (int)random_between(random, 0, 1 + galaxy->stream_count);
    double ceiling = density_ceiling(galaxy, k, &sector, &visibility->frame) * (1 + 1e-12);

    for (int i = 0; i < 20; i++) {
        double mu = random_within(random, sector.sides[SIDE_MU]);
        double nu = random_within(random, sector.sides[SIDE_NU]);
        struct vector point = point_from_sun(stripe_direction(&visibility->frame, mu, nu),
                                             random_within(random, sector.sides[SIDE_DISTANCE]));
        assert_true(cored_density(galaxy, k, point) <= ceiling);
        double g = random_within(random, magnitudes);
        assert_true(selection_sight(&visibility->selection, distance_of_magnitude(g)).scale <=
                    visibility_scale_ceiling(visibility, magnitudes));
        assert_true(fabs(aux_density(&galaxy->background, g)) <=
                    aux_ceiling(&galaxy->background, magnitudes));
    }
}

static void ceilings_are_never_exceeded(void **state)
{
    (void)state;
    struct random random = {1};
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct workunit workunit;
        drawable_workunit(&workunit, seed);
        struct background_parameters *background = &workunit.bundle.start.background;
        background->alpha = random_between(&random, -3, 3); // also halos that rise outwards
        background->delta = random_between(&random, -4, 4);
        if (workunit.problem.model.aux_term)
            background->aux_a = -background->aux_b / 40; // peaks at magnitude 20

        struct visibility visibility;
        struct galaxy galaxy;
        struct starsift_error error;
        assert_true(visibility_init(&visibility, &workunit.problem, &error));
        galaxy_init(&galaxy, &workunit.problem.model, &workunit.bundle.start);
        for (int i = 0; i < 100; i++)
            assert_ceilings_hold(&visibility, &galaxy, &random);
        free(visibility.footprint.sectors);
        workunit_free(&workunit);
    }
}

// Then puts the workunit back as it was.
static void assert_refused(struct workunit *workunit, const char *cause)
{
    struct starsift_error error;
    assert_null(simulator_create(&workunit->problem, &workunit->bundle.start, 1, &error));
    assert_int_equal(error.status, STARSIFT_BAD_INPUT);
    if (!strstr(error.message, cause))
        fail_msg("\"%s\" lacks \"%s\"", error.message, cause);
    *workunit = one_stream;
}

static void what_cannot_be_drawn_is_refused(void **state)
{
    (void)state;
    struct workunit workunit = one_stream;
    struct background_parameters *background = &workunit.bundle.start.background;
    struct stream_parameters *stream = &workunit.bundle.start.streams[0];

    stream->sigma = 1e-4;
    assert_refused(&workunit, "stream 1 vanishes");
    stream->r = 900;
    assert_refused(&workunit, "stream 1 lies wholly outside");
    stream->epsilon = 800;
    assert_refused(&workunit, "weights are out of range");
    background->q = 0;
    assert_refused(&workunit, "q = 0");
    background->alpha = 400;
    assert_refused(&workunit, "the background has a density that is not finite");
    workunit.problem.model.variant = MODEL_CLASSIC;
    background->r0 = -10;
    assert_refused(&workunit, "negative r0");
    assert_true(switch_set_word(&workunit.problem.model, SWITCH_HALO, "doubly-broken"));
    assert_refused(&workunit, "has a break that is not positive");
    workunit.problem.model.aux_term = true;
    background->aux_c = -3e-7;
    assert_refused(&workunit, "the background has a negative density");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_seed_decides_the_stars),
        cmocka_unit_test(components_follow_their_weights),
        cmocka_unit_test(stars_stay_in_the_stripe_and_out_of_its_cuts),
        cmocka_unit_test(a_needle_of_a_stream_can_be_drawn),
        cmocka_unit_test(a_steep_cusp_can_be_drawn),
        cmocka_unit_test(ceilings_are_never_exceeded),
        cmocka_unit_test(what_cannot_be_drawn_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
