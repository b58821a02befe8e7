// starsift separate: each star's membership probabilities, as CSV.
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/study.h"
#include "report/report.h"

static bool write_memberships(void *context, struct run *run, struct starsift_error *error)
{
    struct study *study = context;
    if (!run_judge(run, error))
        return false;
    struct flaw flaw = results_at(run_results(run), 0).flaw;
    if (flaw.kind && (flaw_is_of_model(flaw) || study->workunit.problem.star_choice != STARS_ALL))
        return fail(error, STARSIFT_BAD_INPUT, "%s: the stars have no probabilities, as %s",
                    study->options->source.parameter_path, flaw_text(flaw).text);
    double *memberships = run_memberships(run, 0, error);
    FILE *stream = memberships ? destination_open(&study->table, error) : NULL;
    if (stream)
        csv_memberships(stream, &study->workunit, memberships);
    free(memberships);
    return stream && destination_commit(&study->table, error);
}

static bool separate(struct study *study, struct starsift_error *error)
{
    return study_evaluate(study, &study->workunit.bundle,
                          (struct delivery){write_memberships, study}, error);
}

bool command_separate(const struct options *options, struct starsift_error *error)
{
    return study_perform(options, separate, error);
}
