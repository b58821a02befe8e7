#include "starsift.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/plain_locale.h"
#include "engine/soundness.h"
#include "fit/space.h"
#include "input/workunit.h"

enum { WINDOW_SETS = 64 }; // put to the engine at a time

struct starsift {
    struct warning_log warnings;
    struct workunit workunit;
    struct parameter_name names[MAX_PARAMETERS]; // in the order of a set
    union parameters window[WINDOW_SETS];
    struct set_result results[WINDOW_SETS];
    struct engine *engine;
    struct engine *reduced;      // for the gradients, if that is on the grid
    struct soundness *soundness; // made for the first check
};

// Lua's numbers and strings, and the system's words for a failure, would follow the locale.
static bool load(struct starsift *starsift, const struct workunit_source *source,
                 struct starsift_error *error)
{
    locale_t callers = plain_locale_begin();
    struct warnings warnings = {warning_log_add, &starsift->warnings};
    bool loaded = workunit_load(&starsift->workunit, source, &warnings, error);
    plain_locale_end(callers);
    return loaded;
}

struct starsift *starsift_open(const char *workunit_path, const char *star_path, unsigned flags,
                               struct starsift_error *error)
{
    return starsift_open_columns(workunit_path, star_path, NULL, flags, error);
}

struct starsift *starsift_open_columns(const char *workunit_path, const char *star_path,
                                       const char *columns, unsigned flags,
                                       struct starsift_error *error)
{
    const unsigned choices = STARSIFT_INSIDE_ONLY | STARSIFT_ALL_STARS;
    const unsigned known =
        STARSIFT_MODFIT | STARSIFT_BROKEN_POWER_LAW | STARSIFT_GRID | STARSIFT_ONE_THREAD | choices;
    if (!workunit_path || flags & ~known || (flags & choices) == choices) {
        error_set(error, STARSIFT_BAD_CALL,
                  "starsift_open needs a workunit, and known flags that agree");
        return NULL;
    }
    struct workunit_source source = {.parameter_path = workunit_path,
                                     .star_path = star_path,
                                     .columns = columns,
                                     .needs_stars = true,
                                     .modfit = flags & STARSIFT_MODFIT,
                                     .broken_power_law = flags & STARSIFT_BROKEN_POWER_LAW};
    if (flags & choices)
        source.star_choice = flags & STARSIFT_ALL_STARS ? STARS_ALL : STARS_INSIDE;
    struct settings settings = {.method = flags & STARSIFT_GRID ? METHOD_GRID : METHOD_REDUCED,
                                .backend = BACKEND_CPU,
                                .threads = flags & STARSIFT_ONE_THREAD ? 1 : 0};
    struct starsift *starsift = allocate(1, sizeof *starsift, error);
    if (!starsift || !load(starsift, &source, error)) {
        free(starsift);
        return NULL;
    }
    for (int i = 0; i < starsift->workunit.bundle.free_count; i++)
        starsift->names[i] = parameter_name(&starsift->workunit.problem.model,
                                            starsift->workunit.bundle.free_index[i]);
    const struct problem *problem = &starsift->workunit.problem;
    starsift->engine = engine_create(problem, &settings, (struct workload){0}, NULL, error);
    settings.method = METHOD_REDUCED;
    if (starsift->engine && flags & STARSIFT_GRID)
        starsift->reduced = engine_create(problem, &settings, (struct workload){0}, NULL, error);
    if (!starsift->engine || (flags & STARSIFT_GRID && !starsift->reduced)) {
        starsift_close(starsift);
        return NULL;
    }
    return starsift;
}

void starsift_close(struct starsift *starsift)
{
    if (!starsift)
        return;
    soundness_free(starsift->soundness);
    engine_free(starsift->reduced);
    engine_free(starsift->engine);
    workunit_free(&starsift->workunit);
    free(starsift);
}

size_t starsift_set_size(const struct starsift *starsift)
{
    return (size_t)starsift->workunit.bundle.free_count;
}

void starsift_file_set(const struct starsift *starsift, double *set)
{
    extract_set(&starsift->workunit.bundle, &starsift->workunit.bundle.start, set);
}

const char *starsift_parameter_name(const struct starsift *starsift, size_t index)
{
    return index < starsift_set_size(starsift) ? starsift->names[index].text : NULL;
}

enum starsift_status starsift_bounds(const struct starsift *starsift, double *lower, double *upper,
                                     double *start, struct starsift_error *error)
{
    const struct workunit *workunit = &starsift->workunit;
    union parameters admitted = workunit->bundle.start;
    struct space space;
    if (!space_init(&space, &workunit->problem, &workunit->bundle, &admitted, error))
        return error->status;
    (void)space_admit(&space, &admitted);
    for (int i = 0; i < workunit->bundle.free_count; i++) {
        int index = workunit->bundle.free_index[i];
        lower[i] = space.bounds[index].low;
        upper[i] = space.bounds[index].high;
        // A fit lets an angle go round past a bound such as 3.14, but an optimiser will not.
        start[i] = interval_clamp(space.bounds[index], admitted.values[index]);
    }
    return STARSIFT_OK;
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
    size_t size = starsift_set_size(starsift);
    if (!check_sets(sets, set_count, size, error))
        return error->status;
    for (size_t first = 0; first < set_count; first += WINDOW_SETS) {
        struct engine_request request = {MIN(WINDOW_SETS, set_count - first), starsift->window,
                                         .results = starsift->results};
        for (size_t i = 0; i < request.count; i++)
            starsift->window[i] =
                parameters_of_set(&starsift->workunit.bundle, sets + (first + i) * size);
        if (!engine_evaluate(starsift->engine, &request, error))
            return error->status;
        for (size_t i = 0; i < request.count; i++)
            fitnesses[first + i] = starsift->results[i].fitness;
    }
    return STARSIFT_OK;
}

enum starsift_status starsift_gradient(struct starsift *starsift, const double *set,
                                       double *fitness, double *gradient,
                                       struct starsift_error *error)
{
    if (!check_sets(set, 1, starsift_set_size(starsift), error))
        return error->status;
    const struct bundle *bundle = &starsift->workunit.bundle;
    union parameters parameters = parameters_of_set(bundle, set), slopes;
    if (!engine_try(starsift->reduced ? starsift->reduced : starsift->engine, bundle, &parameters,
                    starsift->results, gradient ? &slopes : NULL, error))
        return error->status;
    *fitness = starsift->results->fitness;
    if (gradient)
        extract_set(bundle, &slopes, gradient);
    return STARSIFT_OK;
}

enum starsift_status starsift_check(struct starsift *starsift, const double *set,
                                    struct starsift_error *error)
{
    double fitness;
    if (starsift_evaluate(starsift, set, 1, &fitness, error) != STARSIFT_OK)
        return error->status;
    if (!starsift->soundness &&
        !problem_check_coverage(&starsift->workunit.problem, starsift->window, error))
        return error->status;
    if (!starsift->soundness)
        starsift->soundness = soundness_create(starsift->engine, error);
    struct set_result *result = starsift->results;
    bool is_sound =
        starsift->soundness &&
        soundness_judge(starsift->soundness, starsift->window, result, error) &&
        (!result->flaw.kind || fail(error, STARSIFT_REFUSED, "%s", flaw_text(result->flaw).text));
    return is_sound ? STARSIFT_OK : error->status;
}

const char *starsift_warning(const struct starsift *starsift, size_t index)
{
    return index < (size_t)starsift->warnings.count ? starsift->warnings.messages[index] : NULL;
}
