#include "cli/fitting.h"

#include <stdlib.h>

#include "cli/console.h"
#include "report/report.h"
#include "result/result.h"

// The file's values are no guide to a model with another number of streams, so that gets a search.
static bool make_request(const struct options *options, struct workunit *workunit,
                         struct fit_request *request, struct starsift_error *error)
{
    *request = (struct fit_request){.random_start = options->start == START_AT_RANDOM,
                                    .seed = options->seed,
                                    .start_count = (size_t)options->start_count,
                                    .time_limit = options->time_limit};
    if (options->result_path && options->time_limit > 0)
        return fail(error, STARSIFT_BAD_CALL,
                    "a result file is for a complete search; give --starts, not --time-limit");
    if (workunit->bundle.set_count > 1)
        return fail(error, STARSIFT_BAD_CALL, "fit starts from one parameter set, not %zu",
                    workunit->bundle.set_count);
    if (options->stream_count < 0 || options->stream_count == workunit->problem.model.stream_count)
        return true;
    if (request->start_count == 0)
        request->start_count = fit_full_effort(options->stream_count);
    return workunit_set_stream_count(workunit, options->stream_count, error);
}

bool fitting_prepare(struct fitting *fitting, const struct options *options,
                     struct starsift_error *error)
{
    *fitting = (struct fitting){.options = options};
    struct workunit *workunit = &fitting->workunit;
    if (!workunit_load(workunit, &options->source, &printed_warnings, error))
        return false;
    if (!make_request(options, workunit, &fitting->request, error) ||
        !destination_try(&fitting->parameters_file, options->parameters_path, options, workunit,
                         error) ||
        !destination_try(&fitting->result_file, options->result_path, options, workunit, error)) {
        fitting_free(fitting);
        return false;
    }
    if (options->verbose)
        report_workunit(stderr, workunit);
    return true;
}

bool fitting_search(struct fitting *fitting, const struct host *host, struct starsift_error *error)
{
    fitting->fit = fit_create(&fitting->workunit.problem, &fitting->workunit.bundle,
                              &fitting->request, &fitting->options->settings, host, error);
    if (!fitting->fit)
        return false;
    console_note_resumption(fit_fraction_done(fitting->fit));
    fitting->result = fit_perform(fitting->fit, error);
    return fitting->result != NULL;
}

// The star file is named by its full path, which holds wherever the workunit is written.
static void write_parameters(FILE *stream, const struct workunit *workunit,
                             const struct fit_result *result)
{
    char *star_path = realpath(workunit->star_path, NULL);
    report_lua_warnings(stream, &warned);
    report_lua_workunit(stream, workunit, &result->parameters, star_path);
    free(star_path);
}

static bool write_file(struct destination *destination,
                       void (*write)(FILE *stream, const struct workunit *workunit,
                                     const struct fit_result *result),
                       const struct fitting *fitting, struct starsift_error *error)
{
    if (!destination->path)
        return true;
    FILE *stream = destination_open(destination, error);
    if (!stream)
        return false;
    write(stream, &fitting->workunit, fitting->result);
    return destination_commit(destination, error);
}

// If one output fails, the others still have the fit.
static bool write_files(struct fitting *fitting, struct starsift_error *error)
{
    bool written = write_file(&fitting->parameters_file, write_parameters, fitting, error);
    if (fitting->result->ending == FIT_COMPLETE)
        written &= write_file(&fitting->result_file, result_file_write_search, fitting, error);
    return written;
}

static const char *outlook(const struct fit_result *result)
{
    return result->resumable ? "the same command goes on from its checkpoint"
                             : "there is no checkpoint";
}

bool fitting_deliver(struct fitting *fitting, struct starsift_error *error)
{
    const struct fit_result *result = fitting->result;
    if (result->evaluation.flaw.kind)
        warn(&printed_warnings, "the fitness is no likelihood: %s",
             flaw_text(result->evaluation.flaw).text);
    if (result->uncertainty.is_at_edge)
        warn(&printed_warnings, "the fit ended beside values that have no finite fitness, so it "
                                "may be short of an optimum; try other starts");
    if (result->ending == FIT_OUT_OF_TIME)
        warn(&printed_warnings, "the time limit cut the search short; %s", outlook(result));
    if (result->ending == FIT_STOPPED) // the failure below says so on standard error
        warning_log_add(&warned, "the search was stopped, and this is only its best fit so far");
    bool delivered = write_files(fitting, error);
    if (fitting->options->json)
        report_fit_json(stdout, result, &warned);
    else
        report_fit_table(stdout, result);
    delivered &= console_flush(error);
    fit_settle_checkpoint(fitting->fit, delivered);
    return delivered &&
           (result->ending != FIT_STOPPED ||
            fail(error, STARSIFT_STOPPED, "stopped with the best fit so far; %s", outlook(result)));
}

bool fitting_hand_in(struct fitting *fitting, struct starsift_error *error)
{
    if (fitting->result->ending != FIT_COMPLETE)
        return fail(error, STARSIFT_STOPPED, "stopped at %.1f%%, with %s checkpoint",
                    100 * fit_fraction_done(fitting->fit), fitting->result->resumable ? "a" : "no");
    bool delivered = write_files(fitting, error);
    fit_settle_checkpoint(fitting->fit, delivered);
    return delivered;
}

void fitting_free(struct fitting *fitting)
{
    fit_free(fitting->fit);
    destination_abandon(&fitting->parameters_file);
    destination_abandon(&fitting->result_file);
    workunit_free(&fitting->workunit);
}
