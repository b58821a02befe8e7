// Evaluating a workunit through the driver.
#ifndef STARSIFT_TESTS_EVALUATE_H
#define STARSIFT_TESTS_EVALUATE_H

#include <string.h>

#include "cuda/gpu.h"
#include "run/run.h"
#include "tests/support/testing.h"

// With STARSIFT_REQUIRE_GPU=1 the test goes on, and fails.
static inline void skip_without_gpu(void)
{
    const char *required = getenv("STARSIFT_REQUIRE_GPU");
    if (!gpu_is_present() && !(required && strcmp(required, "1") == 0))
        skip();
}

// Fills one result for each of the workunit's sets.
static inline bool evaluate_sets(const struct workunit *workunit, const struct settings *settings,
                                 struct set_result *results, struct starsift_error *error)
{
    const struct host host = {0};
    struct run *run = run_create(workunit, settings, &host, error);
    if (!run)
        return false;
    bool evaluated = run_evaluate(run, error);
    for (size_t i = 0; evaluated && i < workunit->set_count; i++)
        results[i] = results_at(run_results(run), i);
    run_free(run);
    return evaluated;
}

#endif
