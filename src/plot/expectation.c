#include "plot/expectation.h"

#include <math.h>

#include "plot/integrator.h"

static const double smooth_length = 1; // kpc; the disk and the selection change over about that
static const double most_panels = 4e6; // in the stripe, for one component; bounds the time taken

// A star may truly lie over twice as far as it seems, so this is two of a stream's sigmas at most.
static double panel_length(const struct wedge_map *map, const struct galaxy *galaxy, int component)
{
    double length = smooth_length;
    if (component > 0)
        length = fmin(length, galaxy->streams[component - 1].sigma);
    return fmax(0.85 * length, cbrt(sector_volume(&map->stripe) / most_panels));
}

static struct part part_of(const struct sector *sector)
{
    struct interval r = sector->sides[SIDE_DISTANCE];
    struct interval mu = sector->sides[SIDE_MU], nu = sector->sides[SIDE_NU];
    return (struct part){r.low, r.high, mu.low, mu.high, nu.low, nu.high};
}

static bool integrate(struct integrator *integrator, struct wedge_map *map, int component,
                      double panel, struct starsift_error *error)
{
    for (size_t cell = 0; cell < map->cell_count; cell++) {
        double *sum = &wedge_map_components(map, cell)[component];
        for (size_t i = 0; i < map->footprint.count; i++) {
            struct sector open = map->cells[cell].sector;
            if (!sector_intersect(&open, &map->footprint.sectors[i]))
                continue;
            struct part part = part_of(&open);
            if (!integrator_add(integrator, component, &part, panel, sum, error))
                return false;
        }
        map->integrals[component] += *sum;
    }
    return true;
}

static bool share_out(struct wedge_map *map, int component, struct starsift_error *error)
{
    double integral = map->integrals[component];
    double stars = (double)map->star_count * map->weights[component];
    if (!(integral > 0 && isfinite(integral) && isfinite(stars)))
        return component == 0
                   ? fail(error, STARSIFT_BAD_INPUT,
                          "the background has no finite weight and positive integral")
                   : fail(error, STARSIFT_BAD_INPUT,
                          "stream %d vanishes, or lies too far outside the stripe", component);
    for (size_t cell = 0; cell < map->cell_count; cell++) {
        double *expected = &wedge_map_components(map, cell)[component];
        *expected = *expected / integral * stars;
        map->cells[cell].expected += *expected;
    }
    return true;
}

bool expectation_fill(struct wedge_map *map, const struct workunit *workunit,
                      const struct settings *settings, struct starsift_error *error)
{
    map->component_stars =
        allocate(map->cell_count * (size_t)map->component_count, sizeof(double), error);
    if (!map->component_stars)
        return false;
    union parameters parameters = workunit_parameters(workunit, workunit_set(workunit, 0));
    struct galaxy galaxy;
    galaxy_init(&galaxy, &workunit->model, &parameters);
    struct integrator *integrator = integrator_create(&workunit->model, &galaxy, settings, error);
    bool filled = integrator != NULL;
    for (int k = 0; filled && k < map->component_count; k++) {
        map->weights[k] = galaxy.weights[k];
        if (k == 0 || !galaxy.streams[k - 1].vanishes)
            filled = integrate(integrator, map, k, panel_length(map, &galaxy, k), error);
        filled = filled && share_out(map, k, error);
    }
    integrator_free(integrator);
    return filled;
}
