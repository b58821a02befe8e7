#include "plot/expectation.h"

#include <math.h>

#include "plot/integrator.h"

static const double smooth_panel = 0.85;  // kpc; short enough for the disk and the selection
static const double most_panels = 4e6;    // in the whole stripe; bounds a thin stream's cost
static const double stream_reach = 7;     // sigmas; farther out a stream needs no short panels
static const double greatest_ratio = 2.3; // of true distance to observed, or the reverse: 1.8 mag

// Where a component needs panels shorter than smooth_panel, and how short.
struct resolution {
    struct stripe_frame frame;
    const struct stream *stream; // NULL for nowhere
    double reach, panel;         // kpc
};

// From a value to those that vector_dot(axis, point - Sun) takes over a sector.
static double gap_along(const struct sector *sector, const struct stripe_frame *frame,
                        struct vector axis, double value)
{
    struct interval taken = {-sector_reach(sector, frame, vector_scaled(axis, -1)),
                             sector_reach(sector, frame, axis)};
    value -= SUN_DISTANCE * axis.x;
    return value - interval_clamp(taken, value);
}

// No star seen in the sector truly lies nearer than this to the stream's axis.
static double gap_to_axis(const struct resolution *resolution, struct sector sector)
{
    const struct stream *stream = resolution->stream;
    sector.sides[SIDE_DISTANCE].low /= greatest_ratio;
    sector.sides[SIDE_DISTANCE].high *= greatest_ratio;
    return hypot(gap_along(&sector, &resolution->frame, stream->towards, stream->distance),
                 gap_along(&sector, &resolution->frame, stream->across, 0));
}

// A stream that misses the stripe still holds its share of the stars, so its reach is counted from
// the cell that comes nearest.
static struct resolution resolution_of(const struct wedge_map *map, const struct model *model,
                                       const struct stream *stream)
{
    struct resolution resolution = {.frame = stripe_frame(model), .stream = stream};
    double nearest = INFINITY;
    for (size_t cell = 0; cell < map->cell_count; cell++)
        nearest = fmin(nearest, gap_to_axis(&resolution, map->cells[cell].sector));
    resolution.reach = hypot(nearest, stream_reach * stream->sigma);
    resolution.panel = 2 * stream->sigma / greatest_ratio;
    return resolution;
}

static double panel_for(const struct resolution *resolution, const struct wedge_map *map,
                        size_t cell)
{
    double panel = smooth_panel;
    if (resolution->stream && gap_to_axis(resolution, map->cells[cell].sector) <= resolution->reach)
        panel = fmin(panel, resolution->panel);
    return fmax(panel, cbrt(sector_volume(&map->stripe) / most_panels));
}

static struct part part_of(const struct sector *sector)
{
    struct interval r = sector->sides[SIDE_DISTANCE];
    struct interval mu = sector->sides[SIDE_MU], nu = sector->sides[SIDE_NU];
    return (struct part){r.low, r.high, mu.low, mu.high, nu.low, nu.high};
}

static bool integrate(struct integrator *integrator, struct wedge_map *map, int component,
                      const struct resolution *resolution, struct starsift_error *error)
{
    for (size_t cell = 0; cell < map->cell_count; cell++) {
        double *sum = &wedge_map_components(map, cell)[component];
        double panel = panel_for(resolution, map, cell);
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
    union parameters parameters = bundle_parameters(&workunit->bundle, 0);
    struct galaxy galaxy;
    galaxy_init(&galaxy, &workunit->problem.model, &parameters);
    struct integrator *integrator = integrator_create(&workunit->problem, &galaxy, settings, error);
    bool filled = integrator != NULL;
    for (int k = 0; filled && k < map->component_count; k++) {
        map->weights[k] = galaxy.weights[k];
        struct resolution resolution = {0};
        if (k > 0)
            resolution = resolution_of(map, &workunit->problem.model, &galaxy.streams[k - 1]);
        if (k == 0 || !galaxy.faults[k])
            filled = integrate(integrator, map, k, &resolution, error);
        filled = filled && share_out(map, k, error);
    }
    integrator_free(integrator);
    return filled;
}
