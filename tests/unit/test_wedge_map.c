// The map's expected counts, against the likelihood's own integrals and against simulated stars.
#include <math.h>

#include "input/workunit.h"
#include "plot/wedge_map.h"
#include "run/run.h"
#include "simulate/simulator.h"
#include "tests/support/testing.h"

enum { STAR_COUNT = 100000 };

static const struct settings on_cpu = {.backend = BACKEND_CPU, .threads = 2};

static struct workunit ordinary(void)
{
    return (struct workunit){
        .problem.model = {.variant = MODEL_THICK_DISK,
                          .modfit = true,
                          .wedge = 19,
                          .convolve = 30,
                          .stream_count = 2},
        .bundle.start =
            {.background = {.epsilon = 0.99, .alpha = 1, .q = 0.56, .r0 = 9, .delta = 1},
             .streams =
                 {{.epsilon = -1, .mu = 200, .r = 30, .theta = 1, .phi = 2, .sigma = 5},
                  {.epsilon = -2, .mu = 152, .r = 21, .theta = 2.6, .phi = 2.8, .sigma = 1}}},
        .problem.area_count = 1,
        .problem.areas = {{{16, 22.5, 700}, {135, 230, 800}, {-1.25, 1.25, 160}}},
        .bundle.set_count = 1,
    };
}

static void draw_stars(struct workunit *workunit)
{
    struct starsift_error error;
    workunit->problem.star_count = STAR_COUNT;
    workunit->problem.stars = allocate(STAR_COUNT, sizeof *workunit->problem.stars, &error);
    workunit->bundle.sets = allocate(0, sizeof *workunit->bundle.sets, &error);
    struct simulator *simulator =
        simulator_create(&workunit->problem, &workunit->bundle.start, 1, &error);
    assert_true(workunit->problem.stars && workunit->bundle.sets && simulator);
    for (size_t i = 0; i < STAR_COUNT; i++) {
        struct simulated_star drawn;
        assert_true(simulator_draw(simulator, &drawn, &error));
        workunit->problem.stars[i] = drawn.star;
    }
    simulator_free(simulator);
}

static void assert_near(const char *what, double found, double wanted, double allowed)
{
    if (!(fabs(found - wanted) <= allowed))
        fail_msg("%s is %.9g, not %.9g +/- %.2g", what, found, wanted, allowed);
}

static void check_totals(const struct wedge_map *map)
{
    double observed = 0, expected = 0;
    for (size_t i = 0; i < map->cell_count; i++) {
        observed += map->cells[i].observed;
        expected += map->cells[i].expected;
    }
    assert_near("the stars found", observed, STAR_COUNT, 0);
    assert_near("the stars expected", expected, STAR_COUNT, 1e-6);
}

// Both sums approximate the same integral; the grids here are good to a few parts in 100,000.
static void check_integrals(const struct wedge_map *map, const struct workunit *workunit)
{
    const struct host host = {0};
    struct starsift_error error;
    struct run *run = run_create(&workunit->problem, &workunit->bundle, &on_cpu, &host, &error);
    assert_true(run && run_evaluate(run, &error));
    struct set_result result = results_at(run_results(run), 0);
    run_free(run);
    for (int k = 0; k < map->component_count; k++)
        assert_near("an integral over the grid's",
                    map->expectation.integrals.components[k][MOMENT_VALUE] / result.integrals[k], 1,
                    2e-4);
}

// The mean and the mean square must be within four standard errors of a unit normal's.
static void check_residuals(const struct wedge_map *map)
{
    double count = 0, sum = 0, squares = 0;
    for (const struct wedge_cell *cell = map->cells; cell < map->cells + map->cell_count; cell++) {
        if (cell->open_share == 0)
            assert_true(cell->observed == 0 && cell->expected == 0);
        if (cell->expected < 5)
            continue;
        double residual = wedge_cell_residual(cell);
        assert_near("a residual", residual, 0, 5.5);
        count++;
        sum += residual;
        squares += residual * residual;
    }
    assert_true(count > 500);
    assert_near("the mean residual", sum / count, 0, 4 / sqrt(count));
    assert_near("the mean square residual", squares / count, 1, 4 * sqrt(2 / count));
}

static void check_map(struct workunit workunit)
{
    draw_stars(&workunit);
    struct wedge_map map;
    struct starsift_error error;
    struct engine *engine =
        engine_create(&workunit.problem, &on_cpu, (struct workload){0}, NULL, &error);
    assert_non_null(engine);
    if (!wedge_map_init(&map, engine, &workunit.bundle.start, 0, &error))
        fail_msg("%s", error.message);
    check_totals(&map);
    check_integrals(&map, &workunit);
    check_residuals(&map);
    wedge_map_free(&map);
    engine_free(engine);
    workunit_free(&workunit);
}

static void an_ordinary_stripe(void **state)
{
    (void)state;
    check_map(ordinary());
}

static void streams_far_narrower_than_a_cell(void **state)
{
    (void)state;
    struct workunit workunit = ordinary();
    workunit.bundle.start.streams[0].sigma = 0.2;
    workunit.bundle.start.streams[1].sigma = 0.1;
    check_map(workunit);
}

static void a_southern_stripe_with_cuts_past_360(void **state)
{
    (void)state;
    struct workunit workunit = ordinary();
    workunit.problem.model.wedge = 82;
    workunit.bundle.start.streams[0].mu = 30;
    workunit.bundle.start.streams[1].mu = 380;
    workunit.problem.area_count = 3;
    workunit.problem.areas[0].mu = (struct axis){310, 419, 800};
    workunit.problem.areas[1] = (struct area){{16, 22.5, 700}, {-4, 5, 80}, {-1.25, 1.25, 40}};
    workunit.problem.areas[2] = (struct area){{20, 22, 200}, {15.3, 24, 80}, {-1, 0.3, 40}};
    check_map(workunit);
}

static void sagittarius_coordinates_and_the_aux_term(void **state)
{
    (void)state;
    struct workunit workunit = ordinary();
    workunit.problem.model.variant = MODEL_CLASSIC;
    workunit.problem.model.modfit = false;
    workunit.problem.model.sgr_coordinates = workunit.problem.model.aux_term = true;
    workunit.problem.model.wedge = 10;
    workunit.bundle.start.background.aux_a = 1e-9;
    workunit.bundle.start.background.aux_c = 2e-7;
    check_map(workunit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ordinary_stripe),
        cmocka_unit_test(streams_far_narrower_than_a_cell),
        cmocka_unit_test(a_southern_stripe_with_cuts_past_360),
        cmocka_unit_test(sagittarius_coordinates_and_the_aux_term),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
