// Holds the exact gradient against finite differences of the fitness, on every backend.
#include <math.h>

#include "tests/support/compare.h"
#include "tests/support/evaluate.h"
#include "tests/support/random_workunit.h"
#include "tests/support/testing.h"

enum { WORKUNIT_COUNT = 24 };

struct objective {
    struct engine *engine;
    const struct bundle *bundle;
};

static double fitness_at(struct objective *objective, const double *set, double *gradient)
{
    struct starsift_error error;
    struct set_result result;
    union parameters parameters = parameters_of_set(objective->bundle, set), slopes;
    if (!engine_try(objective->engine, objective->bundle, &parameters, &result,
                    gradient ? &slopes : NULL, &error))
        fail_msg("%s", error.message);
    if (gradient)
        extract_set(objective->bundle, &slopes, gradient);
    return result.fitness;
}

// The change that counts as one unit. The aux term's are as small as the halo's density.
static double natural_scale(const struct workunit *workunit, int index)
{
    const struct background_parameters scales = {1, 1, 1, 10, 1, 1e-9, 1e-8, 1e-7};
    const union parameters all = {.background = scales};
    if (index == 0 && workunit->problem.model.variant == MODEL_THICK_DISK)
        return 0.01;
    if (workunit->problem.model.halo)
        return 1;
    return index < BACKGROUND_PARAMETER_COUNT ? all.values[index] : 1;
}

// Central, and of fourth order.
static double finite_difference(struct objective *objective, double *set, int i, double step)
{
    const double offsets[] = {-2, -1, 1, 2}, weights[] = {1, -8, 8, -1};
    double value = set[i], sum = 0;
    for (int n = 0; n < 4; n++) {
        set[i] = value + offsets[n] * step;
        sum += weights[n] * fitness_at(objective, set, NULL);
    }
    set[i] = value;
    return sum / (12 * step);
}

// Returns how many derivatives are far enough from zero to prove something.
static int check_gradient(struct workunit *workunit, const struct settings *settings)
{
    struct starsift_error error;
    struct objective *objective = &(struct objective){
        engine_create(&workunit->problem, settings, (struct workload){0}, NULL, &error),
        &workunit->bundle};
    if (!objective->engine)
        fail_msg("%s", error.message);
    double gradient[MAX_PARAMETERS] = {0},
           fitness = fitness_at(objective, workunit->bundle.sets, gradient);
    struct set_result full = {0};
    assert_true(evaluate_sets(workunit, &(struct settings){0}, &full, &error));
    assert_true(numbers_agree("the fitness", fitness, full.fitness, 1e-10));
    if (settings->backend != BACKEND_CPU) { // whose differences are the least noisy
        engine_free(objective->engine);
        const struct settings on_cpu = {.backend = BACKEND_CPU, .threads = 1, .tolerance = 1e-12};
        objective->engine =
            engine_create(&workunit->problem, &on_cpu, (struct workload){0}, NULL, &error);
        assert_non_null(objective->engine);
    }

    int telling = 0;
    for (int i = 0; i < workunit->bundle.free_count && fitness != FAILED_FITNESS; i++) {
        int index = workunit->bundle.free_index[i];
        if (parameter_of(&workunit->problem.model, index).moves_jump)
            continue;
        double scale = natural_scale(workunit, index), step = 1e-5 * scale;
        double expected = scale * finite_difference(objective, workunit->bundle.sets, i, step);
        // A step may carry a crease over some node, and then a shorter one is needed.
        bool is_rough = parameter_of(&workunit->problem.model, index).moves_crease;
        double allowed = 1e-7 + 1e-6 * fabs(expected);
        for (int n = 1; n <= 2 && is_rough && fabs(scale * gradient[i] - expected) > allowed; n++)
            expected =
                scale * finite_difference(objective, workunit->bundle.sets, i, step / pow(10, n));
        telling += fabs(expected) > 1e-4;
        if (!numbers_agree(parameter_name(&workunit->problem.model, index).text,
                           scale * gradient[i], expected, allowed))
            fail_msg("in wedge %d", workunit->problem.model.wedge);
    }
    engine_free(objective->engine);
    return telling;
}

static void check_gradients(struct settings settings)
{
    struct workunit_ranges ranges = small_workunits;
    ranges.streams = (struct count_range){0, 3};
    ranges.stars = (struct count_range){20, 200};
    ranges.sets.max = 1;
    ranges.sigma_min = 0.5;
    ranges.max_sigmas_away = 3;
    int telling = 0;
    for (uint64_t seed = 1; seed <= WORKUNIT_COUNT; seed++) {
        struct workunit workunit;
        random_workunit(&workunit, seed, &ranges);
        // Some are fine enough for Gauss rules.
        if (seed % 4 == 0 && !workunit.problem.model.broken_power_law)
            workunit.problem.areas[0].mu.steps = workunit.problem.areas[0].magnitude.steps = 200;
        // At a halo's share of 0 or 1, a central difference would step outside the model.
        if (workunit.problem.model.variant == MODEL_THICK_DISK)
            workunit.bundle.sets[0] = fmin(fmax(workunit.bundle.sets[0], 0.1), 0.999);
        telling += check_gradient(&workunit, &settings);
        workunit_free(&workunit);
    }
    assert_true(telling > 5 * WORKUNIT_COUNT);
}

static void test_many_sets_give_what_each_gives_alone(void **state)
{
    (void)state;
    enum { SETS = 70 }; // more than a group
    struct workunit_ranges ranges = small_workunits;
    ranges.streams = (struct count_range){2, 2};
    ranges.sets = (struct count_range){SETS, SETS};
    struct workunit workunit;
    random_workunit(&workunit, 1, &ranges);
    const struct settings on_cpu = {.backend = BACKEND_CPU};
    static struct set_result results[SETS];
    static union parameters gradients[SETS];
    evaluate_gradients(&workunit, &on_cpu, results, gradients);

    struct starsift_error error;
    struct engine *engine =
        engine_create(&workunit.problem, &on_cpu, (struct workload){0}, NULL, &error);
    assert_non_null(engine);
    int finite = 0;
    for (size_t i = 0; i < SETS; i++) {
        union parameters parameters = bundle_parameters(&workunit.bundle, i), alone;
        struct set_result result;
        assert_true(engine_try(engine, &workunit.bundle, &parameters, &result, &alone, &error));
        assert_true(result.fitness == results[i].fitness);
        for (int index = 0; index < model_parameter_count(&workunit.problem.model); index++)
            assert_true(alone.values[index] == gradients[i].values[index]);
        finite += result.fitness != FAILED_FITNESS;
    }
    assert_true(finite > SETS / 2);
    engine_free(engine);
    workunit_free(&workunit);
}

static void test_on_the_cpu(void **state)
{
    (void)state;
    check_gradients((struct settings){.backend = BACKEND_CPU, .threads = 1, .tolerance = 1e-12});
}

static void test_on_the_portable_path(void **state)
{
    (void)state;
    check_gradients((struct settings){
        .backend = BACKEND_CPU, .simd = SIMD_PORTABLE, .threads = 2, .tolerance = 1e-12});
}

static void test_on_the_gpu(void **state)
{
    enum backend_choice gpu = gpu_under_test(state);
    check_gradients((struct settings){.backend = gpu, .gpu_likelihood = true, .threads = 1});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_many_sets_give_what_each_gives_alone),
        cmocka_unit_test(test_on_the_cpu),
        cmocka_unit_test(test_on_the_portable_path),
        gpu_tests(test_on_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
