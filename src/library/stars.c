// The calls that give stars: as they were read, drawn from a model, or counted in a map's cells.
#include <string.h>

#include "library/handle.h"
#include "plot/wedge_map.h"
#include "report/report.h"
#include "simulate/simulator.h"

size_t starsift_star_count(const struct starsift *starsift)
{
    return starsift->given.problem.star_count;
}

static void put_star(double *rows, size_t index, struct star star)
{
    memcpy(rows + 3 * index, (double[]){star.l, star.b, star.r}, 3 * sizeof *rows);
}

void starsift_stars(const struct starsift *starsift, double *rows)
{
    for (size_t i = 0; i < starsift_star_count(starsift); i++)
        put_star(rows, i, starsift->given.problem.stars[i]);
}

enum starsift_status starsift_simulate(struct starsift *starsift, const double *set, uint64_t seed,
                                       size_t count, double *rows, int *components,
                                       struct starsift_error *error)
{
    struct view view;
    if (!view_init(&view, starsift, set, error))
        return error->status;
    struct simulator *simulator =
        simulator_create(&view.workunit.problem, &view.parameters, seed, error);
    bool going = simulator != NULL;
    watch_begin(&starsift->watch);
    for (size_t i = 0; going && i < count; i++) {
        struct simulated_star drawn = {0};
        going = watch_allows(&starsift->watch, (double)i / (double)count, error) &&
                simulator_draw(simulator, &drawn, error);
        put_star(rows, i, drawn.star);
        components[i] = drawn.component;
    }
    simulator_free(simulator);
    return status_of(going || fail(error, error->status, "cannot draw stars: %s", error->message),
                     error);
}

enum starsift_status starsift_map(struct starsift *starsift, const double *set, double cell_size,
                                  const char **csv, struct starsift_error *error)
{
    if (cell_size != 0 && !(cell_size >= 0.001 && cell_size <= 1000))
        return status_of(fail(error, STARSIFT_BAD_CALL,
                              "cell_size is %g; it must be from 0.001 to 1000 kpc", cell_size),
                         error);
    struct view view;
    struct engine *engine = handle_engine(starsift, false, error);
    if (!engine || !view_init(&view, starsift, set, error))
        return error->status;
    struct wedge_map map;
    bool mapped = wedge_map_init(&map, engine, &view.parameters, cell_size, error);
    FILE *stream = mapped ? handle_text(starsift, TEXT, error) : NULL;
    if (stream)
        csv_wedge_map(stream, &map);
    wedge_map_free(&map);
    if (!stream || !memory_file_close(&starsift->texts[TEXT], error))
        return error->status;
    *csv = starsift->texts[TEXT].bytes;
    return STARSIFT_OK;
}
