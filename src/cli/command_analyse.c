// starsift separate, sweep and plot: tables and pictures of one parameter set.
#include <stdlib.h>

#include "cli/commands.h"
#include "fit/goodness.h"
#include "plot/pictures.h"
#include "report/report.h"

_Static_assert((int)MAX_VARIED == (int)MAX_SWEEP_AXES, "each --vary is an axis");

enum { TABLE, PICTURE }; // among the invocation's destinations

// What a fit refuses, these commands help to look into.
static bool warn_of_empty_area(const struct invocation *call, struct starsift_error *error)
{
    union parameters parameters = bundle_parameters(&call->workunit.bundle, 0);
    if (problem_check_coverage(&call->workunit.problem, &parameters, error))
        return true;
    if (error->status == STARSIFT_BAD_INPUT)
        warn(&printed_warnings, "%s: %s", call->options->source.parameter_path, error->message);
    return error->status == STARSIFT_BAD_INPUT;
}

static bool prepare(struct invocation *call, struct starsift_error *error)
{
    return warn_of_empty_area(call, error) &&
           invocation_destination(call, call->options->table_path, error) &&
           invocation_destination(call, call->options->picture_path, error);
}

bool command_separate(struct invocation *call, struct starsift_error *error)
{
    if (!prepare(call, error) || !invocation_evaluate(call, &call->workunit.bundle, error))
        return false;
    struct flaw flaw = *run_results(call->run)->flaws;
    if (flaw_is_of_model(flaw))
        return fail(error, STARSIFT_BAD_INPUT, "%s: the stars have no probabilities, as %s",
                    call->options->source.parameter_path, flaw_text(flaw).text);
    invocation_warn_of_flaws(call);
    double *memberships = run_memberships(call->run, 0, error);
    FILE *table = memberships ? destination_open(&call->destinations[TABLE], error) : NULL;
    if (table)
        csv_memberships(table, &call->workunit, memberships);
    free(memberships);
    return table && destination_commit(&call->destinations[TABLE], error);
}

static bool write_sweep(struct invocation *call, const struct sweep *sweep,
                        struct starsift_error *error)
{
    const struct results *results = run_results(call->run);
    invocation_warn_of_flaws(call);
    struct interval fitness = sweep_fitness_range(results);
    if (fitness.low == fitness.high)
        warn(&printed_warnings, "the fitness never changes; does this model use that parameter?");
    // The picture comes first, so that it outlives a reader of the table such as `head`.
    if (call->options->picture_path) {
        FILE *picture = destination_open(&call->destinations[PICTURE], error);
        if (picture)
            sweep_picture(picture, sweep, results, call->options->title);
        if (!picture || !destination_commit(&call->destinations[PICTURE], error))
            return false;
    }
    FILE *table = destination_open(&call->destinations[TABLE], error);
    if (table)
        csv_sweep(table, sweep, results);
    return table && destination_commit(&call->destinations[TABLE], error);
}

bool command_sweep(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    struct sweep sweep;
    if (!prepare(call, error) ||
        !sweep_init(&sweep, &call->workunit, options->varied, options->varied_count, error))
        return false;
    bool done = invocation_evaluate(call, &sweep.bundle, error) && write_sweep(call, &sweep, error);
    invocation_end_run(call, done);
    sweep_free(&sweep);
    return done;
}

static bool write_map(struct invocation *call, const struct wedge_map *map,
                      const struct wedge_map *worst, struct starsift_error *error)
{
    if (call->options->table_path) {
        FILE *table = destination_open(&call->destinations[TABLE], error);
        if (table)
            csv_wedge_map(table, map);
        if (!table || !destination_commit(&call->destinations[TABLE], error))
            return false;
    }
    FILE *picture = destination_open(&call->destinations[PICTURE], error);
    if (picture)
        wedge_picture(picture, map, worst, &call->workunit, call->options->title);
    return picture && destination_commit(&call->destinations[PICTURE], error);
}

bool command_plot(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    const struct workunit *workunit = &call->workunit;
    if (!prepare(call, error))
        return false;
    struct settings settings = options->settings;
    settings.backend = BACKEND_CPU;
    struct engine *engine =
        engine_create(&workunit->problem, &settings, (struct workload){0}, NULL, error);
    union parameters parameters = bundle_parameters(&workunit->bundle, 0);
    struct wedge_map map = {0}, worst = {0};
    struct goodness goodness;
    bool mapped = engine && wedge_map_init(&map, engine, &parameters, options->cell_size, error) &&
                  goodness_measure(&goodness, engine, &parameters, &workunit->bundle, error) &&
                  (goodness.scale_count == 0 ||
                   wedge_map_init(&worst, engine, &parameters,
                                  goodness.scales[goodness.worst].cell_size, error));
    bool done = mapped ? write_map(call, &map, worst.cells ? &worst : NULL, error)
                       : fail(error, error->status, "%s: cannot plot: %s",
                              options->source.parameter_path, error->message);
    wedge_map_free(&map);
    wedge_map_free(&worst);
    engine_free(engine);
    return done;
}
