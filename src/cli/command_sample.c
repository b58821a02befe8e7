// starsift sample: draws from the posterior, its intervals and the evidence.
#include "cli/commands.h"
#include "report/report.h"
#include "result/result.h"
#include "sample/sample.h"

enum { DRAWS_FILE, STREAMS_FILE, RESULT_FILE }; // among the invocation's destinations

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

static bool write_part(struct invocation *call, const struct order *order,
                       const struct sample_result *result, struct starsift_error *error)
{
    struct destination *destination = &call->destinations[RESULT_FILE];
    if (!result->part.draws)
        return true;
    FILE *stream = destination_open(destination, error);
    if (stream)
        result_file_write_sample(stream, &call->workunit, order, result);
    return stream && destination_commit(destination, error);
}

// Whether a task's draws have converged is for the server to say, from those of all.
static bool hand_in(struct invocation *call, struct sample *sample, const struct order *order,
                    const struct sample_result *result, struct starsift_error *error)
{
    if (!result->part.draws)
        return fail(error, STARSIFT_STOPPED, "stopped at %.1f%%, with %s checkpoint",
                    100 * sample_fraction_done(sample), result->resumable ? "a" : "no");
    bool delivered = write_part(call, order, result, error);
    sample_settle_checkpoint(sample, delivered);
    if (delivered)
        fprintf(stderr, "starsift: %zu draws, with an R-hat of %.3f\n",
                result->part.chain_count * PART_CHAIN_LENGTH, result->worst_r_hat);
    return delivered;
}

// If one output fails, the others still have the sample.
static bool deliver(struct invocation *call, struct sample *sample, const struct order *order,
                    const struct sample_result *result, struct starsift_error *error)
{
    warn_of_best_fit(&printed_warnings, result->evaluation.flaw, &result->goodness);
    const char *fault = sample_fault(result);
    if (fault) // the failure below says so on standard error
        warning_log_add(&warned, fault);
    bool delivered = write_file(call, DRAWS_FILE, result, error);
    delivered &= write_file(call, STREAMS_FILE, result, error);
    delivered &= write_part(call, order, result, error);
    if (call->options->json)
        report_sample_json(stdout, result, &warned);
    else
        report_sample_table(stdout, result);
    delivered &= console_flush(error);
    sample_settle_checkpoint(sample, delivered);
    return delivered &&
           (!fault || fail(error, STARSIFT_STOPPED, "%s; %s", fault,
                           result->part.draws  ? "the result file has them all the same"
                           : result->resumable ? "the same command goes on from its checkpoint"
                                               : "there is no checkpoint"));
}

bool command_sample(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    struct workunit *workunit = &call->workunit;
    const struct sample_request request = {options->seed, options->wanted_draws,
                                           options->time_limit, options->priors,
                                           .is_part = options->result_path != NULL};
    struct order order = {KIND_SAMPLE, .seed = options->seed,
                          .draw_count =
                              options->wanted_draws ? options->wanted_draws : DEFAULT_DRAWS};
    if (call->task_host && options->time_limit > 0)
        return fail(error, STARSIFT_BAD_CALL, "a task samples to its end; give no --time-limit");
    if ((options->stream_count >= 0 &&
         !workunit_set_stream_count(workunit, options->stream_count, error)) ||
        !invocation_destination(call, options->output_path, error) ||
        !invocation_destination(call, options->table_path, error) ||
        !invocation_destination(call, options->result_path, error) ||
        (request.is_part && !(order_set_priors(&order, options->priors, error) &&
                              result_file_holds_draws(workunit, order.draw_count, error))))
        return false;
    struct sample *sample = sample_create(&workunit->problem, &workunit->bundle, &request,
                                          &options->settings, invocation_host(call), error);
    if (sample)
        console_note_resumption(sample_fraction_done(sample));
    const struct sample_result *result = sample ? sample_perform(sample, error) : NULL;
    standalone_end(&call->standalone);
    bool sampled =
        result && (call->task_host ? hand_in : deliver)(call, sample, &order, result, error);
    sample_free(sample);
    return sampled;
}
