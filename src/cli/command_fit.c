// starsift fit: the best parameters of a workunit, with their errors.
#include <stdlib.h>

#include "cli/commands.h"
#include "fit/fit.h"
#include "report/report.h"
#include "result/result.h"

enum { PARAMETERS_FILE, RESULT_FILE, STREAMS_FILE }; // among the invocation's destinations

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
    if (options->climb_version && options->climb_version != CLIMB_VERSION)
        return fail(error, STARSIFT_BAD_CALL,
                    "this program's climbs are of version %d, not %d; get the project's release",
                    CLIMB_VERSION, options->climb_version);
    if (options->stream_count < 0 || options->stream_count == workunit->problem.model.stream_count)
        return true;
    request->searches = request->start_count == 0;
    return workunit_set_stream_count(workunit, options->stream_count, error);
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

static bool write_file(struct invocation *call, int which, const struct fit_result *result,
                       struct starsift_error *error)
{
    struct destination *destination = &call->destinations[which];
    if (!destination->path)
        return true;
    FILE *stream = destination_open(destination, error);
    if (stream && which == STREAMS_FILE)
        report_fit_streams(stream, result, &warned);
    else if (stream)
        (which == RESULT_FILE ? result_file_write_search
                              : write_parameters)(stream, &call->workunit, result);
    return stream && destination_commit(destination, error);
}

// If one output fails, the others still have the fit.
static bool write_files(struct invocation *call, const struct fit_result *result,
                        struct starsift_error *error)
{
    bool written = write_file(call, PARAMETERS_FILE, result, error);
    written &= write_file(call, STREAMS_FILE, result, error);
    if (result->ending == FIT_COMPLETE)
        written &= write_file(call, RESULT_FILE, result, error);
    return written;
}

static const char *outlook(const struct fit_result *result)
{
    return result->resumable ? "the same command goes on from its checkpoint"
                             : "there is no checkpoint";
}

static bool deliver(struct invocation *call, struct fit *fit, const struct fit_result *result,
                    struct starsift_error *error)
{
    report_fit_warnings(&printed_warnings, result);
    if (result->ending == FIT_OUT_OF_TIME)
        warn(&printed_warnings, "the time limit cut the search short; %s", outlook(result));
    if (result->ending == FIT_STOPPED) // the failure below says so on standard error
        warning_log_add(&warned, "the search was stopped, and this is only its best fit so far");
    bool delivered = write_files(call, result, error);
    if (call->options->json)
        report_fit_json(stdout, result, &warned);
    else
        report_fit_table(stdout, result);
    delivered &= console_flush(error);
    fit_settle_checkpoint(fit, delivered);
    return delivered &&
           (result->ending != FIT_STOPPED ||
            fail(error, STARSIFT_STOPPED, "stopped with the best fit so far; %s", outlook(result)));
}

// Nobody watches a task, so it gets only the files of a complete fit, and a line for the curious.
static bool hand_in(struct invocation *call, struct fit *fit, const struct fit_result *result,
                    struct starsift_error *error)
{
    if (result->ending != FIT_COMPLETE)
        return fail(error, STARSIFT_STOPPED, "stopped at %.1f%%, with %s checkpoint",
                    100 * fit_fraction_done(fit), result->resumable ? "a" : "no");
    bool delivered = write_files(call, result, error);
    fit_settle_checkpoint(fit, delivered);
    if (delivered)
        fprintf(stderr, "starsift: the best of %zu start%s has the fitness %.12f\n",
                result->tally.starts, plural(result->tally.starts), result->evaluation.fitness);
    return delivered;
}

bool command_fit(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    struct workunit *workunit = &call->workunit;
    struct fit_request request;
    if (!make_request(options, workunit, &request, error) ||
        (options->result_path &&
         !result_file_holds_starts(workunit, options->start_count, error)) ||
        !invocation_destination(call, options->parameters_path, error) ||
        !invocation_destination(call, options->result_path, error) ||
        !invocation_destination(call, options->table_path, error))
        return false;
    if (options->verbose)
        report_workunit(stderr, workunit);
    request.is_task = call->task_host != NULL;
    struct fit *fit = fit_create(&workunit->problem, &workunit->bundle, &request,
                                 &options->settings, invocation_host(call), error);
    if (fit)
        console_note_resumption(fit_fraction_done(fit));
    const struct fit_result *result = fit ? fit_perform(fit, error) : NULL;
    standalone_end(&call->standalone);
    bool fitted = result && (call->task_host ? hand_in : deliver)(call, fit, result, error);
    fit_free(fit);
    return fitted;
}
