// starsift run, and the drop-in form, which differ only in what they print.
#include <stdlib.h>

#include "cli/commands.h"
#include "report/report.h"
#include "result/result.h"

static bool check_result_size(const struct invocation *call, struct starsift_error *error)
{
    const char *path = call->options->result_path;
    size_t count = call->workunit.bundle.set_count, most = result_file_max_sets(&call->workunit);
    return !path || count <= most ||
           fail(error, STARSIFT_BAD_INPUT, "%s: a result file holds at most %zu such sets, not %zu",
                path, most, count);
}

static void warn_of_last_set(const char *path, const struct workunit *workunit)
{
    if (path && workunit->bundle.set_count > 1)
        warn(&printed_warnings, "%s will describe only the last of the %zu sets", path,
             workunit->bundle.set_count);
}

// The tags come last, and only if all else arrived: a validator believes the first that it finds.
static bool print_results(const struct options *options, const struct report *report,
                          struct starsift_error *error)
{
    if (options->json)
        report_json(stdout, report);
    else if (options->command == COMMAND_RUN)
        report_table(stdout, report);
    if (!console_flush(error))
        return false;
    if (options->command == COMMAND_DROP_IN)
        report_tags(stderr, report);
    return console_flush(error);
}

static double *last_memberships(struct run *run, const char *path, struct starsift_error *error)
{
    size_t last = run_results(run)->count - 1;
    if (results_at(run_results(run), last).fitness == FAILED_FITNESS)
        warn(&printed_warnings, "%s: the set has no finite fitness, so every label is 0", path);
    return run_memberships(run, last, error);
}

// For each of the invocation's destinations, in order.
static void (*const writers[MAX_DESTINATIONS])(FILE *stream, const struct report *report) = {
    report_separation, report_search_answer, report_fitness, result_file_write};

static bool write_files(struct invocation *call, const struct report *report,
                        struct starsift_error *error)
{
    for (int i = 0; i < MAX_DESTINATIONS; i++) {
        struct destination *destination = &call->destinations[i];
        if (!destination->path)
            continue;
        FILE *stream = destination_open(destination, error);
        if (stream)
            writers[i](stream, report);
        if (!stream || !destination_commit(destination, error))
            return false;
    }
    return true;
}

static bool deliver(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    invocation_warn_of_flaws(call);
    double *memberships = NULL;
    if (options->output_path) {
        memberships = last_memberships(call->run, options->output_path, error);
        if (!memberships)
            return false;
    }
    struct report report = {.workunit = &call->workunit,
                            .results = run_results(call->run),
                            .summary = run_summary(call->run),
                            .warnings = &warned,
                            .memberships = memberships,
                            .seed = options->seed};
    bool delivered = write_files(call, &report, error) && print_results(options, &report, error);
    free(memberships);
    return delivered;
}

bool command_run(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    const char *paths[MAX_DESTINATIONS] = {options->output_path, options->answer_path,
                                           options->fitness_path, options->result_path};
    if (!check_result_size(call, error))
        return false;
    for (int i = 0; i < MAX_DESTINATIONS; i++)
        if (!invocation_destination(call, paths[i], error))
            return false;
    if (options->verbose)
        report_workunit(stderr, &call->workunit);
    warn_of_last_set(options->output_path, &call->workunit);
    warn_of_last_set(options->fitness_path, &call->workunit);
    return invocation_evaluate(call, &call->workunit.bundle, error) && deliver(call, error);
}
