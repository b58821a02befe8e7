// starsift fit: the best parameters of a workunit, with their errors.
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/standalone.h"
#include "report/fit_report.h"
#include "report/report.h"

// The star file is named by its full path, which holds wherever the workunit is written.
static bool write_parameters(struct destination *destination, const struct fit_result *result,
                             struct starsift_error *error)
{
    if (!destination->path)
        return true;
    FILE *stream = destination_open(destination, error);
    if (!stream)
        return false;
    char *star_path = realpath(result->workunit->star_path, NULL);
    report_lua_workunit(stream, result->workunit, &result->parameters, star_path);
    free(star_path);
    return destination_commit(destination, error);
}

// If either output fails, the other still has the fit.
static bool deliver(const struct options *options, struct destination *destination,
                    const struct fit_result *result, struct starsift_error *error)
{
    bool written = write_parameters(destination, result, error);
    (options->json ? report_fit_json : report_fit_table)(stdout, result);
    return console_flush(error) && written;
}

static bool explain_ending(const struct fit_result *result, struct starsift_error *error)
{
    const char *outlook = result->resumable ? "the same command goes on from its checkpoint"
                                            : "there is no checkpoint";
    if (result->ending == FIT_OUT_OF_TIME)
        warn(&printed_warnings, "the time limit cut the search short; %s", outlook);
    return result->ending != FIT_STOPPED ||
           fail(error, STARSIFT_STOPPED, "stopped with the best fit so far; %s", outlook);
}

static bool perform(const struct options *options, const struct workunit *workunit,
                    const struct fit_request *request, struct destination *destination,
                    struct starsift_error *error)
{
    struct standalone standalone;
    standalone_begin(&standalone, options->checkpoint_interval);
    struct fit *fit = fit_create(workunit, request, &options->settings, &standalone.host, error);
    if (fit && fit_resumed_fraction(fit) > 0) {
        char note[64];
        snprintf(note, sizeof note, "resuming the fit, %.0f%% done",
                 100 * fit_resumed_fraction(fit));
        console_say(note);
    }
    const struct fit_result *result = fit ? fit_perform(fit, error) : NULL;
    standalone_end(&standalone);
    bool delivered = result && deliver(options, destination, result, error);
    if (result)
        fit_settle_checkpoint(fit, delivered);
    bool succeeded = delivered && explain_ending(result, error);
    fit_free(fit);
    return succeeded;
}

// The file's values are no guide to a model with another number of streams, so that gets a search.
static bool prepare(const struct options *options, struct workunit *workunit,
                    struct fit_request *request, struct starsift_error *error)
{
    *request = (struct fit_request){.random_start = options->start == START_AT_RANDOM,
                                    .seed = options->seed,
                                    .start_count = (size_t)options->start_count,
                                    .time_limit = options->time_limit};
    if (workunit->set_count > 1)
        return fail(error, STARSIFT_BAD_CALL, "fit starts from one parameter set, not %zu",
                    workunit->set_count);
    if (options->stream_count < 0 || options->stream_count == workunit->model.stream_count)
        return true;
    if (request->start_count == 0)
        request->start_count = fit_full_effort(options->stream_count);
    return workunit_set_stream_count(workunit, options->stream_count, error);
}

bool command_fit(const struct options *options, struct starsift_error *error)
{
    struct workunit workunit;
    if (!workunit_load(&workunit, &options->source, &printed_warnings, error))
        return false;
    struct fit_request request;
    struct destination destination = {0};
    bool ready = prepare(options, &workunit, &request, error) &&
                 destination_try(&destination, options->parameters_path, options, &workunit, error);
    if (ready && options->verbose)
        report_workunit(stderr, &workunit);
    bool fitted = ready && perform(options, &workunit, &request, &destination, error);
    destination_abandon(&destination);
    workunit_free(&workunit);
    return fitted;
}
