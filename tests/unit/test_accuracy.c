// Holds the grid method, on every backend, against the long-double reference.
#include <float.h>

#include "tests/support/compare.h"
#include "tests/support/evaluate.h"
#include "tests/support/random_workunit.h"
#include "tests/support/testing.h"

enum { SMALL_COUNT = 64, LARGE_COUNT = 4, EDGE_COUNT = 8, MOST_SETS = 3 };
enum { PROBLEM_COUNT = SMALL_COUNT + LARGE_COUNT + EDGE_COUNT };

static const double double_tolerance = 1e-11, single_tolerance = 1e-5;

struct sample_problem {
    struct workunit workunit;
    struct reference references[MOST_SETS];
};

// The reference is slow, so all the tests share its answers.
static struct sample_problem problems[PROBLEM_COUNT];

// One axis of the work at a time grows past any vector, block or chunk.
static void large_workunit(struct workunit *workunit, int index)
{
    struct workunit_ranges ranges = small_workunits;
    ranges.r_steps.max = ranges.mu_steps.max = ranges.nu_steps.max = 3;
    ranges.convolve.max = 9;
    ranges.streams = (struct count_range){1, 2};
    ranges.sets.max = ranges.cuts.max = 1;
    if (index == 0)
        ranges.mu_steps = ranges.nu_steps = (struct count_range){131, 140};
    else if (index == 1)
        ranges.r_steps = (struct count_range){701, 710};
    else if (index == 2)
        ranges.convolve = (struct count_range){MAX_CONVOLVE, MAX_CONVOLVE};
    else
        ranges.stars = (struct count_range){9001, 9100};
    random_workunit(workunit, (uint64_t)index, &ranges);
}

static const struct edge_case {
    struct stream_parameters stream;
    double q;
    bool fails;
} edges[EDGE_COUNT] = {
    {{-1, 180, 20, 1, 2, 1e-4}, 0.6, true},  // vanishes
    {{-1, 180, 20, 1, 2, -1e-4}, 0.6, true}, // vanishes
    {{-1, 180, 900, 1, 2, 3}, 0.6, true},    // its integral underflows to zero
    {{-1, 180, 170, 1, 2, 3}, 0.6, false},   // its integral is tiny, but not zero
    {{710, 180, 20, 1, 2, 3}, 0.6, true},    // its weight overflows
    {{700, 180, 20, 1, 2, 9}, 0.6, false},   // its weight nearly does
    {{-800, 180, 20, 1, 2, 3}, 0.6, false},  // its weight underflows
    {{-1, 180, 20, 0, 0, 3}, -0.6, false},   // upright, in a halo of negative flattening
};

static void edge_workunit(struct workunit *workunit, const struct edge_case *edge)
{
    random_workunit(workunit, 1, &small_workunits); // for its stars and its storage
    workunit->problem.model = (struct model){.variant = MODEL_THICK_DISK,
                                             .modfit = true,
                                             .wedge = 19,
                                             .convolve = 30,
                                             .stream_count = 1};
    workunit->bundle.start.background =
        (struct background_parameters){.epsilon = 0.99, .alpha = 1, .q = edge->q, .delta = 1};
    workunit->bundle.start.streams[0] = edge->stream;
    workunit->problem.areas[0] = (struct area){{16, 22.5, 10}, {135, 230, 12}, {-1.25, 1.25, 4}};
    workunit->problem.area_count = 1;
    workunit->bundle.free_count = 0;
    workunit->bundle.set_count = 1;
}

static int solve_problems(void **state)
{
    (void)state;
    for (int i = 0; i < PROBLEM_COUNT; i++) {
        struct workunit *workunit = &problems[i].workunit;
        if (i < EDGE_COUNT)
            edge_workunit(workunit, &edges[i]);
        else if (i < EDGE_COUNT + LARGE_COUNT)
            large_workunit(workunit, i - EDGE_COUNT);
        else
            random_workunit(workunit, (uint64_t)i, &small_workunits);
        assert_true(workunit->bundle.set_count <= MOST_SETS);
        for (size_t set = 0; set < workunit->bundle.set_count; set++)
            problems[i].references[set] = reference_with_conditioning(workunit, set);
    }
    return 0;
}

static int free_problems(void **state)
{
    (void)state;
    for (int i = 0; i < PROBLEM_COUNT; i++)
        workunit_free(&problems[i].workunit);
    return 0;
}

// Agreement means little if most fitnesses are -999 or most tolerances are stretched.
static void the_problems_are_demanding(void **state)
{
    (void)state;
    for (int i = 0; i < EDGE_COUNT; i++)
        assert_true((problems[i].references[0].result.fitness == FAILED_FITNESS) == edges[i].fails);

    int failed = 0, components = 0, stretched = 0;
    for (int i = EDGE_COUNT; i < PROBLEM_COUNT; i++) {
        const struct reference *reference = &problems[i].references[0];
        failed += reference->result.fitness == FAILED_FITNESS;
        for (int k = 0; k <= problems[i].workunit.problem.model.stream_count; k++, components++)
            stretched += reference->conditioning[k].cancellation > 2 ||
                         reference->conditioning[k].steepness * DBL_EPSILON > double_tolerance;
    }
    assert_true(failed < PROBLEM_COUNT / 5);
    assert_true(stretched < components / 10);
}

static bool machine_lacks(const struct settings *settings, const struct starsift_error *error)
{
#ifdef __aarch64__
    if (settings->simd == SIMD_NEON)
        return false;
#endif
    return settings->simd > SIMD_PORTABLE && error->status == STARSIFT_BAD_CALL;
}

static void assert_accurate(struct settings settings)
{
    settings.method = METHOD_GRID;
    bool single = settings.precision == PRECISION_SINGLE;
    int wrong = 0;
    for (int i = 0; i < PROBLEM_COUNT; i++) {
        const struct workunit *workunit = &problems[i].workunit;
        struct set_result results[MOST_SETS];
        struct starsift_error error;
        if (!evaluate_sets(workunit, &settings, results, &error)) {
            if (i == 0 && machine_lacks(&settings, &error))
                skip();
            fail_msg("problem %d: %s", i, error.message);
        }
        for (size_t set = 0; set < workunit->bundle.set_count; set++) {
            if (set_result_matches_reference(&results[set], &problems[i].references[set],
                                             model_component_count(&workunit->problem.model),
                                             single ? single_tolerance : double_tolerance,
                                             single ? FLT_EPSILON : DBL_EPSILON))
                continue;
            print_error("  in set %zu of problem %d\n", set, i);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void on_portable(void **state)
{
    (void)state;
    assert_accurate((struct settings){.backend = BACKEND_CPU, .simd = SIMD_PORTABLE});
}

static void on_avx2(void **state)
{
    (void)state;
    assert_accurate((struct settings){.backend = BACKEND_CPU, .simd = SIMD_AVX2});
}

static void on_avx512(void **state)
{
    (void)state;
    assert_accurate((struct settings){.backend = BACKEND_CPU, .simd = SIMD_AVX512});
}

static void on_neon(void **state)
{
    (void)state;
    assert_accurate((struct settings){.backend = BACKEND_CPU, .simd = SIMD_NEON});
}

static void on_the_gpu_in_double(void **state)
{
    assert_accurate((struct settings){.backend = gpu_under_test(state)});
}

static void on_the_gpu_in_single(void **state)
{
    assert_accurate(
        (struct settings){.backend = gpu_under_test(state), .precision = PRECISION_SINGLE});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_problems_are_demanding),
        cmocka_unit_test(on_portable),
        cmocka_unit_test(on_avx2),
        cmocka_unit_test(on_avx512),
        cmocka_unit_test(on_neon),
        gpu_tests(on_the_gpu_in_double),
        gpu_tests(on_the_gpu_in_single),
    };
    return cmocka_run_group_tests(tests, solve_problems, free_problems);
}
