// starsift plot: the wedge as a polar map, for the data, the model and the residual.
#include "cli/analysis.h"
#include "cli/commands.h"
#include "plot/pictures.h"
#include "report/report.h"

static bool write_map(struct analysis *analysis, const struct wedge_map *map,
                      struct starsift_error *error)
{
    if (analysis->table.path) {
        FILE *table = destination_open(&analysis->table, error);
        if (table)
            csv_wedge_map(table, map);
        if (!table || !destination_commit(&analysis->table, error))
            return false;
    }
    FILE *picture = destination_open(&analysis->picture, error);
    if (picture)
        wedge_picture(picture, map, &analysis->workunit, analysis->options->title);
    return picture && destination_commit(&analysis->picture, error);
}

static bool plot(struct analysis *analysis, struct starsift_error *error)
{
    const struct options *options = analysis->options;
    struct wedge_map map;
    struct starsift_error cause;
    bool done =
        wedge_map_init(&map, &analysis->workunit, options->cell_size, &options->settings, &cause)
            ? write_map(analysis, &map, error)
            : fail(error, cause.status, "%s: cannot plot: %s", options->source.parameter_path,
                   cause.message);
    wedge_map_free(&map);
    return done;
}

bool command_plot(const struct options *options, struct starsift_error *error)
{
    return analysis_perform(options, plot, error);
}
