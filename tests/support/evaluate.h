// Evaluating a workunit through the driver.
#ifndef STARSIFT_TESTS_EVALUATE_H
#define STARSIFT_TESTS_EVALUATE_H

#include <string.h>

#include "gpu/device.h"
#include "input/workunit.h"
#include "run/run.h"
#include "tests/support/testing.h"

// With STARSIFT_REQUIRE_GPU=1 for CUDA, or STARSIFT_REQUIRE_OPENCL=1, the test goes on, and fails.
static inline void skip_without(enum backend_choice backend)
{
    bool is_cuda = backend == BACKEND_CUDA;
    const char *required = getenv(is_cuda ? "STARSIFT_REQUIRE_GPU" : "STARSIFT_REQUIRE_OPENCL");
    struct census census;
    struct starsift_error error;
    if (!device_census(is_cuda ? GPU_CUDA : GPU_OPENCL, &census, &error) &&
        !(required && strcmp(required, "1") == 0))
        skip();
}

// Runs a test on each kind of GPU. It starts with gpu_under_test.
#define gpu_tests(test)                                                                            \
    {#test " (CUDA)", test, .initial_state = &(enum backend_choice){BACKEND_CUDA}},                \
    {                                                                                              \
#test " (OpenCL)", test, .initial_state = &(enum backend_choice)                           \
        {                                                                                          \
            BACKEND_OPENCL                                                                         \
        }                                                                                          \
    }

static inline enum backend_choice gpu_under_test(void **state)
{
    enum backend_choice backend = *(enum backend_choice *)*state;
    skip_without(backend);
    return backend;
}

// Fills one result for each of the workunit's sets.
static inline bool evaluate_sets(const struct workunit *workunit, const struct settings *settings,
                                 struct set_result *results, struct starsift_error *error)
{
    const struct host host = {0};
    struct run *run = run_create(&workunit->problem, &workunit->bundle, settings, &host, error);
    if (!run)
        return false;
    bool evaluated = run_evaluate(run, error);
    for (size_t i = 0; evaluated && i < workunit->bundle.set_count; i++)
        results[i] = results_at(run_results(run), i);
    run_free(run);
    return evaluated;
}

// The same by an optimiser's request, with a gradient for each set.
static inline void evaluate_gradients(const struct workunit *workunit,
                                      const struct settings *settings, struct set_result *results,
                                      union parameters *gradients)
{
    struct starsift_error error;
    size_t count = workunit->bundle.set_count;
    union parameters *sets = calloc(count, sizeof *sets);
    for (size_t i = 0; i < count; i++)
        sets[i] = bundle_parameters(&workunit->bundle, i);
    struct engine_request request = {count, sets, results, &workunit->bundle,
                                     .gradients = gradients};
    struct engine *engine =
        engine_create(&workunit->problem, settings, (struct workload){0}, NULL, &error);
    if (!engine || !engine_evaluate(engine, &request, &error))
        fail_msg("%s", error.message);
    engine_free(engine);
    free(sets);
}

#endif
