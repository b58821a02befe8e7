#include "library/handle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/plain_locale.h"
#include "fit/space.h"
#include "library/options.h"

bool derive_workunit(struct workunit *derived, const struct workunit *given,
                     enum star_choice choice, const double *set, const struct warnings *warnings,
                     struct starsift_error *error)
{
    size_t count = given->problem.star_count, size = (size_t)given->bundle.free_count;
    *derived = *given;
    derived->problem.star_choice = choice;
    derived->problem.stars = allocate(count, sizeof(struct star), error);
    derived->bundle.sets = allocate(size, sizeof *set, error);
    if (!derived->problem.stars || !derived->bundle.sets)
        return false;
    memcpy(derived->bundle.sets, set ? set : given->bundle.sets, size * sizeof *set);
    if (count == 0)
        return true;
    memcpy(derived->problem.stars, given->problem.stars, count * sizeof(struct star));
    return workunit_take_stars(derived, warnings, error);
}

void derived_free(struct workunit *derived)
{
    problem_free(&derived->problem);
    free(derived->bundle.sets);
}

// Lua's numbers and strings, and the system's words for a failure, would follow the locale.
static bool load(struct starsift *starsift, struct open_options *options,
                 struct starsift_error *error)
{
    options->source.defers_stars = true;
    locale_t callers = plain_locale_begin();
    bool loaded = workunit_load(&starsift->given, &options->source, &starsift->warnings, error);
    plain_locale_end(callers);
    starsift->file_warning_count = starsift->log.count;
    const struct problem *problem = &starsift->given.problem;
    bool denies_modfit = options->modfit == NO && problem->model.modfit;
    if (denies_modfit || (options->broken_power_law == NO && problem->model.broken_power_law))
        return fail(error, STARSIFT_BAD_CALL, "%s: sets %s, which an option cannot switch off",
                    options->source.parameter_path, denies_modfit ? "modfit" : "broken_power_law");
    return loaded && derive_workunit(&starsift->workunit, &starsift->given, problem->star_choice,
                                     NULL, &starsift->warnings, error);
}

bool handle_check_stars(const struct starsift *starsift, struct starsift_error *error)
{
    return starsift->workunit.problem.star_count > 0 ||
           fail(error, STARSIFT_BAD_CALL, "the workunit was opened without stars");
}

struct engine *handle_engine(struct starsift *starsift, bool gradients,
                             struct starsift_error *error)
{
    struct settings settings = starsift->settings;
    struct engine **engine = &starsift->engine;
    if (gradients && settings.method == METHOD_GRID) {
        settings.method = METHOD_REDUCED;
        engine = &starsift->reduced;
    }
    if (!*engine && handle_check_stars(starsift, error))
        *engine = engine_create(&starsift->workunit.problem, &settings,
                                (struct workload){.sets = 1}, &starsift->warnings, error);
    return *engine;
}

struct engine *handle_engine_for(struct starsift *starsift, size_t set_count, bool gradients,
                                 struct starsift_error *error)
{
    struct engine *usual = handle_engine(starsift, gradients, error);
    struct workload workload = {.sets = set_count};
    if (!usual || usual == starsift->reduced || starsift->settings.backend != BACKEND_AUTO ||
        starsift->lacks_gpu || !engine_wants_gpu(usual, workload))
        return usual;
    if (!starsift->bulk)
        starsift->bulk = engine_create(&starsift->workunit.problem, &starsift->settings, workload,
                                       &starsift->warnings, error);
    if (!starsift->bulk || engine_backends(starsift->bulk)->gpu)
        return starsift->bulk;
    engine_free(starsift->bulk);
    starsift->bulk = NULL;
    starsift->lacks_gpu = true;
    return usual;
}

static struct starsift *open_with(struct open_options *options, struct starsift_error *error)
{
    struct starsift *starsift = allocate(1, sizeof *starsift, error);
    if (!starsift)
        return NULL;
    starsift->warnings = (struct warnings){warning_log_add, &starsift->log};
    starsift->settings = options->settings;
    if (!load(starsift, options, error) ||
        (options->source.needs_stars && !handle_engine(starsift, false, error))) {
        starsift_close(starsift);
        return NULL;
    }
    for (int i = 0; i < starsift->workunit.bundle.free_count; i++)
        starsift->names[i] = parameter_name(&starsift->workunit.problem.model,
                                            starsift->workunit.bundle.free_index[i]);
    return starsift;
}

struct starsift *starsift_create(const struct starsift_input *input, const char *const *options,
                                 struct starsift_error *error)
{
    struct open_options read;
    if (!open_options_read(&read, options, error))
        return NULL;
    read.source.parameter_path = input->workunit_path;
    if (input->workunit_text)
        read.source.parameter_bytes = span_of(input->workunit_text);
    read.source.star_path = input->star_table && !input->star_path ? "stars" : input->star_path;
    read.source.star_table = input->star_table;
    return open_with(&read, error);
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
    struct open_options options = {
        .source = {.parameter_path = workunit_path,
                   .star_path = star_path,
                   .columns = columns,
                   .needs_stars = true,
                   .modfit = flags & STARSIFT_MODFIT,
                   .broken_power_law = flags & STARSIFT_BROKEN_POWER_LAW},
        .settings = {.method = flags & STARSIFT_GRID ? METHOD_GRID : METHOD_REDUCED,
                     .backend = BACKEND_CPU,
                     .threads = flags & STARSIFT_ONE_THREAD ? 1 : 0}};
    if (flags & choices)
        options.source.star_choice = flags & STARSIFT_ALL_STARS ? STARS_ALL : STARS_INSIDE;
    return open_with(&options, error);
}

void starsift_close(struct starsift *starsift)
{
    if (!starsift)
        return;
    soundness_free(starsift->soundness);
    engine_free(starsift->bulk);
    engine_free(starsift->reduced);
    engine_free(starsift->engine);
    for (int i = 0; i < TEXT_COUNT; i++)
        free(starsift->texts[i].bytes);
    derived_free(&starsift->workunit);
    workunit_free(&starsift->given);
    free(starsift);
}

void starsift_watch(struct starsift *starsift, int (*watcher)(double fraction, void *context),
                    void *context)
{
    starsift->watch = (struct watch){watcher, context, .fraction = 0};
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

bool check_sets(const double *sets, size_t set_count, size_t set_size, struct starsift_error *error)
{
    if (set_count > MAX_SETS)
        return fail(error, STARSIFT_BAD_INPUT, "%zu sets are more than %d", set_count, MAX_SETS);
    for (size_t i = 0; i < set_count * set_size; i++)
        if (!isfinite(sets[i]))
            return fail(error, STARSIFT_BAD_INPUT, "value %zu of set %zu is not finite",
                        i % set_size + 1, i / set_size + 1);
    return true;
}

bool view_init(struct view *view, const struct starsift *starsift, const double *set,
               struct starsift_error *error)
{
    size_t size = starsift_set_size(starsift);
    memcpy(view->set, set ? set : starsift->workunit.bundle.sets, size * sizeof *set);
    view->workunit = starsift->workunit;
    view->workunit.bundle.sets = view->set;
    view->parameters = bundle_parameters(&view->workunit.bundle, 0);
    return check_sets(view->set, 1, size, error);
}

FILE *handle_text(struct starsift *starsift, int which, struct starsift_error *error)
{
    struct memory_file *text = &starsift->texts[which];
    free(text->bytes);
    *text = (struct memory_file){0};
    return memory_file_open(text, error) ? text->stream : NULL;
}

const char *starsift_warning(const struct starsift *starsift, size_t index)
{
    return index < (size_t)starsift->log.count ? starsift->log.messages[index] : NULL;
}

size_t starsift_component_count(const struct starsift *starsift)
{
    return (size_t)model_component_count(&starsift->workunit.problem.model);
}
