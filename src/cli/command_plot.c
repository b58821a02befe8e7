// starsift plot: the wedge as a polar map, for the data, the model and the residual.
#include "cli/commands.h"
#include "cli/study.h"
#include "plot/pictures.h"
#include "report/report.h"

static bool write_map(struct study *study, const struct wedge_map *map,
                      struct starsift_error *error)
{
    if (study->table.path) {
        FILE *table = destination_open(&study->table, error);
        if (table)
            csv_wedge_map(table, map);
        if (!table || !destination_commit(&study->table, error))
            return false;
    }
    FILE *picture = destination_open(&study->picture, error);
    if (picture)
        wedge_picture(picture, map, &study->workunit, study->options->title);
    return picture && destination_commit(&study->picture, error);
}

static bool plot(struct study *study, struct starsift_error *error)
{
    const struct options *options = study->options;
    struct wedge_map map;
    struct starsift_error cause;
    bool done =
        wedge_map_init(&map, &study->workunit, options->cell_size, &options->settings, &cause)
            ? write_map(study, &map, error)
            : fail(error, cause.status, "%s: cannot plot: %s", options->source.parameter_path,
                   cause.message);
    wedge_map_free(&map);
    return done;
}

bool command_plot(const struct options *options, struct starsift_error *error)
{
    return study_perform(options, plot, error);
}
