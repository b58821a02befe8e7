#include "starsift.h"

#include <math.h>
#include <stdlib.h>

#include "run/evaluator.h"

struct starsift {
    struct warnings unheard;
    struct workunit workunit;
    struct plan *plan;
};

struct starsift *starsift_open(const char *workunit_path, const char *star_path, unsigned flags,
                               struct starsift_error *error)
{
    const unsigned known =
        STARSIFT_MODFIT | STARSIFT_BROKEN_POWER_LAW | STARSIFT_GRID | STARSIFT_ONE_THREAD;
    if (!workunit_path || flags & ~known) {
        error_set(error, STARSIFT_BAD_CALL, "starsift_open needs a workunit, and known flags");
        return NULL;
    }
    struct workunit_source source = {.parameter_path = workunit_path,
                                     .star_path = star_path,
                                     .needs_stars = true,
                                     .modfit = flags & STARSIFT_MODFIT,
                                     .broken_power_law = flags & STARSIFT_BROKEN_POWER_LAW};
    struct settings settings = {.method = flags & STARSIFT_GRID ? METHOD_GRID : METHOD_REDUCED,
                                .backend = BACKEND_CPU,
                                .threads = flags & STARSIFT_ONE_THREAD ? 1 : 0};
    struct starsift *starsift = allocate(1, sizeof *starsift, error);
    if (!starsift || !workunit_load(&starsift->workunit, &source, &starsift->unheard, error)) {
        free(starsift);
        return NULL;
    }
    starsift->plan = plan_create(&starsift->workunit, &settings, &starsift->unheard, error);
    if (!starsift->plan) {
        starsift_close(starsift);
        return NULL;
    }
    return starsift;
}

void starsift_close(struct starsift *starsift)
{
    if (!starsift)
        return;
    plan_free(starsift->plan);
    workunit_free(&starsift->workunit);
    free(starsift);
}

size_t starsift_set_size(const struct starsift *starsift)
{
    return (size_t)starsift->workunit.free_count;
}

void starsift_file_set(const struct starsift *starsift, double *set)
{
    const struct workunit *workunit = &starsift->workunit;
    for (int i = 0; i < workunit->free_count; i++)
        set[i] = workunit->start.values[workunit->free_index[i]];
}

static bool check_sets(const double *sets, size_t set_count, size_t set_size,
                       struct starsift_error *error)
{
    if (set_count > MAX_SETS)
        return fail(error, STARSIFT_BAD_INPUT, "%zu sets are more than %d", set_count, MAX_SETS);
    for (size_t i = 0; i < set_count * set_size; i++)
        if (!isfinite(sets[i]))
            return fail(error, STARSIFT_BAD_INPUT, "value %zu of set %zu is not finite",
                        i % set_size + 1, i / set_size + 1);
    return true;
}

enum starsift_status starsift_evaluate(struct starsift *starsift, const double *sets,
                                       size_t set_count, double *fitnesses,
                                       struct starsift_error *error)
{
    struct run_state state = {0};
    if (!check_sets(sets, set_count, starsift_set_size(starsift), error) ||
        !results_init(&state.finished, starsift->plan->width, set_count, error))
        return error->status;
    struct evaluator *evaluator = evaluator_create(starsift->plan, error);
    bool going = evaluator != NULL;
    while (going && state.finished.count < set_count)
        going = evaluator_step(evaluator, sets, set_count, &state, error);
    for (size_t i = 0; i < state.finished.count; i++)
        fitnesses[i] = results_at(&state.finished, i).fitness;
    evaluator_free(evaluator);
    results_free(&state.finished);
    return going ? STARSIFT_OK : error->status;
}
