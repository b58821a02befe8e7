// starsift sample: draws from the posterior, its intervals and the evidence.
#include "cli/commands.h"
#include "report/report.h"
#include "sample/sample.h"

enum { DRAWS_FILE, STREAMS_FILE }; // among the invocation's destinations

static bool write_file(struct invocation *call, int which, const struct sample_result *result,
                       struct starsift_error *error)
{
    struct destination *destination = &call->destinations[which];
    if (!destination->path || result->ending != SAMPLE_CONVERGED)
        return true;
    FILE *stream = destination_open(destination, error);
    if (stream && which == DRAWS_FILE)
        report_sample_draws(stream, result);
    else if (stream)
        report_sample_streams(stream, result, &warned);
    return stream && destination_commit(destination, error);
}

// If one output fails, the others still have the sample.
static bool deliver(struct invocation *call, struct sample *sample,
                    const struct sample_result *result, struct starsift_error *error)
{
    warn_of_best_fit(&printed_warnings, result->flaw, &result->goodness);
    const char *fault = sample_fault(result);
    if (fault) // the failure below says so on standard error
        warning_log_add(&warned, fault);
    bool delivered = write_file(call, DRAWS_FILE, result, error);
    delivered &= write_file(call, STREAMS_FILE, result, error);
    if (call->options->json)
        report_sample_json(stdout, result, &warned);
    else
        report_sample_table(stdout, result);
    delivered &= console_flush(error);
    sample_settle_checkpoint(sample, delivered);
    return delivered &&
           (!fault || fail(error, STARSIFT_STOPPED, "%s; %s", fault,
                           result->resumable ? "the same command goes on from its checkpoint"
                                             : "there is no checkpoint"));
}

bool command_sample(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    struct workunit *workunit = &call->workunit;
    const struct sample_request request = {options->seed, options->wanted_draws,
                                           options->time_limit, options->priors};
    if (!invocation_load(call, true, error) ||
        (options->stream_count >= 0 &&
         !workunit_set_stream_count(workunit, options->stream_count, error)) ||
        !invocation_destination(call, options->output_path, error) ||
        !invocation_destination(call, options->table_path, error))
        return false;
    struct sample *sample = sample_create(&workunit->problem, &workunit->bundle, &request,
                                          &options->settings, invocation_host(call), error);
    if (sample)
        console_note_resumption(sample_fraction_done(sample));
    const struct sample_result *result = sample ? sample_perform(sample, error) : NULL;
    standalone_end(&call->standalone);
    bool sampled = result && deliver(call, sample, result, error);
    sample_free(sample);
    return sampled;
}
