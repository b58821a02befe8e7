// Every OpenCL kernel under oclgrind, a simulator that finds overruns, races, barriers that only
// some lanes reach, and wrong calls. It reports them only in its log.
#include <unistd.h>

#include "base/system.h"
#include "fit/leap.h"
#include "fit/search.h"
#include "model/assembly.h"
#include "tests/support/compare.h"
#include "tests/support/evaluate.h"
#include "tests/support/random_workunit.h"
#include "tests/support/scratch.h"
#include "tests/support/small_survey.h"

static const char simulator[] = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"; // Debian's

enum { WORKUNITS = 6, SETS = 2 };
enum work { DOUBLE_GRID, SINGLE_GRID, GRADIENT, LATTICE, WORK_COUNT };

static void evaluate(struct scratch *scratch, const struct workunit *workunit, enum work work,
                     enum backend_choice backend, struct set_result *results)
{
    struct settings settings = {work < GRADIENT ? METHOD_GRID : METHOD_REDUCED, backend,
                                work == SINGLE_GRID ? PRECISION_SINGLE : PRECISION_DOUBLE,
                                .threads = 1};
    struct starsift_error error;
    struct warning_log log = {0};
    struct warnings warnings = {warning_log_add, &log};
    struct engine *engine =
        engine_create(&workunit->problem, &settings, (struct workload){0}, &warnings, &error);
    if (!engine)
        fail_msg("%s", error.message);
    if (backend == BACKEND_OPENCL)
        assert_contains(engine_backends(engine)->gpu->name, "Oclgrind");
    union parameters sets[SETS], gradients[SETS];
    for (size_t i = 0; i < SETS; i++)
        sets[i] = bundle_parameters(&workunit->bundle, i);
    struct engine_request request = {SETS, sets, results,
                                     work < GRADIENT ? NULL : &workunit->bundle,
                                     .gradients = work < GRADIENT ? NULL : gradients};
    struct lattice *lattice =
        work == LATTICE ? lattice_create(&workunit->problem, 0.5, 8, &error) : NULL;
    assert_true(lattice || work != LATTICE);
    while (lattice && !lattice_spread_stars(lattice))
        continue;
    struct estimator estimator = {0};
    bool is_done = lattice ? estimate(&estimator, engine, lattice, &request, &error)
                           : engine_evaluate(engine, &request, &error);
    assert_string_equal(scratch_read(scratch, "log"), "");
    if (!is_done)
        fail_msg("%s", error.message);
    assert_int_equal(log.count, 0);
    estimator_free(&estimator);
    engine_free(engine);
    lattice_free(lattice);
}

// Two tiles are more than a block's threads, and take the simulator long enough.
static void evaluate_survey(enum backend_choice backend, double *gradient)
{
    struct small_survey *small = small_survey_create(backend, SIMD_AUTO);
    struct starsift_error error;
    double height = 0;
    for (int i = 0; i < small->survey->population_count; i++)
        small->landscape.mosaics[i].tiles.count = 2;
    assert_true(landscape_evaluate(&small->landscape, small->point, 1, &height, gradient, &error));
    assert_int_equal(small->log.count, 0);
    small_survey_free(small);
}

static bool go_on(void *context)
{
    (void)context;
    return true;
}

// One climb runs out of patience after a few steps, and the other at once.
static void leap(struct scratch *scratch, const struct workunit *workunit)
{
    struct starsift_error error;
    struct warning_log log = {0};
    struct warnings warnings = {warning_log_add, &log};
    struct engine *engine = engine_create(
        &workunit->problem, &(struct settings){.backend = BACKEND_OPENCL, .threads = 1},
        (struct workload){0}, &warnings, &error);
    struct search *search = calloc(1, sizeof *search);
    struct objective objective = {engine, &search->space, go_on,
                                  .lattices = {lattice_create(&workunit->problem, 0.5, 8, &error)}};
    assert_true(engine && objective.lattices[STAGE_COARSE] &&
                space_init(&search->space, &workunit->problem, &workunit->bundle,
                           &workunit->bundle.start, &error) &&
                search_reserve_climbs(search, 2, &error));
    while (!lattice_spread_stars(objective.lattices[STAGE_COARSE]))
        continue;
    struct climb_rules rules = search_rules(search, &objective, STAGE_COARSE, FAILED_FITNESS);
    for (int i = 0; i < 2; i++) {
        climb_start(&search->climbs[i], &workunit->bundle.start);
        search->climbs[i].evaluations = rules.patience * (search->space.dimension + 1) - 3 * i;
    }
    size_t evaluations = 0;
    assert_true(climbs_leap(search->climbs, NULL, 2, &rules, &objective, STAGE_COARSE, &evaluations,
                            &error));
    assert_string_equal(scratch_read(scratch, "log"), "");
    assert_int_equal(evaluations, 1 + 4);
    objective_free(&objective);
    search_free(search);
    free(search);
    engine_free(engine);
}

static void set_variable(const char *name, const char *value)
{
    assert_true(system_set_variable(name, value, true));
}

static void test_oclgrind_finds_nothing(void **state)
{
    if (access(simulator, R_OK) != 0 && !getenv("STARSIFT_REQUIRE_OCLGRIND"))
        skip();
    set_variable("OCL_ICD_VENDORS", simulator);
    set_variable("OCLGRIND_LOG", scratch_write(*state, "log", ""));
    // It cannot run what LLVM leaves behind where it inlines a function that returns a struct. It
    // is to have crews, as a GPU does.
    set_variable("OCLGRIND_BUILD_OPTIONS", "-Dalways_inline=noinline -UHAS_CREWS -DHAS_CREWS=1");
    set_variable("OCLGRIND_CHECK_API", "1");
    set_variable("OCLGRIND_DATA_RACES", "1");
    set_variable("OCLGRIND_UNIFORM_WRITES", "1");
    struct workunit_ranges ranges = small_workunits;
    ranges.r_steps = ranges.nu_steps = (struct count_range){2, 3};
    ranges.convolve = (struct count_range){9, 14};
    ranges.cuts.max = 1;
    ranges.sets = (struct count_range){SETS, SETS};
    ranges.sigma_min = 3;
    ranges.max_sigmas_away = 1;
    int compared[WORK_COUNT] = {0};
    double gradients[2][MAX_SURVEY_PARAMETERS];
    evaluate_survey(BACKEND_CPU, gradients[0]);
    evaluate_survey(BACKEND_OPENCL, gradients[1]);
    assert_true(numbers_agree("gradient", gradients[1][0], gradients[0][0], 1e-8));
    bool has_leapt = false;
    for (int seed = 0; seed < WORKUNITS; seed++) {
        // One thing at a time outgrows a warp's slice, its staged nodes or a block's warps.
        struct workunit_ranges grown = ranges;
        grown.mu_steps = seed == 0 ? (struct count_range){70, 70} : (struct count_range){3, 5};
        grown.stars = seed == 1 ? (struct count_range){130, 130} : (struct count_range){20, 30};
        grown.convolve = seed == 2 ? (struct count_range){130, 130} : ranges.convolve;
        grown.streams = seed == 3 ? (struct count_range){4, 4} : (struct count_range){1, 1};
        struct workunit workunit;
        random_workunit(&workunit, (uint64_t)seed, &grown);
        for (enum work work = 0; work < WORK_COUNT; work++) {
            struct set_result cpu[SETS], gpu[SETS];
            evaluate(*state, &workunit, work, BACKEND_CPU, cpu);
            evaluate(*state, &workunit, work, BACKEND_OPENCL, gpu);
            for (int i = 0; i < SETS; i++) {
                double allowed = work == SINGLE_GRID || work == LATTICE ? 1e-5 : 1e-10;
                assert_true(numbers_agree("fitness", gpu[i].fitness, cpu[i].fitness, allowed));
                compared[work] += cpu[i].fitness != FAILED_FITNESS;
            }
        }
        if (!has_leapt && model_is_portable(&workunit.problem.model)) {
            leap(*state, &workunit);
            has_leapt = true;
        }
        workunit_free(&workunit);
    }
    assert_true(has_leapt);
    for (enum work work = 0; work < WORK_COUNT; work++)
        assert_true(compared[work] > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(test_oclgrind_finds_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
