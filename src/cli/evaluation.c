#include "cli/evaluation.h"

#include <stdlib.h>

#include "cli/console.h"
#include "result/result.h"

static bool try_files(struct evaluation *evaluation, struct starsift_error *error)
{
    const struct options *options = evaluation->options;
    const struct report_file offered[MAX_REPORT_FILES] = {
        {{.path = options->output_path}, .write = report_separation},
        {{.path = options->answer_path}, .write = report_search_answer},
        {{.path = options->fitness_path}, .write = report_fitness},
        {{.path = options->result_path}, .write = result_file_write},
    };
    for (int i = 0; i < MAX_REPORT_FILES; i++) {
        if (!offered[i].destination.path)
            continue;
        struct report_file *file = &evaluation->files[evaluation->file_count++];
        *file = offered[i];
        if (!destination_try(&file->destination, file->destination.path, options,
                             &evaluation->workunit, error))
            return false;
    }
    return true;
}

static bool check_result_size(const struct evaluation *evaluation, struct starsift_error *error)
{
    const char *path = evaluation->options->result_path;
    size_t count = evaluation->workunit.bundle.set_count;
    size_t most = result_file_max_sets(&evaluation->workunit);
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

bool evaluation_prepare(struct evaluation *evaluation, const struct options *options,
                        struct starsift_error *error)
{
    *evaluation = (struct evaluation){.options = options};
    if (!workunit_load(&evaluation->workunit, &options->source, &printed_warnings, error))
        return false;
    if (!check_result_size(evaluation, error) || !try_files(evaluation, error)) {
        evaluation_free(evaluation);
        return false;
    }
    if (options->verbose)
        report_workunit(stderr, &evaluation->workunit);
    warn_of_last_set(options->output_path, &evaluation->workunit);
    warn_of_last_set(options->fitness_path, &evaluation->workunit);
    return true;
}

static bool write_files(struct evaluation *evaluation, const struct report *report,
                        struct starsift_error *error)
{
    for (int i = 0; i < evaluation->file_count; i++) {
        struct report_file *file = &evaluation->files[i];
        FILE *stream = destination_open(&file->destination, error);
        if (!stream)
            return false;
        file->write(stream, report);
        if (!destination_commit(&file->destination, error))
            return false;
    }
    return true;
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

bool judge_sets(struct run *run, struct starsift_error *error)
{
    if (!run_judge(run, error))
        return false;
    const struct results *results = run_results(run);
    size_t unsound = 0, first = 0;
    for (size_t i = 0; i < results->count; i++)
        if (results->flaws[i].kind && unsound++ == 0)
            first = i;
    struct flaw_text cause = flaw_text(results->flaws[first]);
    if (unsound > 0 && results->count == 1)
        warn(&printed_warnings, "the fitness is no likelihood: %s", cause.text);
    else if (unsound > 0)
        warn(&printed_warnings,
             "the fitness of %zu of the %zu sets is no likelihood; in set %zu, %s", unsound,
             results->count, first + 1, cause.text);
    return true;
}

static bool deliver(void *context, struct run *run, struct starsift_error *error)
{
    struct evaluation *evaluation = context;
    const struct options *options = evaluation->options;
    if (!evaluation->is_task && !judge_sets(run, error))
        return false;
    double *memberships = NULL;
    if (options->output_path) {
        memberships = last_memberships(run, options->output_path, error);
        if (!memberships)
            return false;
    }
    struct report report = {.workunit = &evaluation->workunit,
                            .results = run_results(run),
                            .summary = run_summary(run),
                            .warnings = &warned,
                            .memberships = memberships,
                            .seed = options->seed};
    bool delivered =
        write_files(evaluation, &report, error) && print_results(options, &report, error);
    free(memberships);
    return delivered;
}

bool evaluate_and_deliver(const struct problem *problem, const struct bundle *bundle,
                          const struct settings *settings, const struct host *host,
                          struct delivery delivery, struct starsift_error *error)
{
    struct run *run = run_create(problem, bundle, settings, host, error);
    if (!run)
        return false;
    console_note_resumption(run_summary(run).resumed_fraction);
    bool delivered = false;
    if (run_evaluate(run, error)) {
        delivered = delivery.deliver(delivery.context, run, error);
        run_settle_checkpoint(run, delivered);
    }
    run_free(run);
    return delivered;
}

bool evaluation_perform(struct evaluation *evaluation, const struct host *host,
                        struct starsift_error *error)
{
    return evaluate_and_deliver(&evaluation->workunit.problem, &evaluation->workunit.bundle,
                                &evaluation->options->settings, host,
                                (struct delivery){deliver, evaluation}, error);
}

void evaluation_free(struct evaluation *evaluation)
{
    for (int i = 0; i < evaluation->file_count; i++)
        destination_abandon(&evaluation->files[i].destination);
    workunit_free(&evaluation->workunit);
}
