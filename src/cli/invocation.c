#include "cli/invocation.h"

#include "cli/commands.h"

void invocation_end_run(struct invocation *call, bool delivered)
{
    if (call->run)
        run_settle_checkpoint(call->run, delivered);
    run_free(call->run);
    call->run = NULL;
}

// Each gives an option that was given and that only one kind of input takes, or NULL.
static const char *flag_of_stripes(const struct settings *settings)
{
    return settings->method == METHOD_GRID           ? "--method"
           : settings->tolerance > 0                 ? "--tolerance"
           : settings->precision != PRECISION_DOUBLE ? "--precision"
                                                     : NULL;
}

static const char *flag_of_surveys(const struct options *options)
{
    return options->tracks_path ? "--tracks" : options->galstreams_path ? "--galstreams" : NULL;
}

// Only verify reads its workunit itself, as the result tells it how.
static bool load_and_perform(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    const struct command_entry *command = &commands[options->command];
    const struct workunit *workunit = &call->workunit;
    if (options->command == COMMAND_VERIFY)
        return command->perform(call, error);
    if (!workunit_load(&call->workunit, &options->source, &printed_warnings, error))
        return false;
    size_t set_count = workunit->survey ? workunit->survey->set_count : workunit->bundle.set_count;
    if (set_count > 1 && command->perform != command_run && options->command != COMMAND_INFO)
        return fail(error, STARSIFT_BAD_CALL, "%s takes one parameter set, not %zu",
                    command->usage.name, set_count);
    if (workunit->survey)
        return invocation_refuse_flag(call, flag_of_stripes(&options->settings), error) &&
               command->perform_survey(call, error);
    return invocation_refuse_flag(call, flag_of_surveys(options), error) &&
           command->perform(call, error);
}

bool invocation_perform(struct invocation *call, struct starsift_error *error)
{
    bool done = load_and_perform(call, error);
    standalone_end(&call->standalone);
    invocation_end_run(call, done);
    for (int i = 0; i < call->destination_count; i++)
        output_abandon(&call->destinations[i].output);
    workunit_free(&call->workunit);
    return done;
}

bool invocation_refuse_flag(const struct invocation *call, const char *flag,
                            struct starsift_error *error)
{
    return !flag || fail(error, STARSIFT_BAD_CALL, "%s is %s, to which %s does not apply",
                         call->options->source.parameter_path,
                         call->workunit.survey ? "a survey" : "the workunit of one stripe", flag);
}

// One option may fill two of these fields, but then with the very same string.
static bool is_named_twice(const char *path, const struct options *options)
{
    const char *outputs[] = {options->output_path, options->answer_path, options->fitness_path,
                             options->result_path, options->table_path,  options->picture_path,
                             options->tracks_path};
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (outputs[i] && outputs[i] != path && same_output(outputs[i], path))
            return true;
    return false;
}

static bool is_input(const struct invocation *call, const char *path)
{
    const struct workunit *workunit = &call->workunit;
    const struct workunit_source *source = &call->options->source;
    const char *inputs[] = {source->parameter_path, source->sets_path, source->search_path,
                            workunit->star_path, workunit->named_star_path};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i] && same_file(path, inputs[i]))
            return true;
    return workunit->survey && survey_input_has_file(workunit->survey, path);
}

// A pipe stays open, since closing it would end its reader. A file is opened anew when its turn
// comes, so that a killed run leaves no temporary behind.
static bool try_output(const struct invocation *call, struct destination *destination,
                       struct starsift_error *error)
{
    const struct options *options = call->options;
    const char *path = destination->path;
    if (is_input(call, path))
        return fail(error, STARSIFT_BAD_CALL, "%s: is an input, and would be overwritten", path);
    if (!output_open(&destination->output, path, error))
        return false;
    if (!destination->output.temporary_path)
        return true;
    output_abandon(&destination->output);
    return !is_named_twice(path, options) ||
           fail(error, STARSIFT_BAD_CALL, "%s: is named for two outputs", path);
}

struct destination *invocation_destination(struct invocation *call, const char *path,
                                           struct starsift_error *error)
{
    struct destination *destination = &call->destinations[call->destination_count++];
    destination->path = path;
    return !path || try_output(call, destination, error) ? destination : NULL;
}

FILE *destination_open(struct destination *destination, struct starsift_error *error)
{
    if (!destination->path)
        return stdout;
    if (!destination->output.stream && !output_open(&destination->output, destination->path, error))
        return NULL;
    return destination->output.stream;
}

bool destination_commit(struct destination *destination, struct starsift_error *error)
{
    return destination->path ? output_commit(&destination->output, error) : console_flush(error);
}

const struct host *invocation_host(struct invocation *call)
{
    if (call->task_host)
        return call->task_host;
    standalone_begin(&call->standalone, call->options->checkpoint_interval);
    return &call->standalone.host;
}

bool invocation_evaluate(struct invocation *call, const struct bundle *bundle,
                         struct starsift_error *error)
{
    struct run *run = run_create(&call->workunit.problem, bundle, &call->options->settings,
                                 invocation_host(call), error);
    if (run)
        console_note_resumption(run_summary(run).resumed_fraction);
    if (!run || !run_evaluate(run, error)) {
        run_free(run);
        return false;
    }
    call->run = run;
    return call->task_host || run_judge(run, error);
}

void invocation_warn_of_flaws(const struct invocation *call)
{
    const struct results *results = run_results(call->run);
    size_t unsound = 0, first = 0;
    for (size_t i = 0; i < results->count; i++)
        if (results->flaws[i].kind && unsound++ == 0)
            first = i;
    if (results->count == 1)
        warn_of_flaw(&printed_warnings, *results->flaws);
    else if (unsound > 0)
        warn(&printed_warnings,
             "the fitness of %zu of the %zu sets is no likelihood; in set %zu, %s", unsound,
             results->count, first + 1, flaw_text(results->flaws[first]).text);
}
