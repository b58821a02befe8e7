// starsift sweep: the fitness along one or two parameters, as CSV and as a picture.
#include "cli/analysis.h"
#include "cli/commands.h"
#include "plot/pictures.h"
#include "report/report.h"

_Static_assert((int)MAX_VARIED == (int)MAX_SWEEP_AXES, "each --vary is an axis");

struct sweep_analysis {
    struct analysis *analysis;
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
    struct sweep_analysis *work = context;
    struct analysis *analysis = work->analysis;
    if (!judge_sets(run, error))
        return false;
    warn_if_featureless(run_results(run));
    // The picture comes first, so that it outlives a reader of the table such as `head`.
    if (analysis->picture.path) {
        FILE *picture = destination_open(&analysis->picture, error);
        if (picture)
            sweep_picture(picture, &work->sweep, run_results(run), analysis->options->title);
        if (!picture || !destination_commit(&analysis->picture, error))
            return false;
    }
    FILE *table = destination_open(&analysis->table, error);
    if (table)
        csv_sweep(table, &work->sweep, run_results(run));
    return table && destination_commit(&analysis->table, error);
}

static bool sweep(struct analysis *analysis, struct starsift_error *error)
{
    const struct options *options = analysis->options;
    struct sweep_analysis work = {.analysis = analysis};
    if (!sweep_init(&work.sweep, &analysis->workunit, options->varied, options->varied_count,
                    error))
        return false;
    bool done = analysis_evaluate(analysis, &work.sweep.bundle,
                                  (struct delivery){write_sweep, &work}, error);
    sweep_free(&work.sweep);
    return done;
}

bool command_sweep(const struct options *options, struct starsift_error *error)
{
    return analysis_perform(options, sweep, error);
}
