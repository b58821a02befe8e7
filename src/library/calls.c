// The calls that work on an open workunit.
#include <math.h>
#include <stdlib.h>

#include "library/handle.h"

static enum starsift_status status_of(bool succeeded, const struct starsift_error *error)
{
    return succeeded ? STARSIFT_OK : error->status;
}

static bool check_stars(const struct starsift *starsift, struct starsift_error *error)
{
    return starsift->has_stars ||
           fail(error, STARSIFT_BAD_CALL, "the workunit was opened without stars");
}

static const double *or_file_set(const struct starsift *starsift, const double *set)
{
    return set ? set : starsift->file_set;
}

// Checks a call's sets, and starts the watch on it.
static bool begin(struct starsift *starsift, const double *sets, size_t set_count,
                  struct starsift_error *error)
{
    size_t size = starsift->set_size;
    if (set_count > MAX_SETS)
        return fail(error, STARSIFT_BAD_INPUT, "%zu sets are more than %d", set_count, MAX_SETS);
    for (size_t i = 0; i < set_count * size; i++)
        if (!isfinite(sets[i]))
            return fail(error, STARSIFT_BAD_INPUT, "value %zu of set %zu is not finite",
                        i % size + 1, i / size + 1);
    watch_begin(&starsift->watch);
    return true;
}

enum starsift_status starsift_bounds(const struct starsift *starsift, double *lower, double *upper,
                                     double *start, struct starsift_error *error)
{
    return status_of(
        starsift->kind->bounds
            ? starsift->kind->bounds(starsift, lower, upper, start, error)
            : fail(error, STARSIFT_BAD_CALL,
                   "a survey has no bounds; its fit and its sample have priors of their own"),
        error);
}

static enum starsift_status evaluate(struct starsift *starsift, const double *sets, size_t count,
                                     struct answers answers, struct starsift_error *error)
{
    return status_of(check_stars(starsift, error) && begin(starsift, sets, count, error) &&
                         starsift->kind->evaluate(starsift, sets, count, answers, error),
                     error);
}

// NOLINTBEGIN(readability-non-const-parameter): clang-tidy misses writes through a struct
enum starsift_status starsift_evaluate(struct starsift *starsift, const double *sets,
                                       size_t set_count, double *fitnesses,
                                       struct starsift_error *error)
{
    return evaluate(starsift, sets, set_count, (struct answers){.fitnesses = fitnesses}, error);
}

enum starsift_status starsift_gradient(struct starsift *starsift, const double *set,
                                       double *fitness, double *gradient,
                                       struct starsift_error *error)
{
    return evaluate(starsift, set, 1, (struct answers){fitness, .gradients = gradient}, error);
}

enum starsift_status starsift_run(struct starsift *starsift, const double *sets, size_t set_count,
                                  double *fitnesses, double *gradients, int *soundness,
                                  struct starsift_error *error)
{
    struct starsift_error flaw = {STARSIFT_OK, ""};
    struct answers answers = {fitnesses, gradients, soundness, &flaw};
    if (evaluate(starsift, sets, set_count, answers, error) != STARSIFT_OK)
        return error->status;
    if (flaw.status != STARSIFT_OK)
        *error = flaw;
    return flaw.status;
}

enum starsift_status starsift_simulate_tracer(struct starsift *starsift, const double *set,
                                              size_t tracer, uint64_t seed, size_t count,
                                              double *rows, int *components,
                                              struct starsift_error *error)
{
    if (tracer > 0 && tracer >= starsift->tracer_count)
        return status_of(fail(error, STARSIFT_BAD_CALL, "there is no tracer %zu", tracer), error);
    set = or_file_set(starsift, set);
    struct drawing drawing = {tracer, count, seed, (struct star *)rows, components};
    return status_of(begin(starsift, set, 1, error) &&
                         (starsift->kind->simulate(starsift, set, drawing, error) ||
                          fail(error, error->status, "cannot draw stars: %s", error->message)),
                     error);
}
// NOLINTEND(readability-non-const-parameter)

enum starsift_status starsift_simulate(struct starsift *starsift, const double *set, uint64_t seed,
                                       size_t count, double *rows, int *components,
                                       struct starsift_error *error)
{
    if (starsift->tracer_count <= 1)
        return starsift_simulate_tracer(starsift, set, 0, seed, count, rows, components, error);
    error_set(error, STARSIFT_BAD_CALL,
              "the survey has %zu tracers; draw each with starsift_simulate_tracer",
              starsift->tracer_count);
    return error->status;
}

enum starsift_status starsift_check(struct starsift *starsift, const double *set,
                                    struct starsift_error *error)
{
    if (!check_stars(starsift, error) || !begin(starsift, set, 1, error) ||
        (starsift->kind->check_coverage && !starsift->kind->check_coverage(starsift, set, error)))
        return error->status;
    return starsift_run(starsift, set, 1, &(double){0}, NULL, &(int){0}, error);
}

enum starsift_status starsift_memberships(struct starsift *starsift, const double *set,
                                          double *rows, struct starsift_error *error)
{
    set = or_file_set(starsift, set);
    return status_of(check_stars(starsift, error) && begin(starsift, set, 1, error) &&
                         starsift->kind->memberships(starsift, set, rows, error),
                     error);
}

// Follow it with end_inquiry, even if it fails.
static bool begin_inquiry(struct starsift *starsift, const double *set,
                          struct starsift_error *error)
{
    struct inquiry *inquiry = &starsift->inquiry;
    inquiry->set = or_file_set(starsift, set);
    inquiry->host = watch_host(&starsift->watch, &inquiry->log);
    inquiry->log.count = 0;
    for (int i = 0; i < starsift->file_warning_count; i++)
        warning_log_add(&inquiry->log, starsift->log.messages[i]);
    if (!begin(starsift, inquiry->set, 1, error))
        return false;
    for (int i = 0; i < TEXT_COUNT; i++) {
        free(starsift->texts[i].bytes);
        if (!memory_file_open(&starsift->texts[i], error))
            return false;
        inquiry->texts[i] = starsift->texts[i].stream;
    }
    return true;
}

static enum starsift_status end_inquiry(struct starsift *starsift, bool answered,
                                        struct starsift_error *error)
{
    struct starsift_error later;
    for (struct memory_file *text = starsift->texts; text < starsift->texts + TEXT_COUNT; text++)
        if (text->stream)
            answered &= memory_file_close(text, answered ? error : &later);
    return status_of(answered, error);
}

static enum starsift_status end_report(struct starsift *starsift, bool answered,
                                       struct starsift_report *report, struct starsift_error *error)
{
    const struct memory_file *texts = starsift->texts;
    if (end_inquiry(starsift, answered, error) != STARSIFT_OK)
        return error->status;
    *report = (struct starsift_report){texts[JSON].bytes, texts[TEXT].bytes, texts[LUA].bytes};
    return STARSIFT_OK;
}

enum starsift_status starsift_describe(struct starsift *starsift, const double *set,
                                       struct starsift_report *report, struct starsift_error *error)
{
    bool described = begin_inquiry(starsift, set, error);
    if (described)
        starsift->kind->describe(starsift, &starsift->inquiry);
    return end_report(starsift, described, report, error);
}

enum starsift_status starsift_fit(struct starsift *starsift, const double *set,
                                  const char *const *options, struct starsift_report *report,
                                  struct starsift_error *error)
{
    struct fit_options read;
    bool fitted = fit_options_read(&read, options, starsift->kind->most_streams, error) &&
                  check_stars(starsift, error) && begin_inquiry(starsift, set, error) &&
                  starsift->kind->fit(starsift, &starsift->inquiry, read, error);
    return end_report(starsift, fitted, report, error);
}

enum starsift_status starsift_sample(struct starsift *starsift, const double *set,
                                     const char *const *options,
                                     struct starsift_posterior *posterior,
                                     struct starsift_error *error)
{
    struct sample_options read;
    bool sampled = sample_options_read(&read, options, starsift->kind->most_streams, error) &&
                   check_stars(starsift, error) && begin_inquiry(starsift, set, error) &&
                   starsift->kind->sample(starsift, &starsift->inquiry, read, error);
    if (end_inquiry(starsift, sampled, error) != STARSIFT_OK)
        return error->status;
    const struct memory_file *texts = starsift->texts;
    *posterior = (struct starsift_posterior){texts[JSON].bytes, texts[TEXT].bytes,
                                             texts[DRAWS].bytes, texts[STREAMS].bytes};
    return STARSIFT_OK;
}

enum starsift_status starsift_map(struct starsift *starsift, const double *set, double cell_size,
                                  const char **csv, struct starsift_error *error)
{
    bool mapped = check_stars(starsift, error) && begin_inquiry(starsift, set, error) &&
                  starsift->kind->map(starsift, &starsift->inquiry, cell_size, error);
    if (end_inquiry(starsift, mapped, error) != STARSIFT_OK)
        return error->status;
    *csv = starsift->texts[TEXT].bytes;
    return STARSIFT_OK;
}

const char *starsift_tracks(const struct starsift *starsift)
{
    const struct memory_file *text = &starsift->texts[STREAMS];
    return starsift->tracer_count > 0 && text->size > 0 ? text->bytes : NULL;
}
