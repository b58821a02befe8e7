// Holds the lattice's fitness and gradient against the exact ones, for every model.
#include <math.h>

#include "engine/estimator.h"
#include "simulate/simulator.h"
#include "tests/support/compare.h"
#include "tests/support/evaluate.h"
#include "tests/support/random_workunit.h"

enum { STARS = 20000 };

static const union parameters truth = {
    .background = {0.995, 1, 0.6, 12, 1, 2e-10, -1e-9, 1e-8},
    .streams = {{-1.5, 350, 20, 1, 2, 1.5}, {-1, 15, 35, 2, 0.5, 8}}};

// Across mu = 0, with a cut.
static void simulate(struct workunit *workunit, struct model model, union parameters parameters)
{
    const struct area areas[] = {{{16, 22.5, 700}, {320, 400, 800}, {-1.25, 1.25, 320}},
                                 {{16, 21, 500}, {357, 359, 20}, {0, 1.25, 160}}};
    const struct warnings unheard = {0};
    struct starsift_error error;
    model.wedge = 82;
    model.convolve = 120;
    model.stream_count = 2;
    *workunit = (struct workunit){.bundle.start = parameters};
    assert_true(problem_init(&workunit->problem, model, areas, 2, &unheard, &error));
    struct simulator *simulator = simulator_create(&workunit->problem, &parameters, 1, &error);
    struct star *stars = calloc(STARS, sizeof *stars);
    assert_non_null(simulator);
    for (int i = 0; i < STARS; i++) {
        struct simulated_star drawn;
        assert_true(simulator_draw(simulator, &drawn, &error));
        stars[i] = drawn.star;
    }
    simulator_free(simulator);
    assert_true(problem_take_stars(&workunit->problem, stars, STARS, STARS_ALL, &unheard, &error));
    for (int index = 0; index < model_parameter_count(&model); index++) {
        struct parameter parameter = parameter_of(&model, index);
        if (parameter.key && !parameter.is_ignored &&
            (model.aux_term || parameter.role != PARAMETER_AUX))
            workunit->bundle.free_index[workunit->bundle.free_count++] = index;
    }
}

static struct set_result on_lattice(struct engine *engine, const struct lattice *lattice,
                                    const struct bundle *bundle, union parameters parameters,
                                    union parameters *gradient)
{
    struct starsift_error error;
    struct estimator estimator = {0};
    struct set_result result;
    struct engine_request request = {1, &parameters, &result, bundle, .gradients = gradient};
    if (!estimate(&estimator, engine, lattice, &request, &error))
        fail_msg("%s", error.message);
    estimator_free(&estimator);
    return result;
}

// Errors are in the log-likelihood, and in its slope over about one standard deviation.
static void check_model(struct model model, union parameters parameters, struct settings settings)
{
    struct workunit workunit;
    simulate(&workunit, model, parameters);
    const struct problem *problem = &workunit.problem;
    const struct bundle *bundle = &workunit.bundle;
    struct starsift_error error;
    struct engine *engine = engine_create(
        problem, &settings, (struct workload){.climbs = 1, .searches = true}, NULL, &error);
    struct lattice *fine = lattice_create(problem, 1.2 * RADIANS_PER_DEGREE, 1, &error);
    struct lattice *coarse = lattice_create(problem, 1.2 * RADIANS_PER_DEGREE, 2.5, &error);
    assert_true(engine && fine && coarse);
    while (!lattice_spread_stars(fine))
        ;
    lattice_take_stars(coarse, fine);

    union parameters exact_gradient, gradient;
    struct set_result exact;
    parameters.streams[1].mu += 1; // so that there is a slope to find
    parameters.background.q += 0.03;
    assert_true(engine_try(engine, bundle, &parameters, &exact, &exact_gradient, &error));
    const struct lattice *lattices[] = {fine, coarse};
    const double allowed[] = {0.05, 1}, stars = STARS * M_LN10;
    for (int i = 0; i < 2; i++) {
        struct set_result result = on_lattice(engine, lattices[i], bundle, parameters, &gradient);
        assert_true(
            numbers_agree("ln L", stars * result.fitness, stars * exact.fitness, allowed[i]));
        for (int j = 0; j < bundle->free_count; j++) {
            int index = bundle->free_index[j];
            struct scale scale = parameter_scale(&problem->model, &parameters, index);
            double unit = M_LN10 * sqrt(STARS) * scale_slope(&scale, parameters.values[index]);
            assert_true(numbers_agree(parameter_name(&problem->model, index).text,
                                      unit * gradient.values[index],
                                      unit * exact_gradient.values[index], allowed[i]));
        }
    }
    parameters.streams[0].mu = 250; // far outside, where its integral is all but nothing
    assert_true(on_lattice(engine, fine, bundle, parameters, &gradient).fitness == FAILED_FITNESS);
    lattice_free(fine);
    lattice_free(coarse);
    engine_free(engine);
    workunit_free(&workunit);
}

static void check_models(struct settings settings)
{
    union parameters classic = truth;
    classic.background.epsilon = 0.3;
    classic.background.alpha = 1.2;
    check_model((struct model){MODEL_THICK_DISK, .modfit = true}, truth, settings);
    check_model((struct model){MODEL_THICK_DISK, .aux_term = true}, truth, settings);
    check_model((struct model){MODEL_CLASSIC, .modfit = true, .aux_term = true}, classic, settings);
}

static void test_on_the_cpu(void **state)
{
    (void)state;
    check_models((struct settings){.backend = BACKEND_CPU});
    check_model((struct model){MODEL_THICK_DISK, .modfit = true}, truth,
                (struct settings){.backend = BACKEND_CPU, .simd = SIMD_PORTABLE});
}

static void test_on_the_gpu(void **state)
{
    enum backend_choice gpu = gpu_under_test(state);
    check_models((struct settings){.backend = gpu});
}

// In float the GPU gives the CPU's fitness for any halo and many streams, with the same bits in any
// batch and on any number of cards. Its check, which would warn, finds nothing.
static void test_the_gpu_follows_the_cpu(void **state)
{
    enum backend_choice gpu = gpu_under_test(state);
    enum { WORKUNITS = 60, SETS = 5 };
    struct workunit_ranges ranges = small_workunits;
    ranges.stars = (struct count_range){1000, 1000};
    const struct settings settings[] = {
        {.backend = BACKEND_CPU}, {.backend = gpu}, {.backend = gpu, .devices.count = 2}};
    int compared = 0;
    for (uint64_t seed = 0; seed < WORKUNITS; seed++) {
        struct workunit workunit;
        struct starsift_error error;
        struct warning_log log = {0};
        struct warnings warnings = {warning_log_add, &log};
        random_workunit(&workunit, seed, &ranges);
        struct lattice *lattice = lattice_create(&workunit.problem, 0.03, 1, &error);
        assert_non_null(lattice);
        while (!lattice_spread_stars(lattice))
            continue;
        union parameters sets[SETS], gradients[SETS];
        struct set_result results[COUNT_OF(settings)][SETS];
        for (int i = 0; i < SETS; i++)
            sets[i] = bundle_parameters(&workunit.bundle, 0);
        for (size_t i = 0; i < COUNT_OF(settings); i++) {
            struct engine *engine = engine_create(&workunit.problem, &settings[i],
                                                  (struct workload){0}, &warnings, &error);
            struct estimator estimator = {0};
            struct engine_request request = {i < 2 ? 1 : SETS, sets, results[i], &workunit.bundle,
                                             .gradients = gradients};
            if (!engine || !estimate(&estimator, engine, lattice, &request, &error))
                fail_msg("workunit %d: %s", (int)seed, error.message);
            estimator_free(&estimator);
            engine_free(engine);
        }
        assert_int_equal(log.count, 0);
        for (int i = 0; i < SETS; i++)
            assert_true(results[2][i].fitness == results[1][0].fitness);
        if (results[0][0].fitness != FAILED_FITNESS) {
            assert_true(
                numbers_agree("fitness", results[1][0].fitness, results[0][0].fitness, 1e-5));
            compared++;
        }
        lattice_free(lattice);
        workunit_free(&workunit);
    }
    assert_true(compared > WORKUNITS / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_on_the_cpu),
        gpu_tests(test_on_the_gpu),
        gpu_tests(test_the_gpu_follows_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
