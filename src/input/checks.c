#include "input/checks.h"

#include <math.h>
#include <stdio.h>

static const double max_cells = 1e13; // over all areas; volunteers' largest grids had 1.5e9

bool check_whole(double value, const char *name, int min, int max, struct place place, int *whole,
                 struct starsift_error *error)
{
    if (value != floor(value) || value < min || value > max)
        return fail_at(error, place, "%s is %.15g; it must be a whole number from %d to %d", name,
                       value, min, max);
    *whole = (int)value;
    return true;
}

bool check_axis(const double values[3], enum area_axis kind, const char *name, struct place place,
                struct area *area, struct starsift_error *error)
{
    static const struct {
        int lowest, highest;
        const char *unit;
    } ranges[AREA_AXIS_COUNT] = {
        [AREA_MAGNITUDE] = {0, MAX_MAGNITUDE, "(these are magnitudes, not kpc)"},
        [AREA_MU] = {-MAX_LONGITUDE, MAX_LONGITUDE, "degrees"},
        [AREA_NU] = {-MAX_LATITUDE, MAX_LATITUDE, "degrees"},
    };
    double min = values[0], max = values[1];
    if (min >= max)
        return fail_at(error, place, "%s runs from %.15g to %.15g; min must be less than max%s",
                       name, min, max, kind == AREA_MU ? " (to pass 360, add 360 to max)" : "");
    if (min < ranges[kind].lowest || max > ranges[kind].highest)
        return fail_at(error, place, "%s runs from %.15g to %.15g; it must stay within %d to %d %s",
                       name, min, max, ranges[kind].lowest, ranges[kind].highest,
                       ranges[kind].unit);
    if (max - min > 360)
        return fail_at(error, place, "%s runs from %.15g to %.15g, which is more than a full turn",
                       name, min, max);

    struct axis *axes[AREA_AXIS_COUNT] = {&area->magnitude, &area->mu, &area->nu};
    *axes[kind] = (struct axis){.min = min, .max = max};
    char steps_name[64];
    (void)snprintf(steps_name, sizeof steps_name, "the number of steps in %s", name);
    return check_whole(values[2], steps_name, 1, MAX_STEPS, place, &axes[kind]->steps, error);
}

bool epsilon_is_valid(enum model_variant variant, double epsilon)
{
    return variant == MODEL_CLASSIC || (epsilon >= 0 && epsilon <= 1);
}

bool check_epsilon(const struct workunit *workunit, const char *name, struct place place,
                   struct starsift_error *error)
{
    double epsilon = workunit->start.background.epsilon;
    return epsilon_is_valid(workunit->model.variant, epsilon) ||
           fail_at(error, place,
                   "%s is %.15g; in the thick-disk model it is the halo's share, from 0 to 1", name,
                   epsilon);
}

bool check_grid_size(const struct workunit *workunit, struct place place,
                     struct starsift_error *error)
{
    double cells = (double)workunit_cell_count(workunit);
    return cells <= max_cells ||
           fail_at(error, place, "the grids have %.3g cells; the limit is %.0e", cells, max_cells);
}
