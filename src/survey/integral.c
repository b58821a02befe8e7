// Each tile is compared with the sum of its quarters, which are quartered again if the two differ.
#include "survey/integral.h"

#include <stdlib.h>

#include "base/matrix.h"

enum { MOST_QUARTERINGS = 6 };

static const double tile_tolerance = 1e-6; // of a tile's stars, or of an average tile's

void integrand_count(const struct integrand *integrand, const double *records, int component,
                     double *counts)
{
    const struct shells *shells = integrand->shells;
    for (int ray = 0; ray < MOSAIC_RAYS; ray++, records += RAY_LENGTH(shells->plan.shell_count)) {
        double rates[MAX_SHELLS];
        integrand->kernels->shell_rates(integrand->plan, integrand->constants, shells_blur(shells),
                                        (struct vector){records[0], records[1], records[2]},
                                        component, rates);
        for (int g = 0; g < shells->count; g++)
            counts[g] += rates[g] * records[RAY_VOLUMES + g];
    }
}

// A row has the total, the square of its error, each component, and any derivatives.
enum {
    ROW_TOTAL,
    ROW_VARIANCE,
    ROW_COMPONENTS,
    ROW_GRADIENT = ROW_COMPONENTS + MAX_SURVEY_COMPONENTS
};

struct work {
    struct integrand integrand;
    int component_count;
    bool wants_gradient;
    struct tiles tiles;
    double *rows, mean;
    ptrdiff_t length;
};

// Returns the tile's total.
static double add_tile(const struct work *work, struct tile tile, bool wants_gradient, double *row)
{
    const struct integrand *integrand = &work->integrand;
    double records[MAX_TILE_LENGTH], total = 0;
    if (shells_measure(integrand->shells, tile, records) == 0)
        return 0;
    for (int k = 0; k < work->component_count; k++) {
        double counts[MAX_SHELLS] = {0};
        integrand_count(integrand, records, k, counts);
        for (int g = 0; g < integrand->shells->count; g++) {
            row[ROW_COMPONENTS + k] += counts[g];
            total += counts[g];
        }
    }
    row[ROW_TOTAL] += total;
    if (wants_gradient) {
        double sums[MOSAIC_GRADIENT + MAX_GALACTIC_CONSTANTS];
        struct mosaic_batch batch = {
            integrand->plan,      shells_blur(integrand->shells), records, 1,
            integrand->constants, .prices = &(double){-1}};
        integrand->kernels->sum_tile(&batch, 0, 0, sums);
        add_multiple(row + ROW_GRADIENT, 1, sums + MOSAIC_GRADIENT,
                     integrand->plan->constant_count);
    }
    return total;
}

static void first_task(void *context, size_t index)
{
    const struct work *work = context;
    (void)add_tile(work, work->tiles.list[index], false,
                   work->rows + (ptrdiff_t)index * work->length);
}

static void refining_task(void *context, size_t index)
{
    const struct work *work = context;
    double *row = work->rows + (ptrdiff_t)index * work->length;
    struct estimate {
        struct tile tile;
        double total;
    } due[TILE_CHILDREN * MOST_QUARTERINGS] = {{work->tiles.list[index], row[ROW_TOTAL]}};
    int last_level = due->tile.level + MOST_QUARTERINGS - 1;
    double allowance = tile_tolerance * fmax(due->total, work->mean);
    for (int i = 0; i < ROW_GRADIENT; i++)
        row[i] = 0;
    for (int count = 1; count > 0;) {
        struct estimate parent = due[--count];
        double quarters[ROW_GRADIENT + MAX_GALACTIC_CONSTANTS] = {0};
        for (int i = 0; i < TILE_CHILDREN; i++) {
            struct tile child = tile_child(parent.tile, i);
            due[count + i] =
                (struct estimate){child, add_tile(work, child, work->wants_gradient, quarters)};
        }
        double change = quarters[ROW_TOTAL] - parent.total;
        quarters[ROW_VARIANCE] = change * change;
        if (fabs(change) > allowance && parent.tile.level < last_level)
            count += TILE_CHILDREN;
        else
            add_multiple(row, 1, quarters, work->length);
    }
}

// Adds to the integral, and to its error's square.
static bool integrate(struct surveyor *surveyor, struct work *work, struct integral *integral,
                      struct starsift_error *error)
{
    size_t count = work->tiles.count;
    work->length = ROW_GRADIENT + (work->wants_gradient ? work->integrand.plan->constant_count : 0);
    work->rows = allocate(count, (size_t)work->length * sizeof(double), error);
    work->mean = 0;
    if (!work->rows || !surveyor_run(surveyor, first_task, work, count, error))
        return false;
    const double *end = work->rows + (ptrdiff_t)count * work->length;
    for (const double *row = work->rows; row < end; row += work->length)
        work->mean += row[ROW_TOTAL] / (double)count;
    if (!surveyor_run(surveyor, refining_task, work, count, error))
        return false;
    for (const double *row = work->rows; row < end; row += work->length) {
        integral->total += row[ROW_TOTAL];
        integral->error += row[ROW_VARIANCE];
        add_multiple(integral->components, 1, row + ROW_COMPONENTS, work->component_count);
        add_multiple(integral->by_constant, 1, row + ROW_GRADIENT, work->length - ROW_GRADIENT);
    }
    return true;
}

bool survey_integrate(struct surveyor *surveyor, int population, const struct milky_way *galaxy,
                      const struct details *details, bool wants_gradient, struct integral *integral,
                      struct starsift_error *error)
{
    const struct survey *survey = surveyor->survey;
    double constants[MAX_GALACTIC_CONSTANTS];
    milky_way_constants(galaxy, constants);
    struct shells shells;
    struct work work = {{surveyor_kernels(surveyor), &galaxy->plan, constants, &shells},
                        milky_way_component_count(galaxy),
                        .wants_gradient = wants_gradient};
    *integral = (struct integral){.total = 0};
    bool done = tiles_cover(&work.tiles, survey, population, details, 0, error);
    for (int slab = 0, count = shells_slab_count(survey, population); done && slab < count;
         slab++) {
        work.rows = NULL;
        done = shells_init_slab(&shells, survey, population, slab, error) &&
               integrate(surveyor, &work, integral, error);
        shells_free(&shells);
        free(work.rows);
    }
    integral->error = sqrt(integral->error);
    free(work.tiles.list);
    return done;
}

struct measuring {
    const struct shells *shells;
    const struct tile *tiles;
    double *steradians;
};

static void measuring_task(void *context, size_t index)
{
    const struct measuring *work = context;
    double records[MAX_TILE_LENGTH];
    work->steradians[index] = shells_measure(work->shells, work->tiles[index], records);
}

double *tiles_measure(const struct tiles *tiles, size_t first, struct surveyor *surveyor,
                      const struct shells *shells, struct starsift_error *error)
{
    size_t count = tiles->count - first;
    struct measuring work = {shells, tiles->list + first, allocate(count, sizeof(double), error)};
    if (work.steradians && surveyor_run(surveyor, measuring_task, &work, count, error))
        return work.steradians;
    free(work.steradians);
    return NULL;
}
