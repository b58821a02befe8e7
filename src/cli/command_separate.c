// starsift separate: each star's membership probabilities, as CSV.
#include <stdlib.h>

#include "cli/analysis.h"
#include "cli/commands.h"
#include "report/report.h"

static bool write_memberships(void *context, struct run *run, struct starsift_error *error)
{
    struct analysis *analysis = context;
    if (!run_judge(run, error))
        return false;
    struct flaw flaw = results_at(run_results(run), 0).flaw;
    if (flaw_is_of_model(flaw))
        return fail(error, STARSIFT_BAD_INPUT, "%s: the stars have no probabilities, as %s",
                    analysis->options->source.parameter_path, flaw_text(flaw).text);
    if (flaw.kind)
        warn(&printed_warnings, "%s", flaw_text(flaw).text);
    double *memberships = run_memberships(run, 0, error);
    FILE *stream = memberships ? destination_open(&analysis->table, error) : NULL;
    if (stream)
        csv_memberships(stream, &analysis->workunit, memberships);
    free(memberships);
    return stream && destination_commit(&analysis->table, error);
}

static bool separate(struct analysis *analysis, struct starsift_error *error)
{
    return analysis_evaluate(analysis, &analysis->workunit.bundle,
                             (struct delivery){write_memberships, analysis}, error);
}

bool command_separate(const struct options *options, struct starsift_error *error)
{
    return analysis_perform(options, separate, error);
}
