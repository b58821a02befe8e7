// starsift sweep: the fitness along one or two parameters, as CSV and as a picture.
#include "cli/commands.h"
#include "cli/study.h"
#include "plot/pictures.h"
#include "report/report.h"

_Static_assert((int)MAX_VARIED == (int)MAX_SWEEP_AXES, "each --vary is an axis");

struct sweep_study {
    struct study *study;
    struct sweep sweep;
};

static void warn_if_featureless(const struct results *results)
{
    struct interval fitness = sweep_fitness_range(results);
    if (fitness.low > fitness.high)
        warn(&printed_warnings, "no point of the sweep has a likelihood");
    else if (fitness.low == fitness.high)
        warn(&printed_warnings, "the fitness never changes; does this model use that parameter?");
}

static bool write_sweep(void *context, struct run *run, struct starsift_error *error)
{
    struct sweep_study *work = context;
    struct study *study = work->study;
    if (!judge_sets(run, error))
        return false;
    warn_if_featureless(run_results(run));
    // The picture comes first, so that it outlives a reader of the table such as `head`.
    if (study->picture.path) {
        FILE *picture = destination_open(&study->picture, error);
        if (picture)
            sweep_picture(picture, &work->sweep, run_results(run), study->options->title);
        if (!picture || !destination_commit(&study->picture, error))
            return false;
    }
    FILE *table = destination_open(&study->table, error);
    if (table)
        csv_sweep(table, &work->sweep, run_results(run));
    return table && destination_commit(&study->table, error);
}

static bool sweep(struct study *study, struct starsift_error *error)
{
    const struct options *options = study->options;
    struct sweep_study work = {.study = study};
    if (!sweep_init(&work.sweep, &study->workunit, options->varied, options->varied_count, error))
        return false;
    bool done =
        study_evaluate(study, &work.sweep.bundle, (struct delivery){write_sweep, &work}, error);
    sweep_free(&work.sweep);
    return done;
}

bool command_sweep(const struct options *options, struct starsift_error *error)
{
    return study_perform(options, sweep, error);
}
