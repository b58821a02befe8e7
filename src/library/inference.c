// The calls that answer with reports: a description, a fit and a sample.
#include <stdlib.h>

#include "library/handle.h"
#include "library/options.h"
#include "report/report.h"

// Of the fit; or, if that is NULL, of the workunit.
static bool write_report(struct starsift *starsift, const struct workunit *workunit,
                         const struct fit_result *fit, const struct warning_log *log,
                         struct starsift_report *report, struct starsift_error *error)
{
    union parameters values = fit ? fit->parameters : bundle_parameters(&workunit->bundle, 0);
    for (int which = JSON; which <= LUA; which++) {
        FILE *stream = handle_text(starsift, which, error);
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
struct inference {
    struct warning_log log;
    struct warnings warnings;
    struct workunit workunit;
};

static void inference_free(struct inference *inference)
{
    if (inference)
        derived_free(&inference->workunit);
    free(inference);
}

static struct inference *inference_create(const struct starsift *starsift, const double *set,
                                          struct starsift_error *error)
{
    if (!handle_check_stars(starsift, error) ||
        (set && !check_sets(set, 1, starsift_set_size(starsift), error)))
        return NULL;
    struct inference *inference = allocate(1, sizeof *inference, error);
    if (!inference)
        return NULL;
    for (int i = 0; i < starsift->file_warning_count; i++)
        warning_log_add(&inference->log, starsift->log.messages[i]);
    inference->warnings = (struct warnings){warning_log_add, &inference->log};
    enum star_choice choice = starsift->given.problem.star_choice;
    if (derive_workunit(&inference->workunit, &starsift->given, choice ? choice : STARS_FOR_FIT,
                        set, &inference->warnings, error))
        return inference;
    inference_free(inference);
    return NULL;
}

enum starsift_status starsift_fit(struct starsift *starsift, const double *set,
                                  const char *const *options, struct starsift_report *report,
                                  struct starsift_error *error)
{
    struct fit_options read;
    struct inference *inference =
        fit_options_read(&read, options, error) ? inference_create(starsift, set, error) : NULL;
    bool fitted = inference && choose_streams(&inference->workunit, &read, error) &&
                  fit_and_report(starsift, &inference->workunit, &read.request,
                                 &inference->warnings, report, error);
    inference_free(inference);
    return status_of(fitted, error);
}

static bool write_posterior(struct starsift *starsift, const struct sample_result *sample,
                            const struct warning_log *log, struct starsift_posterior *posterior,
                            struct starsift_error *error)
{
    static const int kinds[] = {JSON, TEXT, DRAWS, STREAMS};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        FILE *stream = handle_text(starsift, kinds[i], error);
        if (!stream)
            return false;
        if (kinds[i] == JSON)
            report_sample_json(stream, sample, log);
        else if (kinds[i] == TEXT)
            report_sample_table(stream, sample);
        else if (sample->ending == SAMPLE_CONVERGED && kinds[i] == DRAWS)
            report_sample_draws(stream, sample);
        else if (sample->ending == SAMPLE_CONVERGED)
            report_sample_streams(stream, sample, log);
        if (!memory_file_close(&starsift->texts[kinds[i]], error))
            return false;
    }
    const struct memory_file *texts = starsift->texts;
    *posterior = (struct starsift_posterior){texts[JSON].bytes, texts[TEXT].bytes,
                                             texts[DRAWS].bytes, texts[STREAMS].bytes};
    return true;
}

static bool sample_and_report(struct starsift *starsift, struct inference *inference,
                              const struct sample_request *request,
                              struct starsift_posterior *posterior, struct starsift_error *error)
{
    struct host host = {&starsift->watch, inference->warnings, watch_note,
                        .should_stop = watch_should_stop};
    watch_begin(&starsift->watch);
    struct sample *sample = sample_create(&inference->workunit.problem, &inference->workunit.bundle,
                                          request, &starsift->settings, &host, error);
    const struct sample_result *result = sample ? sample_perform(sample, error) : NULL;
    if (result)
        warn_of_best_fit(&inference->warnings, result->evaluation.flaw, &result->goodness);
    if (result && sample_fault(result))
        warn(&inference->warnings, "%s", sample_fault(result));
    bool reported = result && write_posterior(starsift, result, &inference->log, posterior, error);
    sample_free(sample);
    return reported;
}

enum starsift_status starsift_sample(struct starsift *starsift, const double *set,
                                     const char *const *options,
                                     struct starsift_posterior *posterior,
                                     struct starsift_error *error)
{
    struct sample_options read;
    struct inference *inference =
        sample_options_read(&read, options, error) ? inference_create(starsift, set, error) : NULL;
    bool sampled = inference &&
                   (read.stream_count < 0 ||
                    workunit_set_stream_count(&inference->workunit, read.stream_count, error)) &&
                   sample_and_report(starsift, inference, &read.request, posterior, error);
    inference_free(inference);
    return status_of(sampled, error);
}
