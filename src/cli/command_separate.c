// starsift separate: each star's membership probabilities, as CSV.
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/study.h"
#include "report/report.h"

static bool write_memberships(void *context, struct run *run, struct starsift_error *error)
{
    struct study *study = context;
    if (results_at(run_results(run), 0).fitness == FAILED_FITNESS)
        return fail(error, STARSIFT_BAD_INPUT,
                    "%s: the parameters have no finite fitness, so the stars have no probabilities",
                    study->options->source.parameter_path);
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
