// Tables as CSV.
#include "base/number.h"
#include "plot/sweep.h"
#include "plot/wedge_map.h"
#include "report/report.h"

enum { SHOWN_DIGITS = 10 }; // of a computed number, other than the fitness

static void end_headings(FILE *stream, const char *prefix, int component_count)
{
    fprintf(stream, ",%sbackground", prefix);
    for (int k = 1; k < component_count; k++)
        fprintf(stream, ",%sstream%d", prefix, k);
    fputc('\n', stream);
}

static void put_numbers(FILE *stream, const double *values, size_t count, char after)
{
    for (size_t i = 0; i < count; i++) {
        fputs(number_rounded(values[i], SHOWN_DIGITS).text, stream);
        fputc(i + 1 < count ? ',' : after, stream);
    }
}

void csv_sweep(FILE *stream, const struct sweep *sweep, const struct results *results)
{
    for (int axis = 0; axis < sweep->axis_count; axis++)
        fprintf(stream, "%s,",
                parameter_name(&sweep->problem->model, sweep->axes[axis].index).text);
    // A fitness that is not finite marks itself.
    bool marks = false;
    for (size_t point = 0; point < results->count; point++)
        marks |= results->flaws[point].kind && results_at(results, point).fitness != FAILED_FITNESS;
    fputs(marks ? "search_likelihood,sound\n" : "search_likelihood\n", stream);
    for (size_t point = 0; point < results->count; point++) {
        for (int axis = 0; axis < sweep->axis_count; axis++)
            fprintf(stream, "%s,", number_short(sweep_value(sweep, axis, point)).text);
        fputs(number_short(results_at(results, point).fitness).text, stream);
        fputs(!marks ? "\n" : results->flaws[point].kind ? ",0\n" : ",1\n", stream);
    }
}

void csv_wedge_map(FILE *stream, const struct wedge_map *map)
{
    fputs("r_min,r_max,mu_min,mu_max,area,observed,expected,residual", stream);
    end_headings(stream, "expected_", map->component_count);
    for (size_t i = 0; i < map->cell_count; i++) {
        const struct wedge_cell *cell = &map->cells[i];
        struct interval r = cell->sector.sides[SIDE_DISTANCE], mu = cell->sector.sides[SIDE_MU];
        put_numbers(stream, (double[]){r.low, r.high, mu.low, mu.high}, 4, ',');
        put_numbers(stream,
                    (double[]){wedge_cell_area(cell), cell->observed, cell->expected,
                               wedge_cell_residual(cell)},
                    4, ',');
        for (int k = 0; k < map->component_count; k++)
            put_numbers(stream, &(double){wedge_map_stars(map, i, k)}, 1,
                        k + 1 < map->component_count ? ',' : '\n');
    }
}
