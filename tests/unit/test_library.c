// The public interface of starsift.h.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "starsift.h"
#include "tests/support/compare.h"
#include "tests/support/scratch.h"

enum { Q = 1, MU = 3, R = 4, PHI = 6, SIGMA = 7, SET_SIZE = 8 };

static const char workunit_text[] =
    "wedge = 19\n"
    "background = {epsilon = 0.99, q = 0.6}\n"
    "streams = {{epsilon = -1, mu = 190, r = 20, theta = 1, phi = 2, sigma = 4}}\n"
    "area = {{r_min = 16, r_max = 22.5, r_steps = 30, mu_min = 135, mu_max = 230, mu_steps = 80,\n"
    "         nu_min = -1.25, nu_max = 1.25, nu_steps = 20}}\n";

static struct starsift *open_with(struct scratch *scratch, const char *more_lua, unsigned flags)
{
    char text[2 * sizeof workunit_text];
    assert_in_range(snprintf(text, sizeof text, "%s%s", workunit_text, more_lua), 0,
                    sizeof text - 1);
    struct starsift_error error;
    struct starsift *starsift = starsift_open(
        scratch_write(scratch, "workunit.lua", text),
        scratch_write(scratch, "stars.txt", "3\n220 60 5\n230 70 20\n30 75 12\n"), flags, &error);
    if (!starsift)
        fail_msg("%s", error.message);
    assert_int_equal(starsift_set_size(starsift), SET_SIZE);
    return starsift;
}

static struct starsift *open_example(struct scratch *scratch, unsigned flags)
{
    return open_with(scratch, "", flags);
}

static double fitness_at(struct starsift *starsift, const double *set)
{
    double fitness = NAN;
    struct starsift_error error;
    assert_int_equal(starsift_evaluate(starsift, set, 1, &fitness, &error), STARSIFT_OK);
    return fitness;
}

static double file_fitness(struct starsift *starsift)
{
    double set[SET_SIZE];
    starsift_file_set(starsift, set);
    return fitness_at(starsift, set);
}

static void test_a_set_that_is_no_likelihood_is_refused_with_its_cause(void **state)
{
    struct starsift_error error;
    struct starsift *starsift = open_with(*state, "inside_only = true", 0);
    double set[SET_SIZE];
    starsift_file_set(starsift, set);
    assert_int_equal(starsift_check(starsift, set, &error), STARSIFT_OK);
    set[SIGMA] = 0.05;
    assert_int_equal(starsift_check(starsift, set, &error), STARSIFT_REFUSED);
    assert_contains(error.message, "too coarse to normalise stream 1");
    assert_null(starsift_warning(starsift, 0));
    starsift_close(starsift);
}

static void test_flags_choose_which_stars_count(void **state)
{
    const char *workunit = scratch_write(*state, "workunit.lua", workunit_text);
    const char *stars = scratch_write(*state, "far.txt",
                                      "215.67 50.62 31\n215.67 50.62 60\n215.67 50.62 61\n"
                                      "215.67 50.62 62\n215.67 50.62 63\n");
    struct starsift_error error;
    assert_null(starsift_open(workunit, stars, 0, &error));
    assert_contains(error.message, "80% of the stars");
    assert_null(starsift_open(workunit, stars, STARSIFT_INSIDE_ONLY | STARSIFT_ALL_STARS, &error));
    assert_int_equal(error.status, STARSIFT_BAD_CALL);
    struct starsift *inside = starsift_open(workunit, stars, STARSIFT_INSIDE_ONLY, &error);
    struct starsift *all = starsift_open(workunit, stars, STARSIFT_ALL_STARS, &error);
    assert_true(inside && all && file_fitness(inside) > file_fitness(all) + 0.1);
    starsift_close(inside);
    starsift_close(all);
}

static void test_no_set_passes_where_the_stars_do_not_fill_the_area(void **state)
{
    char text[2 * sizeof workunit_text];
    assert_true(snprintf(text, sizeof text, "%sarea[1].mu_max = 260", workunit_text) > 0);
    struct starsift_error error;
    struct starsift *starsift = starsift_open(scratch_write(*state, "workunit.lua", text),
                                              "tests/samples/simulated/one-stream.txt", 0, &error);
    assert_non_null(starsift);
    double set[SET_SIZE];
    starsift_file_set(starsift, set);
    assert_int_equal(starsift_check(starsift, set, &error), STARSIFT_BAD_INPUT);
    assert_contains(error.message, "mu_max is 260");
    starsift_close(starsift);
}

static void test_warnings_are_kept(void **state)
{
    struct starsift *starsift =
        open_with(*state,
                  "area[2] = {r_min = 16, r_max = 22.5, r_steps = 30, mu_min = 130, mu_max = 140,"
                  " mu_steps = 8, nu_min = -1.25, nu_max = 1.25, nu_steps = 20}",
                  0);
    assert_contains(starsift_warning(starsift, 0), "cut 1 sticks out");
    assert_null(starsift_warning(starsift, 1));
    starsift_close(starsift);
}

static void test_open_workunits_do_not_affect_each_other(void **state)
{
    struct starsift *plain = open_example(*state, 0);
    double alone = file_fitness(plain);
    struct starsift *modfit = open_example(*state, STARSIFT_MODFIT);
    struct starsift *grid = open_example(*state, STARSIFT_GRID | STARSIFT_ONE_THREAD);
    assert_true(fabs(file_fitness(modfit) - alone) > 1e-3);
    assert_true(numbers_agree("the grid's fitness", file_fitness(grid), alone, 1e-10));
    starsift_close(modfit);
    starsift_close(grid);
    assert_true(file_fitness(plain) == alone && alone > -10);
    starsift_close(plain);
}

static void test_columns_can_be_named(void **state)
{
    struct starsift *plain = open_example(*state, 0);
    struct starsift_error error;
    struct starsift *named = starsift_open_columns(
        scratch_write(*state, "workunit.lua", workunit_text),
        scratch_write(*state, "turned.txt", "5000 60 220\n20000 70 230\n12000 75 30\n"), "r:pc,b,l",
        0, &error);
    assert_non_null(named);
    assert_true(file_fitness(named) == file_fitness(plain));
    starsift_close(named);
    starsift_close(plain);
}

static void test_each_set_gets_its_own_fitness(void **state)
{
    struct starsift *starsift = open_example(*state, 0);
    double sets[2][SET_SIZE], fitnesses[2];
    struct starsift_error error;
    starsift_file_set(starsift, sets[0]);
    starsift_file_set(starsift, sets[1]);
    sets[0][SIGMA] = 0;
    assert_int_equal(starsift_evaluate(starsift, (double *)sets, 2, fitnesses, &error),
                     STARSIFT_OK);
    assert_true(fitnesses[0] == -999 && fitnesses[1] == file_fitness(starsift));

    sets[1][SIGMA] = NAN;
    assert_int_equal(starsift_evaluate(starsift, (double *)sets, 2, fitnesses, &error),
                     STARSIFT_BAD_INPUT);
    assert_contains(error.message, "value 8 of set 2");
    starsift_close(starsift);
}

static double central_difference(struct starsift *starsift, int index)
{
    const double step = 1e-6;
    double set[SET_SIZE];
    starsift_file_set(starsift, set);
    set[index] += step;
    double above = fitness_at(starsift, set);
    set[index] -= 2 * step;
    return (above - fitness_at(starsift, set)) / (2 * step);
}

// The differences are the grid's, so the two sides share no integral.
static void test_the_gradient_matches_finite_differences(void **state)
{
    struct starsift *starsift = open_example(*state, STARSIFT_GRID | STARSIFT_MODFIT);
    double set[SET_SIZE], gradient[SET_SIZE], fitness = NAN;
    struct starsift_error error;
    starsift_file_set(starsift, set);
    assert_int_equal(starsift_gradient(starsift, set, &fitness, gradient, &error), STARSIFT_OK);
    assert_true(numbers_agree("the fitness", fitness, fitness_at(starsift, set), 1e-10));
    for (int i = 0; i < SET_SIZE; i++) {
        double expected = central_difference(starsift, i);
        assert_true(fabs(expected) > 1e-4);
        assert_true(numbers_agree(starsift_parameter_name(starsift, (size_t)i), gradient[i],
                                  expected, 1e-8 + 1e-6 * fabs(expected)));
    }
    starsift_close(starsift);
}

static void test_a_set_without_a_fitness_has_no_slope(void **state)
{
    struct starsift *starsift = open_example(*state, 0);
    double set[SET_SIZE], gradient[SET_SIZE], fitness = NAN;
    struct starsift_error error;
    starsift_file_set(starsift, set);
    assert_int_equal(starsift_gradient(starsift, set, &fitness, gradient, &error), STARSIFT_OK);
    set[SIGMA] = 0;
    assert_int_equal(starsift_gradient(starsift, set, &fitness, gradient, &error), STARSIFT_OK);
    assert_true(fitness == -999);
    for (int i = 0; i < SET_SIZE; i++)
        assert_true(gradient[i] == 0);
    set[SIGMA] = INFINITY;
    assert_int_equal(starsift_gradient(starsift, set, &fitness, gradient, &error),
                     STARSIFT_BAD_INPUT);
    starsift_close(starsift);
}

static void test_names_are_in_the_order_of_a_set(void **state)
{
    struct starsift *starsift = open_example(*state, 0);
    assert_string_equal(starsift_parameter_name(starsift, Q), "background.q");
    assert_string_equal(starsift_parameter_name(starsift, SIGMA), "streams[1].sigma");
    assert_null(starsift_parameter_name(starsift, SET_SIZE));
    starsift_close(starsift);
}

static void test_the_start_is_the_same_galaxy_within_the_bounds(void **state)
{
    struct starsift *starsift = open_with(*state,
                                          "streams[1].mu, streams[1].phi = -170, -1\n"
                                          "min = {streams = {{r = 10}}}\n",
                                          0);
    double lower[SET_SIZE], upper[SET_SIZE], start[SET_SIZE];
    struct starsift_error error;
    assert_int_equal(starsift_bounds(starsift, lower, upper, start, &error), STARSIFT_OK);
    assert_true(lower[R] == 10 && upper[R] == 100);
    assert_true(lower[MU] == 135 && start[MU] == 190 && upper[MU] == 230);
    for (int i = 0; i < SET_SIZE; i++)
        assert_true(lower[i] <= start[i] && start[i] <= upper[i]);
    assert_true(numbers_agree("the start's fitness", fitness_at(starsift, start),
                              file_fitness(starsift), 1e-10));
    starsift_close(starsift);
}

static void test_a_start_beyond_the_bounds_is_clipped(void **state)
{
    struct starsift *starsift = open_with(*state,
                                          "streams[1].phi = 3.1403\n"
                                          "max = {streams = {{r = 15, phi = 3.14}}}\n",
                                          0);
    double lower[SET_SIZE], upper[SET_SIZE], start[SET_SIZE];
    struct starsift_error error;
    assert_int_equal(starsift_bounds(starsift, lower, upper, start, &error), STARSIFT_OK);
    assert_true(start[R] == 15 && start[PHI] == 3.14);
    starsift_close(starsift);
}

static void test_failures_come_back_as_errors(void **state)
{
    struct starsift_error error;
    assert_null(starsift_open(scratch_path(*state, "missing.lua"), NULL, 0, &error));
    assert_int_equal(error.status, STARSIFT_BAD_INPUT);
    assert_contains(error.message, "missing.lua");
    assert_null(starsift_open("workunit.lua", NULL, 1U << 20, &error));
    assert_int_equal(error.status, STARSIFT_BAD_CALL);
}

enum { DRAWN = 400 };

// Drawn from the workunit itself, and then given to it as arrays in another order and unit.
static struct starsift *create_on_drawn_stars(const char *const *options)
{
    struct starsift_error error;
    struct starsift_input input = {"model", .workunit_text = workunit_text};
    struct starsift *bare =
        starsift_create(&input, (const char *[]){"no_stars=true", NULL}, &error);
    assert_non_null(bare);
    double rows[DRAWN][3], l[DRAWN], b[DRAWN], parsecs[DRAWN], fitness;
    int components[DRAWN];
    assert_int_equal(starsift_simulate(bare, NULL, 1, DRAWN, *rows, components, &error),
                     STARSIFT_OK);
    assert_int_equal(starsift_evaluate(bare, l, 0, &fitness, &error), STARSIFT_BAD_CALL);
    starsift_close(bare);
    for (int i = 0; i < DRAWN; i++) {
        l[i] = rows[i][0];
        b[i] = rows[i][1];
        parsecs[i] = i == 7 ? 100 : 1000 * rows[i][2]; // that one is nearer than the area
    }
    const struct starsift_column columns[] = {
        {"name", NULL, NULL}, {"Dist", "pc", parsecs}, {"b", "deg", b}, {"l", NULL, l}};
    input.star_table = &(struct starsift_table){columns, 4, DRAWN, NULL};
    struct starsift *starsift = starsift_create(&input, options, &error);
    if (!starsift)
        fail_msg("%s", error.message);
    return starsift;
}

static void test_arrays_give_memberships_a_map_and_a_fit(void **state)
{
    (void)state;
    struct starsift_error error;
    struct starsift *starsift = create_on_drawn_stars((const char *[]){"inside_only=true", NULL});
    double stars[DRAWN][3], memberships[DRAWN][2];
    assert_int_equal(starsift_star_count(starsift), DRAWN);
    assert_int_equal(starsift_component_count(starsift), 2);
    starsift_stars(starsift, *stars);
    assert_true(stars[7][2] == 0.1);
    assert_int_equal(starsift_memberships(starsift, NULL, *memberships, &error), STARSIFT_OK);
    for (int i = 0; i < DRAWN; i++) {
        double total = memberships[i][0] + memberships[i][1];
        assert_true(i == 7 ? isnan(total) : fabs(total - 1) < 1e-14);
    }

    const char *csv = NULL;
    assert_int_equal(starsift_map(starsift, NULL, 10, &csv, &error), STARSIFT_OK);
    assert_non_null(strstr(csv, ",expected_stream1\n"));
    struct starsift_report report;
    assert_int_equal(starsift_describe(starsift, NULL, &report, &error), STARSIFT_OK);
    assert_non_null(strstr(report.text, "Stars:   399\n"));
    const char *options[] = {"streams=0", "starts=1", NULL};
    assert_int_equal(starsift_fit(starsift, NULL, options, &report, &error), STARSIFT_OK);
    assert_non_null(strstr(report.text, "399, and 1 left out"));
    assert_non_null(strstr(report.json, "\"complete\""));
    assert_non_null(strstr(report.workunit, "inside_only = true"));
    options[1] = "seed=-1";
    assert_int_equal(starsift_fit(starsift, NULL, options, &report, &error), STARSIFT_BAD_CALL);
    starsift_close(starsift);
}

static int stop_at_once(double fraction, void *heard)
{
    *(double *)heard = fraction;
    return 1;
}

static void test_a_stopped_run_leaves_the_workunit_whole(void **state)
{
    (void)state;
    enum { MANY = 200000 };
    static double sets[MANY][SET_SIZE], fitnesses[MANY];
    static int soundness[MANY];
    struct starsift *starsift = create_on_drawn_stars(NULL);
    double expected = file_fitness(starsift), heard = NAN;
    for (int i = 0; i < MANY; i++) {
        starsift_file_set(starsift, sets[i]);
        sets[i][Q] = 0.9;
    }
    struct starsift_error error;
    starsift_watch(starsift, stop_at_once, &heard);
    assert_int_equal(starsift_run(starsift, *sets, MANY, fitnesses, NULL, soundness, &error),
                     STARSIFT_STOPPED);
    assert_true(heard >= 0 && heard < 1);
    starsift_watch(starsift, NULL, NULL);
    assert_true(file_fitness(starsift) == expected);
    starsift_close(starsift);
}

// Two tracers, with the halo's power and q, and a stream's width and density, free.
static const char survey_text[] =
    "fields = {{footprint = {ra = {170, 174}, dec = {10, 13}}, distances = {10, 30},\n"
    "           tracer = {distance_error = 0.1}},\n"
    "          {footprint = {ra = {173, 177}, dec = {10, 13}}, distances = {10, 30},\n"
    "           tracer = {distance_error = 0.2}}}\n"
    "halo = {powers = {3}, q = 0.7}\n"
    "streams = {{width = 1, density = 5, fixed = {'offset', 'distance'},\n"
    "            track = {{ra = 170, dec = 11, distance = 20}, {ra = 177, dec = 12, distance = "
    "20}}}}\n";

enum { SURVEY_SET_SIZE = 4, SURVEY_WIDTH = 2, TRACER_STARS = 200 };

// The first tracer's stars come from memory, and the second's from a file.
static struct starsift *create_survey(struct scratch *scratch)
{
    static double rows[TRACER_STARS][3], values[3][TRACER_STARS];
    static char text[TRACER_STARS * 80] = "l b r_kpc\n";
    int components[TRACER_STARS];
    struct starsift_error error;
    struct starsift_input input = {"survey", .workunit_text = survey_text};
    struct starsift *bare =
        starsift_create(&input, (const char *[]){"no_stars=true", NULL}, &error);
    assert_non_null(bare);
    assert_int_equal(starsift_tracer_count(bare), 2);
    assert_int_equal(starsift_simulate(bare, NULL, 1, 1, *rows, components, &error),
                     STARSIFT_BAD_CALL);
    assert_int_equal(starsift_simulate_tracer(bare, NULL, 2, 1, 1, *rows, components, &error),
                     STARSIFT_BAD_CALL);
    assert_int_equal(
        starsift_simulate_tracer(bare, NULL, 0, 1, TRACER_STARS, *rows, components, &error),
        STARSIFT_OK);
    for (int i = 0; i < 3 * TRACER_STARS; i++)
        values[i % 3][i / 3] = rows[i / 3][i % 3];
    assert_int_equal(
        starsift_simulate_tracer(bare, NULL, 1, 1, TRACER_STARS, *rows, components, &error),
        STARSIFT_OK);
    for (size_t i = 1, length = strcspn(text, "\n") + 1; i < TRACER_STARS; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%.17g %.17g %.17g\n",
                                   rows[i][0], rows[i][1], rows[i][2]);
    starsift_close(bare);

    const struct starsift_column columns[] = {
        {"l", "deg", values[0]}, {"b", "deg", values[1]}, {"r", "kpc", values[2]}};
    input.star_table = &(struct starsift_table){columns, 3, .row_count = TRACER_STARS};
    assert_null(starsift_create_from(&input, &(struct starsift_source){0}, 1, NULL, &error));
    assert_contains(error.message, "no path and no table");
    const struct starsift_source second = {.path = scratch_write(scratch, "second.txt", text)};
    struct starsift *starsift =
        starsift_create_from(&input, &second, 1, (const char *[]){"backend=cpu", NULL}, &error);
    if (!starsift)
        fail_msg("%s", error.message);
    assert_int_equal(starsift_set_size(starsift), SURVEY_SET_SIZE);
    return starsift;
}

static void test_a_surveys_gradient_is_that_of_its_fitness(void **state)
{
    const double step = 1e-5;
    struct starsift *starsift = create_survey(*state);
    struct starsift_error error;
    double set[SURVEY_SET_SIZE], gradient[SURVEY_SET_SIZE], fitness;
    starsift_file_set(starsift, set);
    assert_int_equal(starsift_gradient(starsift, set, &fitness, gradient, &error), STARSIFT_OK);
    for (int i = 0; i < SURVEY_SET_SIZE; i++) {
        set[i] += step;
        double above = fitness_at(starsift, set);
        set[i] -= 2 * step;
        double slope = (above - fitness_at(starsift, set)) / (2 * step);
        set[i] += step;
        assert_true(fabs(gradient[i] / slope - 1) < 1e-4);
    }
    set[SURVEY_WIDTH] = 0;
    assert_int_equal(starsift_gradient(starsift, set, &fitness, gradient, &error), STARSIFT_OK);
    assert_true(fitness == -999 && gradient[SURVEY_WIDTH] == 0);
    assert_int_equal(starsift_check(starsift, set, &error), STARSIFT_REFUSED);
    assert_contains(error.message, "not positive");
    assert_int_equal(starsift_bounds(starsift, set, set, set, &error), STARSIFT_BAD_CALL);
    starsift_close(starsift);
}

static void test_a_survey_gives_memberships_a_map_a_fit_and_tracks(void **state)
{
    static double memberships[2 * TRACER_STARS - 1][2];
    struct starsift *starsift = create_survey(*state);
    struct starsift_error error;
    assert_int_equal(starsift_star_count(starsift), 2 * TRACER_STARS - 1);
    assert_int_equal(starsift_source_size(starsift, 1), TRACER_STARS - 1);
    assert_int_equal(starsift_source_size(starsift, 2), 0);
    assert_int_equal(starsift_memberships(starsift, NULL, *memberships, &error), STARSIFT_OK);
    for (int i = 0; i < 2 * TRACER_STARS - 1; i++)
        assert_true(fabs(memberships[i][0] + memberships[i][1] - 1) < 1e-14);

    const char *csv = NULL;
    assert_int_equal(starsift_map(starsift, NULL, 0, &csv, &error), STARSIFT_OK);
    assert_contains(csv, "\n2,17");
    assert_null(starsift_tracks(starsift));
    struct starsift_report report;
    assert_int_equal(starsift_fit(starsift, NULL, NULL, &report, &error), STARSIFT_OK);
    assert_contains(report.json, "\"definite\"");
    assert_contains(report.workunit, "fields = {");
    assert_contains(starsift_tracks(starsift), "\n1,stream1,170,11,");
    starsift_close(starsift);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_arrays_give_memberships_a_map_and_a_fit),
        cmocka_unit_test(test_a_stopped_run_leaves_the_workunit_whole),
        scratch_test(test_a_set_that_is_no_likelihood_is_refused_with_its_cause),
        scratch_test(test_no_set_passes_where_the_stars_do_not_fill_the_area),
        scratch_test(test_a_surveys_gradient_is_that_of_its_fitness),
        scratch_test(test_a_survey_gives_memberships_a_map_a_fit_and_tracks),
        scratch_test(test_warnings_are_kept),
        scratch_test(test_flags_choose_which_stars_count),
        scratch_test(test_open_workunits_do_not_affect_each_other),
        scratch_test(test_columns_can_be_named),
        scratch_test(test_each_set_gets_its_own_fitness),
        scratch_test(test_the_gradient_matches_finite_differences),
        scratch_test(test_a_set_without_a_fitness_has_no_slope),
        scratch_test(test_names_are_in_the_order_of_a_set),
        scratch_test(test_the_start_is_the_same_galaxy_within_the_bounds),
        scratch_test(test_a_start_beyond_the_bounds_is_clipped),
        scratch_test(test_failures_come_back_as_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
