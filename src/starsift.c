#include "starsift.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/plain_locale.h"
#include "base/system.h"
#include "engine/soundness.h"
#include "fit/space.h"
#include "library/options.h"
#include "plot/wedge_map.h"
#include "report/report.h"
#include "simulate/simulator.h"

enum { WINDOW_SETS = 64 }; // put to the engine at a time
enum { JSON, TEXT, LUA, DRAWS, STREAMS, TEXT_COUNT };

// The progress of the present call.
struct watch {
    int (*watcher)(double fraction, void *context);
    void *context;
    double fraction, last_seconds;
    bool is_stopped;
};

struct starsift {
    struct warning_log log;
    int file_warning_count; // the first in the log, which hold whichever stars are left out
    struct warnings warnings;
    struct workunit given;    // with every star
    struct workunit workunit; // derived from it
    struct settings settings;
    struct parameter_name names[MAX_PARAMETERS]; // in the order of a set
    struct watch watch;
    struct memory_file texts[TEXT_COUNT];

    union parameters window[WINDOW_SETS], gradients[WINDOW_SETS];
    struct set_result results[WINDOW_SETS];
    struct engine *engine;
    struct engine *reduced;      // for the gradients, if that is on the grid
    struct soundness *soundness; // made for the first judgement
    bool is_covered;             // the stars are known to fill the area
};

static enum starsift_status status_of(bool succeeded, const struct starsift_error *error)
{
    return succeeded ? STARSIFT_OK : error->status;
}

// The given workunit with stars of its own, chosen so, and with this set if it is not NULL. It
// borrows the names. Free it after a failure too.
static bool derive(struct workunit *derived, const struct workunit *given, enum star_choice choice,
                   const double *set, const struct warnings *warnings, struct starsift_error *error)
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

static void derived_free(struct workunit *derived)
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
    return loaded && derive(&starsift->workunit, &starsift->given, problem->star_choice, NULL,
                            &starsift->warnings, error);
}

static bool check_stars(const struct starsift *starsift, struct starsift_error *error)
{
    return starsift->workunit.problem.star_count > 0 ||
           fail(error, STARSIFT_BAD_CALL, "the workunit was opened without stars");
}

// NULL on failure.
static struct engine *engine_for(struct starsift *starsift, bool gradients,
                                 struct starsift_error *error)
{
    struct settings settings = starsift->settings;
    struct engine **engine = &starsift->engine;
    if (gradients && settings.method == METHOD_GRID) {
        settings.method = METHOD_REDUCED;
        engine = &starsift->reduced;
    }
    if (!*engine && check_stars(starsift, error))
        *engine = engine_create(&starsift->workunit.problem, &settings,
                                (struct workload){.sets = 1}, &starsift->warnings, error);
    return *engine;
}

static struct starsift *open_with(struct open_options *options, struct starsift_error *error)
{
    struct starsift *starsift = allocate(1, sizeof *starsift, error);
    if (!starsift)
        return NULL;
    starsift->warnings = (struct warnings){warning_log_add, &starsift->log};
    starsift->settings = options->settings;
    if (!load(starsift, options, error) ||
        (options->source.needs_stars && !engine_for(starsift, false, error))) {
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

static void watch_begin(struct watch *watch)
{
    *watch = (struct watch){watch->watcher, watch->context, .last_seconds = system_seconds()};
}

static void watch_note(void *watch, double fraction)
{
    ((struct watch *)watch)->fraction = fraction;
}

// A watcher may have to wait for a lock, as Python's does, so it is not asked at every step.
static bool watch_should_stop(void *context)
{
    const double pause = 0.05; // seconds
    struct watch *watch = context;
    if (watch->watcher && !watch->is_stopped && system_seconds() - watch->last_seconds >= pause) {
        watch->is_stopped = watch->watcher(watch->fraction, watch->context) != 0;
        watch->last_seconds = system_seconds();
    }
    return watch->is_stopped;
}

static bool watch_allows(struct watch *watch, double fraction, struct starsift_error *error)
{
    watch_note(watch, fraction);
    return !watch_should_stop(watch) ||
           fail(error, STARSIFT_STOPPED, "stopped at %.1f%%", 100 * fraction);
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

// Where the results of some sets go. Any but the fitnesses may be NULL.
struct answers {
    double *fitnesses, *gradients;
    int *soundness;
    bool is_for_optimiser; // by the reduced method alone, as gradients are
};

static bool finish_request(struct starsift *starsift, struct engine *engine,
                           struct engine_request *request, size_t first, size_t count,
                           struct starsift_error *error)
{
    while (request->done < request->count) {
        double done =
            (double)(first + request->done) + engine_grid_fraction(engine, &request->position);
        if (!watch_allows(&starsift->watch, done / (double)count, error)) {
            engine_abandon(engine);
            return false;
        }
        if (!engine_step(engine, request, error))
            return false;
    }
    return true;
}

// Of a set in the window. `flaw` keeps the first that is found.
static bool judge(struct starsift *starsift, size_t index, int *soundness, struct flaw *flaw,
                  struct starsift_error *error)
{
    struct set_result *result = &starsift->results[index];
    if (!starsift->soundness && engine_for(starsift, false, error))
        starsift->soundness = soundness_create(starsift->engine, error);
    if (!starsift->soundness || !watch_allows(&starsift->watch, starsift->watch.fraction, error) ||
        !soundness_judge(starsift->soundness, &starsift->window[index], result, error))
        return false;
    *soundness = flaw_is_of_model(result->flaw) ? STARSIFT_NO_LIKELIHOOD
                 : result->flaw.kind            ? STARSIFT_ON_STRAYS
                                                : STARSIFT_SOUND;
    *flaw = flaw->kind ? *flaw : result->flaw;
    return true;
}

// The last sets stay in the window.
static bool evaluate(struct starsift *starsift, const double *sets, size_t count,
                     struct answers answers, struct flaw *flaw, struct starsift_error *error)
{
    const struct bundle *bundle = &starsift->workunit.bundle;
    size_t size = starsift_set_size(starsift);
    struct engine *engine = engine_for(starsift, answers.is_for_optimiser, error);
    if (!engine || !check_sets(sets, count, size, error))
        return false;
    watch_begin(&starsift->watch);
    for (size_t first = 0; first < count; first += WINDOW_SETS) {
        struct engine_request request = {
            MIN(WINDOW_SETS, count - first), starsift->window, starsift->results,
            answers.is_for_optimiser ? bundle : NULL,
            .gradients = answers.gradients ? starsift->gradients : NULL};
        for (size_t i = 0; i < request.count; i++)
            starsift->window[i] = parameters_of_set(bundle, sets + (first + i) * size);
        if (!finish_request(starsift, engine, &request, first, count, error))
            return false;
        for (size_t i = 0; i < request.count; i++) {
            answers.fitnesses[first + i] = starsift->results[i].fitness;
            if (answers.gradients)
                extract_set(bundle, &starsift->gradients[i],
                            answers.gradients + (first + i) * size);
            if (answers.soundness &&
                !judge(starsift, i, &answers.soundness[first + i], flaw, error))
                return false;
        }
    }
    return true;
}

// NOLINTBEGIN(readability-non-const-parameter): clang-tidy misses writes through `answers`
enum starsift_status starsift_evaluate(struct starsift *starsift, const double *sets,
                                       size_t set_count, double *fitnesses,
                                       struct starsift_error *error)
{
    struct answers answers = {.fitnesses = fitnesses};
    return status_of(evaluate(starsift, sets, set_count, answers, NULL, error), error);
}

enum starsift_status starsift_gradient(struct starsift *starsift, const double *set,
                                       double *fitness, double *gradient,
                                       struct starsift_error *error)
{
    struct answers answers = {fitness, gradient, .is_for_optimiser = true};
    return status_of(evaluate(starsift, set, 1, answers, NULL, error), error);
}

enum starsift_status starsift_run(struct starsift *starsift, const double *sets, size_t set_count,
                                  double *fitnesses, double *gradients, int *soundness,
                                  struct starsift_error *error)
{
    struct answers answers = {fitnesses, gradients, soundness, gradients != NULL};
    struct flaw flaw = {.kind = FLAW_NONE};
    return status_of(evaluate(starsift, sets, set_count, answers, &flaw, error) &&
                         (!flaw.kind || fail(error, STARSIFT_REFUSED, "%s", flaw_text(flaw).text)),
                     error);
}
// NOLINTEND(readability-non-const-parameter)

enum starsift_status starsift_check(struct starsift *starsift, const double *set,
                                    struct starsift_error *error)
{
    if (!check_stars(starsift, error) || !check_sets(set, 1, starsift_set_size(starsift), error))
        return error->status;
    union parameters parameters = parameters_of_set(&starsift->workunit.bundle, set);
    if (!starsift->is_covered &&
        !problem_check_coverage(&starsift->workunit.problem, &parameters, error))
        return error->status;
    starsift->is_covered = true;
    return starsift_run(starsift, set, 1, &(double){0}, NULL, &(int){0}, error);
}

// The open workunit with another set. It owns nothing.
struct view {
    struct workunit workunit;
    double set[MAX_PARAMETERS];
    union parameters parameters;
};

static bool view_init(struct view *view, const struct starsift *starsift, const double *set,
                      struct starsift_error *error)
{
    size_t size = starsift_set_size(starsift);
    memcpy(view->set, set ? set : starsift->workunit.bundle.sets, size * sizeof *set);
    view->workunit = starsift->workunit;
    view->workunit.bundle.sets = view->set;
    view->parameters = bundle_parameters(&view->workunit.bundle, 0);
    return check_sets(view->set, 1, size, error);
}

static FILE *text_begin(struct starsift *starsift, int which, struct starsift_error *error)
{
    struct memory_file *text = &starsift->texts[which];
    free(text->bytes);
    *text = (struct memory_file){0};
    return memory_file_open(text, error) ? text->stream : NULL;
}

// Of the fit; or, if that is NULL, of the workunit.
static bool write_report(struct starsift *starsift, const struct workunit *workunit,
                         const struct fit_result *fit, const struct warning_log *log,
                         struct starsift_report *report, struct starsift_error *error)
{
    union parameters values = fit ? fit->parameters : bundle_parameters(&workunit->bundle, 0);
    for (int which = JSON; which <= LUA; which++) {
        FILE *stream = text_begin(starsift, which, error);
        if (!stream)
            return false;
        if (which == LUA) {
            report_lua_warnings(stream, log);
            report_lua_workunit(stream, workunit, &values, NULL);
        } else if (fit && which == JSON) {
            report_fit_json(stream, fit, log);
        } else if (fit) {
            report_fit_table(stream, fit);
        } else if (which == JSON) {
            report_workunit_json(stream, workunit, log);
        } else {
            report_workunit(stream, workunit);
        }
        if (!memory_file_close(&starsift->texts[which], error))
            return false;
    }
    const struct memory_file *texts = starsift->texts;
    *report = (struct starsift_report){texts[JSON].bytes, texts[TEXT].bytes, texts[LUA].bytes};
    return true;
}

enum starsift_status starsift_describe(struct starsift *starsift, const double *set,
                                       struct starsift_report *report, struct starsift_error *error)
{
    struct view view;
    return status_of(
        view_init(&view, starsift, set, error) &&
            write_report(starsift, &view.workunit, NULL, &starsift->log, report, error),
        error);
}

// The file's values are no guide to a model with another number of streams, so that gets a search.
static bool choose_streams(struct workunit *workunit, struct fit_options *options,
                           struct starsift_error *error)
{
    int count = options->stream_count;
    if (count < 0 || count == workunit->problem.model.stream_count)
        return true;
    if (options->request.start_count == 0)
        options->request.searches = true;
    return workunit_set_stream_count(workunit, count, error);
}

static bool fit_and_report(struct starsift *starsift, const struct workunit *workunit,
                           const struct fit_request *request, const struct warnings *warnings,
                           struct starsift_report *report, struct starsift_error *error)
{
    struct host host = {&starsift->watch, *warnings, watch_note, .should_stop = watch_should_stop};
    watch_begin(&starsift->watch);
    struct fit *fit = fit_create(&workunit->problem, &workunit->bundle, request,
                                 &starsift->settings, &host, error);
    const struct fit_result *result = fit ? fit_perform(fit, error) : NULL;
    if (result)
        report_fit_warnings(warnings, result);
    if (result && result->ending != FIT_COMPLETE)
        warn(warnings, "%s, and this is only its best fit so far",
             result->ending == FIT_STOPPED ? "the search was stopped"
                                           : "the time limit cut the search short");
    bool reported =
        result && write_report(starsift, workunit, result, warnings->context, report, error);
    fit_free(fit);
    return reported;
}

// A fit or a sample has its own stars, and warnings that begin with those of the files.
struct study {
    struct warning_log log;
    struct warnings warnings;
    struct workunit workunit;
};

static void study_free(struct study *study)
{
    if (study)
        derived_free(&study->workunit);
    free(study);
}

static struct study *study_create(const struct starsift *starsift, const double *set,
                                  struct starsift_error *error)
{
    if (!check_stars(starsift, error) ||
        (set && !check_sets(set, 1, starsift_set_size(starsift), error)))
        return NULL;
    struct study *study = allocate(1, sizeof *study, error);
    if (!study)
        return NULL;
    for (int i = 0; i < starsift->file_warning_count; i++)
        warning_log_add(&study->log, starsift->log.messages[i]);
    study->warnings = (struct warnings){warning_log_add, &study->log};
    enum star_choice choice = starsift->given.problem.star_choice;
    if (derive(&study->workunit, &starsift->given, choice ? choice : STARS_FOR_FIT, set,
               &study->warnings, error))
        return study;
    study_free(study);
    return NULL;
}

enum starsift_status starsift_fit(struct starsift *starsift, const double *set,
                                  const char *const *options, struct starsift_report *report,
                                  struct starsift_error *error)
{
    struct fit_options read;
    struct study *study =
        fit_options_read(&read, options, error) ? study_create(starsift, set, error) : NULL;
    bool fitted =
        study && choose_streams(&study->workunit, &read, error) &&
        fit_and_report(starsift, &study->workunit, &read.request, &study->warnings, report, error);
    study_free(study);
    return status_of(fitted, error);
}

static bool write_posterior(struct starsift *starsift, const struct sample_result *sample,
                            const struct warning_log *log, struct starsift_posterior *posterior,
                            struct starsift_error *error)
{
    static const int kinds[] = {JSON, TEXT, DRAWS, STREAMS};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        FILE *stream = text_begin(starsift, kinds[i], error);
        if (!stream)
            return false;
        if (kinds[i] == JSON)
            report_sample_json(stream, sample, log);
        else if (kinds[i] == TEXT)
            report_sample_table(stream, sample);
        else if (sample->ending == SAMPLE_CONVERGED)
            (kinds[i] == DRAWS ? report_sample_draws : report_sample_streams)(stream, sample);
        if (!memory_file_close(&starsift->texts[kinds[i]], error))
            return false;
    }
    const struct memory_file *texts = starsift->texts;
    *posterior = (struct starsift_posterior){texts[JSON].bytes, texts[TEXT].bytes,
                                             texts[DRAWS].bytes, texts[STREAMS].bytes};
    return true;
}

static bool sample_and_report(struct starsift *starsift, struct study *study,
                              const struct sample_request *request,
                              struct starsift_posterior *posterior, struct starsift_error *error)
{
    struct host host = {&starsift->watch, study->warnings, watch_note,
                        .should_stop = watch_should_stop};
    watch_begin(&starsift->watch);
    struct sample *sample = sample_create(&study->workunit.problem, &study->workunit.bundle,
                                          request, &starsift->settings, &host, error);
    const struct sample_result *result = sample ? sample_perform(sample, error) : NULL;
    if (result && sample_fault(result))
        warn(&study->warnings, "%s", sample_fault(result));
    bool reported = result && write_posterior(starsift, result, &study->log, posterior, error);
    sample_free(sample);
    return reported;
}

enum starsift_status starsift_sample(struct starsift *starsift, const double *set,
                                     const char *const *options,
                                     struct starsift_posterior *posterior,
                                     struct starsift_error *error)
{
    struct sample_options read;
    struct study *study =
        sample_options_read(&read, options, error) ? study_create(starsift, set, error) : NULL;
    bool sampled = study &&
                   (read.stream_count < 0 ||
                    workunit_set_stream_count(&study->workunit, read.stream_count, error)) &&
                   sample_and_report(starsift, study, &read.request, posterior, error);
    study_free(study);
    return status_of(sampled, error);
}

size_t starsift_star_count(const struct starsift *starsift)
{
    return starsift->given.problem.star_count;
}

static void put_star(double *rows, size_t index, struct star star)
{
    memcpy(rows + 3 * index, (double[]){star.l, star.b, star.r}, 3 * sizeof *rows);
}

void starsift_stars(const struct starsift *starsift, double *rows)
{
    for (size_t i = 0; i < starsift_star_count(starsift); i++)
        put_star(rows, i, starsift->given.problem.stars[i]);
}

size_t starsift_component_count(const struct starsift *starsift)
{
    return (size_t)model_component_count(&starsift->workunit.problem.model);
}

enum starsift_status starsift_memberships(struct starsift *starsift, const double *set,
                                          double *rows, struct starsift_error *error)
{
    struct view view;
    struct flaw flaw = {.kind = FLAW_NONE};
    struct answers answers = {&(double){0}, .soundness = &(int){0}};
    if (!view_init(&view, starsift, set, error) ||
        !evaluate(starsift, view.set, 1, answers, &flaw, error))
        return error->status;
    if (flaw_is_of_model(flaw))
        return status_of(fail(error, STARSIFT_BAD_INPUT, "the stars have no probabilities, as %s",
                              flaw_text(flaw).text),
                         error);
    if (flaw.kind)
        warn(&starsift->warnings, "the fitness is no likelihood: %s", flaw_text(flaw).text);
    double *found =
        engine_memberships(starsift->engine, &view.parameters, starsift->results, error);
    if (!found)
        return error->status;
    // The stars that count are in the given order, and equal stars share their fate.
    const struct problem *counted = &starsift->workunit.problem;
    size_t width = starsift_component_count(starsift), next = 0;
    for (size_t i = 0; i < starsift_star_count(starsift); i++) {
        const struct star *star = &starsift->given.problem.stars[i], *other = &counted->stars[next];
        bool counts = next < counted->star_count && star->l == other->l && star->b == other->b &&
                      star->r == other->r;
        for (size_t k = 0; k < width; k++)
            rows[i * width + k] = counts ? found[next * width + k] : NAN;
        next += counts;
    }
    free(found);
    return STARSIFT_OK;
}

enum starsift_status starsift_simulate(struct starsift *starsift, const double *set, uint64_t seed,
                                       size_t count, double *rows, int *components,
                                       struct starsift_error *error)
{
    struct view view;
    if (!view_init(&view, starsift, set, error))
        return error->status;
    struct simulator *simulator =
        simulator_create(&view.workunit.problem, &view.parameters, seed, error);
    bool going = simulator != NULL;
    watch_begin(&starsift->watch);
    for (size_t i = 0; going && i < count; i++) {
        struct simulated_star drawn = {0};
        going = watch_allows(&starsift->watch, (double)i / (double)count, error) &&
                simulator_draw(simulator, &drawn, error);
        put_star(rows, i, drawn.star);
        components[i] = drawn.component;
    }
    simulator_free(simulator);
    return status_of(going || fail(error, error->status, "cannot draw stars: %s", error->message),
                     error);
}

enum starsift_status starsift_map(struct starsift *starsift, const double *set, double cell_size,
                                  const char **csv, struct starsift_error *error)
{
    if (cell_size != 0 && !(cell_size >= 0.001 && cell_size <= 1000))
        return status_of(fail(error, STARSIFT_BAD_CALL,
                              "cell_size is %g; it must be from 0.001 to 1000 kpc", cell_size),
                         error);
    struct view view;
    struct engine *engine = engine_for(starsift, false, error);
    if (!engine || !view_init(&view, starsift, set, error))
        return error->status;
    struct wedge_map map;
    bool mapped = wedge_map_init(&map, engine, &view.parameters, cell_size, error);
    FILE *stream = mapped ? text_begin(starsift, TEXT, error) : NULL;
    if (stream)
        csv_wedge_map(stream, &map);
    wedge_map_free(&map);
    if (!stream || !memory_file_close(&starsift->texts[TEXT], error))
        return error->status;
    *csv = starsift->texts[TEXT].bytes;
    return STARSIFT_OK;
}

const char *starsift_warning(const struct starsift *starsift, size_t index)
{
    return index < (size_t)starsift->log.count ? starsift->log.messages[index] : NULL;
}
