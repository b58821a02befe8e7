// Single climbs on made-up slopes, and the starts that vary an optimum.
#include "engine/results.h"
#include "fit/climb.h"
#include "fit/seeding.h"
#include "tests/unit/test_input_support.h"

static const char workunit_text[] =
    "wedge = 10; convolve = 30; background = {epsilon = 0.997, q = 0.6}\n"
    "streams = {{epsilon = -1.5, mu = 170, r = 20, theta = 1, phi = 2, sigma = 3},\n"
    "           {epsilon = -2, mu = 160, r = 40, theta = 2, phi = 1, sigma = 1}}\n"
    "area = {{r_min = 16, r_max = 22.5, r_steps = 100, mu_min = 140, mu_max = 220, mu_steps = 80,\n"
    "         nu_min = -1.25, nu_max = 1.25, nu_steps = 8}}\n";

static struct loaded loaded;
static struct space space;
static struct starsift_error error;

static void open_space(struct scratch *scratch)
{
    struct workunit_source source = parameters(scratch, workunit_text);
    source.star_path = "tests/samples/simulated/three-streams.txt";
    source.star_choice = STARS_INSIDE;
    load(&loaded, source);
    assert_true(
        space_init(&space, &loaded.workunit.problem, &loaded.workunit.bundle, NULL, &error));
}

// A narrow, bent ridge in the first stream's mu, r and epsilon, which rises gently to 0 at the
// bound of r.
static double ridge(const union parameters *at, union parameters *gradient)
{
    const double rise = 3e-6, steepness = 1e-2, flatness = 1e-5, bend = 2000;
    double r = at->streams[0].r, excess = at->streams[0].epsilon + 1;
    double aside = at->streams[0].mu - 130 - bend / r - 10 * excess;
    *gradient = (union parameters){0};
    gradient->streams[0].epsilon = 20 * steepness * aside - 2 * flatness * excess;
    gradient->streams[0].mu = -2 * steepness * aside;
    gradient->streams[0].r = rise - 2 * steepness * aside * bend / (r * r);
    return rise * (r - space.bounds[STREAM_INDEX(0, r)].high) - flatness * excess * excess -
           steepness * aside * aside;
}

static void a_ridge_is_followed_onto_the_bound_where_it_ends(void **state)
{
    open_space(*state);
    const struct climb_rules rules = {&space, 0, 1e-10, FAILED_FITNESS, 40, .never_hops = true};
    struct random random = {1};
    struct climb climb;
    assert_true(climb_init(&climb, &space, &error));
    for (int i = 0; i < 200; i++) {
        union parameters start = loaded.workunit.bundle.start, gradient;
        start.streams[0].r = random_between(&random, 30, 100);
        start.streams[0].mu = random_between(&random, 145, 200);
        for (climb_start(&climb, &start); climb.phase != CLIMB_FINISHED;) {
            union parameters trial = climb_trial(&climb, &rules);
            struct set_result result = {.fitness = ridge(&trial, &gradient)};
            climb_advance(&climb, &rules, &trial, &result, &gradient);
        }
        assert_true(climb.parameters.streams[0].r == 100 && climb.fitness > -1e-9);
    }
    climb_free(&climb);
    workunit_free(&loaded.workunit);
}

static struct vector centre_of(const struct stream_parameters *stream)
{
    return vector_scaled(stripe_direction(&space.frame, stream->mu, 0), stream->r);
}

static void a_stream_that_lies_along_the_stripe_is_slid_both_ways_on_its_line(void **state)
{
    open_space(*state);
    union parameters parent = loaded.workunit.bundle.start;
    struct stream_parameters *own = &parent.streams[1];
    struct vector along = stripe_direction(&space.frame, own->mu + 90, 0);
    stream_point_along(own, vector_unit(vector_step(along, 0.02, space.frame.pole)));
    struct random random = {1};
    int below = 0, above = 0, reversed = 0;
    for (int i = 0; i < 1000; i++) {
        union parameters child = parent;
        seed_variation(&space, &random, &child);
        const struct stream_parameters *slid = &child.streams[1];
        struct vector move = vector_step(centre_of(slid), -1, centre_of(own));
        if (slid->mu == own->mu || vector_length(vector_cross(move, along)) > 1e-6)
            continue;
        below += slid->mu < 150;
        above += slid->mu > 200;
        struct vector axis = polar_direction(slid->theta, slid->phi);
        reversed += vector_dot(axis, along) * vector_dot(axis, space.frame.pole) < 0;
    }
    assert_true(below >= 5 && above >= 5 && reversed >= 30);
    workunit_free(&loaded.workunit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_ridge_is_followed_onto_the_bound_where_it_ends),
        scratch_test(a_stream_that_lies_along_the_stripe_is_slid_both_ways_on_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
