// Injects faults: the CPU backend plays the GPU, and spoils some of its answers.
#include <math.h>

#include "engine/checked_backend.h"
#include "engine/estimator.h"
#include "run/run.h"
#include "tests/support/compare.h"
#include "tests/support/random_workunit.h"
#include "tests/support/scratch.h"
#include "tests/support/small_survey.h"

enum { ALWAYS = 1 << 30 };

struct fault {
    enum method method;
    bool on_lattice, in_stars;
    bool one_nan; // without this or the next, every answer is off in its eighth digit
    bool one_off; // a single answer in a batch is off, which a sample would miss
    int times;
};

struct faulty_gpu {
    struct gpu gpu;
    struct backend *cpu;
    struct fault fault;
    bool is_lost; // it gives no answer at all
};

static void spoil(struct fault *fault, double *sums, size_t count)
{
    if (fault->times-- <= 0)
        return;
    if (fault->one_nan)
        sums[count - 1] = NAN;
    else if (fault->one_off)
        sums[0] += 1e-3 * (1 + fault->times % 7);
    else
        for (size_t i = 0; i < count; i++)
            sums[i] *= 1 + 5e-8;
}

static bool start(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    return backend_sum(((struct faulty_gpu *)backend)->cpu, batch, error);
}

static bool finish(struct backend *backend, const struct batch *batch, struct starsift_error *error)
{
    struct faulty_gpu *gpu = (struct faulty_gpu *)backend;
    if (gpu->is_lost)
        return fail(error, STARSIFT_GPU_FAILED, "the GPU is lost");
    if (!gpu->fault.in_stars)
        spoil(&gpu->fault, batch->sums, batch->job_count * (size_t)batch->width);
    return true;
}

static bool sum_stars(struct backend *backend, const struct star_batch *batch,
                      struct starsift_error *error)
{
    struct faulty_gpu *gpu = (struct faulty_gpu *)backend;
    assert_true(gpu->cpu->sum_stars(gpu->cpu, batch, error));
    if (gpu->fault.in_stars)
        spoil(&gpu->fault, batch->sums, batch->unit_count * (size_t)(batch->width + 1));
    return true;
}

static bool sum_mosaic(struct backend *backend, const struct mosaic_batch *batch,
                       struct starsift_error *error)
{
    struct faulty_gpu *gpu = (struct faulty_gpu *)backend;
    assert_true(gpu->cpu->sum_mosaic(gpu->cpu, batch, error));
    if (gpu->fault.times-- > 0)
        batch->sums[gpu->fault.in_stars ? MOSAIC_LOG2 : MOSAIC_VOLUME] *=
            gpu->fault.one_nan ? NAN : 1.0001;
    return true;
}

// Float's rounding would hide the eighth digit.
static bool sum_lattice(struct backend *backend, const struct lattice_batch *batch,
                        struct starsift_error *error)
{
    struct faulty_gpu *gpu = (struct faulty_gpu *)backend;
    assert_true(gpu->cpu->sum_lattice(gpu->cpu, batch, error));
    if (gpu->fault.times-- > 0)
        batch->sums[gpu->fault.in_stars ? LATTICE_LOG2 : LATTICE_MOMENTS] *=
            gpu->fault.one_nan ? NAN : 1.01;
    return true;
}

// With these two defined here, the linker leaves the library's own out.
static struct faulty_gpu installed_gpu;
static bool gpu_is_full, lacks_cuda;

bool gpu_is_present(enum gpu_api api)
{
    return api == GPU_OPENCL || !lacks_cuda;
}

static void free_cpu(struct backend *backend)
{
    struct backend *cpu = ((struct faulty_gpu *)backend)->cpu;
    cpu->free(cpu);
}

struct gpu *gpu_create(enum gpu_api api, const struct gpu_list *list, enum precision precision,
                       double launch_limit, struct starsift_error *error)
{
    (void)api, (void)list, (void)precision, (void)launch_limit;
    if (gpu_is_full) {
        error_set(error, STARSIFT_GPU_BUSY, "the GPU is full");
        return NULL;
    }
    struct cpu *cpu = cpu_create(SIMD_AUTO, 1, error);
    assert_non_null(cpu);
    installed_gpu = (struct faulty_gpu){
        .gpu.backend = {start, finish, sum_stars, free_cpu, sum_lattice, sum_mosaic},
        .cpu = &cpu->backend};
    return &installed_gpu.gpu;
}

struct outcome {
    bool succeeded, condemned;
    struct starsift_error error;
    struct set_result result;
    int width, warning_count;
};

static void count_warning(void *context, const char *message)
{
    assert_contains(message, "repeating");
    ((struct outcome *)context)->warning_count++;
}

static bool estimate_one(struct engine *engine, const struct bundle *bundle,
                         struct set_result *result, struct starsift_error *error)
{
    struct lattice *lattice = lattice_create(engine_problem(engine), 0.03, 1, error);
    assert_non_null(lattice);
    while (!lattice_spread_stars(lattice))
        continue;
    struct estimator estimator = {0};
    union parameters parameters = bundle_parameters(bundle, 0), gradient;
    struct engine_request request = {1, &parameters, result, bundle, .gradients = &gradient};
    bool estimated = estimate(&estimator, engine, lattice, &request, error);
    estimator_free(&estimator);
    lattice_free(lattice);
    return estimated;
}

static struct outcome evaluate_with(struct fault fault)
{
    struct workunit_ranges ranges = small_workunits;
    ranges.r_steps = ranges.mu_steps = ranges.convolve = (struct count_range){40, 40};
    ranges.stars = (struct count_range){3000, 3000};
    ranges.streams.max = 2;
    struct workunit workunit;
    random_workunit(&workunit, 3, &ranges);

    struct outcome outcome = {0};
    struct starsift_error *error = &outcome.error;
    struct warnings warnings = {count_warning, &outcome};
    struct settings settings = {
        .method = fault.method, .backend = BACKEND_CUDA, .gpu_likelihood = true};
    struct engine *engine =
        engine_create(&workunit.problem, &settings, (struct workload){0}, &warnings, error);
    assert_non_null(engine);
    installed_gpu.fault = fault;
    union parameters parameters = bundle_parameters(&workunit.bundle, 0);
    struct engine_request request = {1, &parameters, .results = &outcome.result};
    outcome.succeeded = fault.on_lattice
                            ? estimate_one(engine, &workunit.bundle, &outcome.result, error)
                            : engine_evaluate(engine, &request, error);
    outcome.condemned = checked_backend_is_condemned(engine_backends(engine)->checked_gpu);
    outcome.width = model_component_count(&workunit.problem.model);
    engine_free(engine);
    workunit_free(&workunit);
    return outcome;
}

static const struct fault faults[] = {
    {.method = METHOD_GRID},
    {.method = METHOD_GRID, .one_nan = true},
    {.method = METHOD_GRID, .one_off = true},
    {.method = METHOD_REDUCED},
    {.method = METHOD_REDUCED, .one_nan = true},
    {.method = METHOD_REDUCED, .in_stars = true},
    {.method = METHOD_REDUCED, .in_stars = true, .one_nan = true},
    {.on_lattice = true},
    {.on_lattice = true, .one_nan = true},
    {.on_lattice = true, .in_stars = true},
};

static void test_a_passing_fault_costs_only_a_warning(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        struct fault fault = faults[i];
        struct outcome sound = evaluate_with(fault);
        assert_true(sound.succeeded && sound.result.fitness != FAILED_FITNESS);
        assert_int_equal(sound.warning_count, 0);

        fault.times = 1;
        struct outcome mended = evaluate_with(fault);
        assert_true(mended.succeeded);
        assert_int_equal(mended.warning_count, 1);
        assert_true(set_results_agree(&mended.result, &sound.result, sound.width, 0));
    }
}

static void test_a_lasting_fault_stops_the_run(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        struct fault fault = faults[i];
        fault.times = ALWAYS;
        struct outcome outcome = evaluate_with(fault);
        assert_true(!outcome.succeeded && outcome.condemned);
        assert_int_equal(outcome.error.status, STARSIFT_GPU_FAILED);
        assert_contains(outcome.error.message, "failed their check");
    }
}

static bool always(void *context)
{
    (void)context;
    return true;
}

static void begin_lying(void *context)
{
    (void)context;
    installed_gpu.fault.times = ALWAYS;
}

static void get_lost(void *context)
{
    (void)context;
    installed_gpu.is_lost = true;
}

// The share of the work that is left in a checkpoint, after the GPU failed just after the first.
static double kept_after(void (*failure)(void *context), const char *folder)
{
    struct workunit_ranges ranges = small_workunits;
    ranges.r_steps = (struct count_range){40, 40};
    struct workunit workunit;
    random_workunit(&workunit, 3, &ranges);
    struct settings settings = {.method = METHOD_GRID,
                                .backend = BACKEND_CUDA,
                                .r_increment = 1,
                                .checkpoint_directory = folder};
    struct host host = {.checkpoint_due = always, .checkpoint_done = failure};
    struct starsift_error error;
    struct run *run = run_create(&workunit.problem, &workunit.bundle, &settings, &host, &error);
    assert_non_null(run);
    assert_false(run_evaluate(run, &error));
    assert_int_equal(error.status, STARSIFT_GPU_FAILED);
    run_free(run);

    run = run_create(&workunit.problem, &workunit.bundle, &settings, &host, &error);
    assert_non_null(run);
    double kept = run_summary(run).resumed_fraction;
    run_free(run);
    workunit_free(&workunit);
    return kept;
}

static void test_only_a_gpu_that_lies_costs_the_checkpoint(void **state)
{
    assert_true(kept_after(begin_lying, scratch_folder(*state)) == 0);
    assert_true(kept_after(get_lost, scratch_folder(*state)) > 0);
}

static void count_fallback(void *context, const char *message)
{
    assert_string_equal(message, "the GPU is full; using the CPU");
    ++*(int *)context;
}

// BACKEND_AUTO if the engine does not start.
static enum backend_choice backend_for(enum backend_choice asked, size_t climbs, int *fallbacks)
{
    struct workunit workunit;
    random_workunit(&workunit, 3, &small_workunits);
    struct starsift_error error;
    struct engine *engine = engine_create(&workunit.problem, &(struct settings){.backend = asked},
                                          (struct workload){.climbs = climbs},
                                          &(struct warnings){count_fallback, fallbacks}, &error);
    enum backend_choice used = engine ? engine_backends(engine)->settings.backend : BACKEND_AUTO;
    engine_free(engine);
    workunit_free(&workunit);
    return used;
}

static void test_a_fit_needs_a_gpu_only_if_told_to_use_one(void **state)
{
    (void)state;
    const size_t many = 1000000;
    int fallbacks = 0;
    assert_int_equal(backend_for(BACKEND_AUTO, 1, &fallbacks), BACKEND_CPU);
    assert_int_equal(backend_for(BACKEND_AUTO, many, &fallbacks), BACKEND_CUDA);
    lacks_cuda = true;
    enum backend_choice second_best = backend_for(BACKEND_AUTO, many, &fallbacks);
    lacks_cuda = false;
    assert_int_equal(second_best, BACKEND_OPENCL);

    gpu_is_full = true;
    enum backend_choice fallen_back = backend_for(BACKEND_AUTO, many, &fallbacks);
    enum backend_choice insisted = backend_for(BACKEND_CUDA, many, &fallbacks);
    gpu_is_full = false;
    assert_int_equal(fallen_back, BACKEND_CPU);
    assert_int_equal(insisted, BACKEND_AUTO);
    assert_int_equal(fallbacks, 1);
}

static void test_a_surveys_sums_are_checked_too(void **state)
{
    (void)state;
    for (int kind = 0; kind < 4; kind++) {
        struct small_survey *small = small_survey_create(BACKEND_CUDA, SIMD_AUTO);
        struct starsift_error error;
        double heights[2];
        installed_gpu.fault = (struct fault){.in_stars = kind & 1, .one_nan = kind & 2, .times = 1};
        for (int i = 0; i < 2; i++)
            assert_true(
                landscape_evaluate(&small->landscape, small->point, 1, &heights[i], NULL, &error));
        assert_true(heights[0] == heights[1]);
        assert_int_equal(small->log.count, 1);
        installed_gpu.fault.times = ALWAYS;
        assert_false(landscape_evaluate(&small->landscape, small->point, 1, heights, NULL, &error));
        assert_int_equal(error.status, STARSIFT_GPU_FAILED);
        small_survey_free(small);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_passing_fault_costs_only_a_warning),
        cmocka_unit_test(test_a_lasting_fault_stops_the_run),
        cmocka_unit_test(test_a_surveys_sums_are_checked_too),
        scratch_test(test_only_a_gpu_that_lies_costs_the_checkpoint),
        cmocka_unit_test(test_a_fit_needs_a_gpu_only_if_told_to_use_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
