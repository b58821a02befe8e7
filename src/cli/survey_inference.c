// starsift fit and sample, for a survey.
#include <stdlib.h>

#include "cli/commands.h"
#include "report/survey.h"
#include "result/survey_result.h"

// Among the destinations. The first is a fit's script, or a sample's draws.
enum { OWN_FILE, TRACKS_FILE, TABLE_FILE, RESULT_FILE };

static bool galstreams_path(char path[PATH_SIZE], const char *directory,
                            const struct milky_way *galaxy, int stream, bool is_summary,
                            struct starsift_error *error)
{
    return snprintf(path, PATH_SIZE, "%s/track.st.%s.starsift%s.ecsv", directory,
                    component_label(galaxy, stream, true).text,
                    is_summary ? ".summary" : "") < PATH_SIZE ||
           fail(error, STARSIFT_CANNOT_WRITE, "%s: the name is too long", directory);
}

// A stream may have started from the track that an earlier fit wrote there.
static bool prepare_galstreams(const char *directory, const struct survey_input *input,
                               struct starsift_error *error)
{
    for (int k = 1; k <= input->survey.galaxy.plan.tube_count; k++) {
        char path[PATH_SIZE];
        if (!galstreams_path(path, directory, &input->survey.galaxy, k, false, error))
            return false;
        if (survey_input_has_file(input, path))
            return fail(error, STARSIFT_BAD_CALL, "%s: is an input, and would be overwritten",
                        path);
    }
    return directory_make(directory, error);
}

static bool prepare(struct invocation *call, const char *own_path, struct starsift_error *error)
{
    const struct options *options = call->options;
    const char *flag = options->priors                                              ? "--priors"
                       : options->result_path && options->command == COMMAND_SAMPLE ? "--result"
                                                                                    : NULL;
    if (options->result_path && options->time_limit > 0)
        return fail(error, STARSIFT_BAD_CALL,
                    "a result file is for a complete fit; give no --time-limit");
    return invocation_refuse_flag(call, flag, error) &&
           invocation_destination(call, own_path, error) &&
           invocation_destination(call, options->tracks_path, error) &&
           invocation_destination(call, options->table_path, error) &&
           invocation_destination(call, options->result_path, error) &&
           (!options->galstreams_path ||
            prepare_galstreams(options->galstreams_path, call->workunit.survey, error));
}

static struct survey_fit *fit_survey(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    struct milky_way start;
    survey_input_galaxy(call->workunit.survey, 0, &start);
    const struct survey *survey = &call->workunit.survey->survey;
    if (options->verbose)
        report_survey(stderr, survey, &start);
    struct survey_request request = {options->seed,
                                     options->start_count,
                                     options->stream_count,
                                     options->time_limit,
                                     options->start == START_AT_RANDOM,
                                     call->task_host != NULL};
    struct survey_fit *fit = survey_fit_create(survey, &start, request, &options->settings,
                                               invocation_host(call), error);
    if (fit)
        console_note_resumption(fit->resumed_fraction);
    if (fit && survey_fit_perform(fit, error))
        return fit;
    survey_fit_free(fit);
    return NULL;
}

static bool write_galstreams(const char *directory, const struct milky_way *galaxy,
                             struct starsift_error *error)
{
    for (int i = 0; directory && i < 2 * galaxy->plan.tube_count; i++) {
        char path[PATH_SIZE];
        struct output output = {0};
        if (!galstreams_path(path, directory, galaxy, 1 + i / 2, i % 2, error) ||
            !output_open(&output, path, error))
            return false;
        (i % 2 ? report_galstreams_summary : report_galstreams_track)(output.stream, galaxy,
                                                                      1 + i / 2);
        if (!output_commit(&output, error))
            return false;
    }
    return true;
}

// If one output fails, the others still have the tracks.
static bool write_tracks(struct invocation *call, const struct tracks *tracks,
                         struct starsift_error *error)
{
    bool written = write_galstreams(call->options->galstreams_path, tracks->galaxy, error);
    for (int which = TRACKS_FILE; which <= TABLE_FILE; which++) {
        struct destination *destination = &call->destinations[which];
        FILE *stream = destination->path ? destination_open(destination, error) : NULL;
        if (stream)
            report_tracks(stream, tracks, which == TABLE_FILE ? &warned : NULL);
        written &= !destination->path || (stream && destination_commit(destination, error));
    }
    return written;
}

static bool write_fit(struct invocation *call, int which, const struct survey_fit *fit,
                      struct starsift_error *error)
{
    struct destination *destination = &call->destinations[which];
    FILE *stream = destination->path ? destination_open(destination, error) : NULL;
    if (stream && which == RESULT_FILE) {
        survey_result_write(stream, fit);
    } else if (stream) {
        report_lua_warnings(stream, &warned);
        report_survey_lua(stream, fit->surveyor.survey, &fit->galaxy, call->workunit.survey);
    }
    return !destination->path || (stream && destination_commit(destination, error));
}

static bool deliver_fit(struct invocation *call, const struct survey_fit *fit,
                        struct starsift_error *error)
{
    report_survey_fit_warnings(&printed_warnings, fit);
    bool delivered = write_fit(call, OWN_FILE, fit, error);
    delivered &= write_tracks(
        call, &(struct tracks){fit->surveyor.survey, &fit->galaxy, fit->covariance}, error);
    if (call->options->json)
        report_survey_fit_json(stdout, fit, &warned);
    else
        report_survey_fit(stdout, fit);
    return console_flush(error) && delivered;
}

// Nobody watches a task, so it gets only its result file.
bool survey_command_fit(struct invocation *call, struct starsift_error *error)
{
    struct survey_fit *fit =
        prepare(call, call->options->parameters_path, error) ? fit_survey(call, error) : NULL;
    standalone_end(&call->standalone);
    if (!fit)
        return false;
    bool delivered = write_fit(call, RESULT_FILE, fit, error);
    delivered &= call->task_host || deliver_fit(call, fit, error);
    surveyor_settle(&fit->surveyor, &fit->checkpoint, delivered && fit->ending == FIT_COMPLETE);
    survey_fit_free(fit);
    return delivered;
}

static bool deliver_sample(struct invocation *call, const struct survey_sample *sample,
                           struct starsift_error *error)
{
    struct survey_fit *fit = sample->fit;
    const char *fault = survey_sample_fault(sample);
    report_survey_fit_warnings(&printed_warnings, fit);
    if (fault) // the failure below says so on standard error
        warning_log_add(&warned, fault);
    struct destination *draws = &call->destinations[OWN_FILE];
    FILE *stream = draws->path && !fault ? destination_open(draws, error) : NULL;
    if (stream)
        report_survey_draws(stream, sample);
    bool delivered = fault || !draws->path || (stream && destination_commit(draws, error));
    delivered &= fault || write_tracks(call,
                                       &(struct tracks){fit->surveyor.survey, &sample->typical,
                                                        sample->covariance},
                                       error);
    if (call->options->json)
        report_survey_sample_json(stdout, sample, &warned);
    else
        report_survey_sample(stdout, sample);
    delivered &= console_flush(error);
    surveyor_settle(&fit->surveyor, &sample->checkpoint, delivered);
    return delivered;
}

// The fit's checkpoint stays until the sample is delivered.
bool survey_command_sample(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    const struct sample_request request = {options->seed, options->wanted_draws,
                                           .time_limit = options->time_limit};
    struct survey_fit *fit =
        prepare(call, options->output_path, error) ? fit_survey(call, error) : NULL;
    if (!fit)
        return false;
    struct survey_sample sample = {0};
    surveyor_settle(&fit->surveyor, &fit->checkpoint, false);
    bool sampled =
        fit->ending == FIT_COMPLETE
            ? survey_sample_perform(&sample, fit, &request, error)
            : fail(error, STARSIFT_STOPPED, "the time limit was reached before the fit had ended");
    standalone_end(&call->standalone);
    sampled = sampled && deliver_sample(call, &sample, error);
    if (sampled)
        surveyor_settle(&fit->surveyor, &fit->checkpoint, true);
    const char *fault = sampled ? survey_sample_fault(&sample) : NULL;
    survey_sample_free(&sample);
    survey_fit_free(fit);
    return sampled && (!fault || fail(error, STARSIFT_STOPPED, "%s", fault));
}
