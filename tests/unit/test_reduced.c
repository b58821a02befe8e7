// Holds the reduced method against the grid on seeded random workunits, and prints the worst
// errors.
//
// STARSIFT_SURVEY=N makes it a survey of N tiny workunits, N medium ones and N / 3 of production
// size. That wants a GPU for the grid.
#include <math.h>
#include <stdio.h>

#include "tests/support/compare.h"
#include "tests/support/evaluate.h"
#include "tests/support/random_workunit.h"
#include "tests/support/testing.h"

enum { MOST_SETS = 3 };

struct tally {
    int sets, reduced_sets, failed_sets, disagreements;
    double integral_error, fitness_error, likelihood_error; // the worst
};

static int survey_size(void)
{
    const char *size = getenv("STARSIFT_SURVEY");
    return size ? (int)strtol(size, NULL, 10) : 0;
}

static void evaluate(const struct workunit *workunit, struct settings settings,
                     struct set_result *results)
{
    struct starsift_error error;
    if (!evaluate_sets(workunit, &settings, results, &error))
        fail_msg("%s", error.message);
}

static void count_errors(struct tally *tally, const struct set_result *reduced,
                         const struct set_result *grid, int width)
{
    tally->sets++;
    tally->reduced_sets += reduced->points != grid->points;
    tally->failed_sets += grid->fitness == FAILED_FITNESS;
    tally->fitness_error = fmax(tally->fitness_error, fabs(reduced->fitness - grid->fitness));
    for (int k = 0; k < width; k++) {
        tally->integral_error =
            fmax(tally->integral_error, fabs(reduced->integrals[k] / grid->integrals[k] - 1));
        tally->likelihood_error =
            fmax(tally->likelihood_error, fabs(reduced->likelihoods[k] - grid->likelihoods[k]));
    }
}

static double grid_points(const struct workunit *workunit)
{
    double cells = 0;
    for (const struct area *area = workunit->problem.areas;
         area < workunit->problem.areas + workunit->problem.area_count; area++)
        cells += (double)area->magnitude.steps * area->mu.steps * area->nu.steps;
    return cells * workunit->problem.model.convolve *
           model_component_count(&workunit->problem.model);
}

static void compare_methods(struct tally *tally, const struct workunit *workunit,
                            struct settings settings, uint64_t seed)
{
    struct set_result reduced[MOST_SETS], grid[MOST_SETS];
    struct settings audit = {.method = METHOD_GRID,
                             .backend = survey_size() > 0 ? BACKEND_AUTO : BACKEND_CPU,
                             .simd = settings.simd};
    evaluate(workunit, settings, reduced);
    // An integral that cuts cancel is mere rounding, which only the same backend can reproduce.
    if (reduced[0].points >= grid_points(workunit))
        audit.backend = BACKEND_CPU;
    evaluate(workunit, audit, grid);
    int width = model_component_count(&workunit->problem.model);
    double tolerance = settings.tolerance > 0 ? settings.tolerance : DEFAULT_TOLERANCE;
    for (size_t set = 0; set < workunit->bundle.set_count; set++) {
        count_errors(tally, &reduced[set], &grid[set], width);
        if (!set_results_agree(&reduced[set], &grid[set], width, tolerance)) {
            fprintf(stderr, "  in set %zu of seed %llu\n", set, (unsigned long long)seed);
            tally->disagreements++;
        }
    }
}

static struct tally compare_on(const struct workunit_ranges *ranges, int count,
                               struct settings settings)
{
    struct tally tally = {0};
    for (uint64_t seed = 1; seed <= (uint64_t)count; seed++) {
        struct workunit workunit;
        random_workunit(&workunit, seed, ranges);
        compare_methods(&tally, &workunit, settings, seed);
        workunit_free(&workunit);
    }
    fprintf(
        stderr,
        "%d workunits, %d sets (%d reduced, %d with fitness -999); worst errors: integral %.1e, "
        "fitness %.1e, one-component likelihood %.1e\n",
        count, tally.sets, tally.reduced_sets, tally.failed_sets, tally.integral_error,
        tally.fitness_error, tally.likelihood_error);
    assert_int_equal(tally.disagreements, 0);
    return tally;
}

static int workunit_count(int usual)
{
    return survey_size() > 0 ? survey_size() : usual;
}

// Large enough that reducing pays, and small enough for the grid on a CPU.
static struct workunit_ranges medium_workunits(void)
{
    struct workunit_ranges ranges = small_workunits;
    ranges.r_steps = (struct count_range){30, 80};
    ranges.mu_steps = (struct count_range){90, 200};
    ranges.nu_steps = (struct count_range){17, 50};
    ranges.convolve = (struct count_range){30, 130};
    ranges.stars = (struct count_range){200, 2000};
    ranges.streams = (struct count_range){1, 3};
    ranges.cuts.max = 2;
    ranges.sets.max = 1;
    ranges.max_sigmas_away = 30;
    return ranges;
}

// Here the integrals mostly go to the grid, and the stars' shorter rules are what is tested.
static void test_tiny_grids(void **state)
{
    (void)state;
    struct workunit_ranges ranges = small_workunits;
    ranges.stars.max = 1000;
    for (enum simd simd = SIMD_AUTO; simd <= SIMD_PORTABLE; simd++)
        compare_on(&ranges, workunit_count(100), (struct settings){.simd = simd});
}

static void test_medium_grids(void **state)
{
    (void)state;
    struct workunit_ranges ranges = medium_workunits();
    struct tally tally = compare_on(&ranges, workunit_count(40), (struct settings){0});
    assert_true(tally.reduced_sets > tally.sets / 2);
}

static void test_other_tolerances(void **state)
{
    (void)state;
    struct workunit_ranges ranges = medium_workunits();
    int count = workunit_count(24) / 4;
    struct tally loose = compare_on(&ranges, count, (struct settings){.tolerance = 1e-4});
    struct tally firm = compare_on(&ranges, count, (struct settings){.tolerance = 1e-7});
    assert_true(loose.integral_error > firm.integral_error);
}

// At loose tolerances, rules are used across a halo's creases.
static void test_creases(void **state)
{
    (void)state;
    struct workunit_ranges ranges = medium_workunits();
    ranges.streams = (struct count_range){0, 0};
    ranges.stars = (struct count_range){20, 20};
    const double tolerances[] = {1e-4, 1e-6, 1e-8};
    struct tally tallies[COUNT_OF(tolerances)] = {0};
    for (uint64_t seed = 1; tallies[0].sets < workunit_count(12); seed++) {
        struct workunit workunit;
        random_workunit(&workunit, seed, &ranges);
        for (size_t i = 0; workunit.problem.model.halo && i < COUNT_OF(tolerances); i++)
            compare_methods(&tallies[i], &workunit, (struct settings){.tolerance = tolerances[i]},
                            seed);
        workunit_free(&workunit);
    }
    for (size_t i = 0; i < COUNT_OF(tolerances); i++) {
        fprintf(stderr, "tolerance %.0e: %d of %d reduced, worst integral %.1e\n", tolerances[i],
                tallies[i].reduced_sets, tallies[i].sets, tallies[i].integral_error);
        assert_int_equal(tallies[i].disagreements, 0);
    }
    assert_true(tallies[1].reduced_sets > tallies[1].sets / 2);
}

static void test_production_grids(void **state)
{
    (void)state;
    if (survey_size() == 0)
        skip();
    struct workunit_ranges ranges = medium_workunits();
    ranges.r_steps = (struct count_range){700, 700};
    ranges.mu_steps = (struct count_range){800, 800};
    ranges.nu_steps = (struct count_range){320, 320};
    ranges.convolve = (struct count_range){120, 120};
    ranges.cuts.max = 1;
    struct tally tally = compare_on(&ranges, survey_size() / 3, (struct settings){0});
    assert_true(tally.reduced_sets > tally.sets * 9 / 10);
}

// One stream in a stripe of SDSS's, with the stars of a random workunit.
static struct tally compare_stream(struct stream_parameters stream, const struct axis *cut)
{
    struct workunit workunit;
    random_workunit(&workunit, 1, &small_workunits);
    workunit.problem.model = (struct model){.wedge = 19, .convolve = 60, .stream_count = 1};
    workunit.bundle.start.background =
        (struct background_parameters){.alpha = 1, .q = 0.6, .r0 = 12, .delta = 1};
    workunit.bundle.start.streams[0] = stream;
    workunit.problem.areas[0] = workunit.problem.areas[1] =
        (struct area){{16, 22.5, 60}, {135, 230, 380}, {-1.25, 1.25, 40}};
    workunit.problem.area_count = cut ? 2 : 1;
    if (cut)
        workunit.problem.areas[1].mu = *cut;
    workunit.bundle.free_count = 0;
    workunit.bundle.set_count = 1;
    struct tally tally = {0};
    compare_methods(&tally, &workunit, (struct settings){0}, 1);
    workunit_free(&workunit);
    assert_int_equal(tally.disagreements, 0);
    return tally;
}

static void test_a_stream_near_underflow_keeps_its_digits(void **state)
{
    (void)state;
    struct stream_parameters stream = {-1, 180, 228, 1, 2, 3}; // its integral is about 1e-306
    struct tally tally = compare_stream(stream, NULL);
    assert_true(tally.reduced_sets == 1 && tally.failed_sets == 0);
}

static void test_a_stream_inside_a_cut_fails_at_once_by_either_method(void **state)
{
    (void)state;
    struct stream_parameters stream = {-1, 180, 20, 1, 2, 0.3};
    struct tally whole = compare_stream(stream, NULL);
    struct tally cut = compare_stream(stream, &(struct axis){160, 200, 160});
    assert_true(whole.reduced_sets == 1 && whole.failed_sets == 0);
    assert_true(cut.reduced_sets == 1 && cut.failed_sets == 1);
}

static void test_on_the_gpu(void **state)
{
    enum backend_choice gpu = gpu_under_test(state);
    struct workunit_ranges ranges = medium_workunits();
    ranges.sets.max = MOST_SETS;
    compare_on(&ranges, 20, (struct settings){.backend = gpu});
    compare_on(&ranges, 20, (struct settings){.backend = gpu, .gpu_likelihood = true});
}

// A set shares its batches with others, in groups whose size depends on the clock.
static void test_a_set_gives_the_same_bits_alone_and_in_a_bundle(void **state)
{
    (void)state;
    enum { SETS = 12 };
    struct workunit_ranges ranges = medium_workunits();
    ranges.sets = (struct count_range){SETS, SETS};
    struct workunit workunit;
    random_workunit(&workunit, 2, &ranges);
    struct set_result together[SETS], alone;
    evaluate(&workunit, (struct settings){.threads = 3}, together);
    for (size_t set = 0; set < SETS; set++) {
        struct workunit one = workunit;
        one.bundle.sets += set * (size_t)workunit.bundle.free_count;
        one.bundle.set_count = 1;
        evaluate(&one, (struct settings){.threads = 1}, &alone);
        assert_true(set_results_agree(&alone, &together[set],
                                      model_component_count(&one.problem.model), 0));
    }
    workunit_free(&workunit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny_grids),
        cmocka_unit_test(test_medium_grids),
        cmocka_unit_test(test_other_tolerances),
        cmocka_unit_test(test_creases),
        cmocka_unit_test(test_production_grids),
        cmocka_unit_test(test_a_stream_near_underflow_keeps_its_digits),
        cmocka_unit_test(test_a_stream_inside_a_cut_fails_at_once_by_either_method),
        gpu_tests(test_on_the_gpu),
        cmocka_unit_test(test_a_set_gives_the_same_bits_alone_and_in_a_bundle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
