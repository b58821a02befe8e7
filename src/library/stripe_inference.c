// A stripe's reports: a description, a fit and a sample.
#include <string.h>

#include "library/stripe.h"
#include "report/report.h"

void stripe_describe(struct starsift *starsift, struct inquiry *inquiry)
{
    double set[MAX_PARAMETERS];
    struct workunit view = starsift->stripe->workunit;
    view.bundle.sets = memcpy(set, inquiry->set, starsift->set_size * sizeof *set);
    union parameters values = bundle_parameters(&view.bundle, 0);
    report_workunit_json(inquiry->texts[JSON], &view, &starsift->log);
    report_workunit(inquiry->texts[TEXT], &view);
    report_lua_warnings(inquiry->texts[LUA], &starsift->log);
    report_lua_workunit(inquiry->texts[LUA], &view, &values, NULL);
}

// A fit or a sample has its own stars.
static bool derive_for_inference(struct workunit *workunit, const struct starsift *starsift,
                                 const struct inquiry *inquiry, struct starsift_error *error)
{
    enum star_choice choice = starsift->given.problem.star_choice;
    return derive_workunit(workunit, &starsift->given, choice ? choice : STARS_FOR_FIT,
                           inquiry->set, &inquiry->host.warnings, error);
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

static void write_fit(struct inquiry *inquiry, const struct workunit *workunit,
                      const struct fit_result *result)
{
    report_fit_warnings(&inquiry->host.warnings, result);
    if (result->ending != FIT_COMPLETE)
        warn(&inquiry->host.warnings, "%s, and this is only its best fit so far",
             result->ending == FIT_STOPPED ? "the search was stopped"
                                           : "the time limit cut the search short");
    report_fit_json(inquiry->texts[JSON], result, &inquiry->log);
    report_fit_table(inquiry->texts[TEXT], result);
    report_lua_warnings(inquiry->texts[LUA], &inquiry->log);
    report_lua_workunit(inquiry->texts[LUA], workunit, &result->parameters, NULL);
}

bool stripe_fit(struct starsift *starsift, struct inquiry *inquiry, struct fit_options options,
                struct starsift_error *error)
{
    struct workunit workunit;
    struct fit *fit = NULL;
    if (derive_for_inference(&workunit, starsift, inquiry, error) &&
        choose_streams(&workunit, &options, error))
        fit = fit_create(&workunit.problem, &workunit.bundle, &options.request, &starsift->settings,
                         &inquiry->host, error);
    const struct fit_result *result = fit ? fit_perform(fit, error) : NULL;
    bool fitted = result != NULL;
    if (fitted)
        write_fit(inquiry, &workunit, result);
    fit_free(fit);
    derived_free(&workunit);
    return fitted;
}

static void write_sample(struct inquiry *inquiry, const struct sample_result *result)
{
    warn_of_best_fit(&inquiry->host.warnings, result->evaluation.flaw, &result->goodness);
    if (sample_fault(result))
        warn(&inquiry->host.warnings, "%s", sample_fault(result));
    report_sample_json(inquiry->texts[JSON], result, &inquiry->log);
    report_sample_table(inquiry->texts[TEXT], result);
    if (result->ending != SAMPLE_CONVERGED)
        return;
    report_sample_draws(inquiry->texts[DRAWS], result);
    report_sample_streams(inquiry->texts[STREAMS], result, &inquiry->log);
}

bool stripe_sample(struct starsift *starsift, struct inquiry *inquiry,
                   struct sample_options options, struct starsift_error *error)
{
    struct workunit workunit;
    struct sample *sample = NULL;
    if (derive_for_inference(&workunit, starsift, inquiry, error) &&
        (options.stream_count < 0 ||
         workunit_set_stream_count(&workunit, options.stream_count, error)))
        sample = sample_create(&workunit.problem, &workunit.bundle, &options.request,
                               &starsift->settings, &inquiry->host, error);
    const struct sample_result *result = sample ? sample_perform(sample, error) : NULL;
    bool sampled = result != NULL;
    if (sampled)
        write_sample(inquiry, result);
    sample_free(sample);
    derived_free(&workunit);
    return sampled;
}
