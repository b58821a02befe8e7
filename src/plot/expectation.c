// The stars that the model expects in each cell of a map. Each side of a cell is cut into panels of
// two Gauss points, as short as the component needs; the workunit's grid plays no part.
#include <math.h>

#include "engine/engine.h"
#include "plot/wedge_map.h"

enum { MAX_PANELS = 64 }; // along one side

struct integrator {
    struct stripe_frame frame;
    struct selection selection;
    struct galaxy galaxy;
    struct backend *backend;
    struct batch batch;
};

struct panels {
    int count;
    struct weighted_point points[2 * MAX_PANELS];
};

static struct panels rule_across(struct interval side, double unit, double panel)
{
    double low = side.low * unit, width = side.high * unit - low;
    int panels = (int)fmin(fmax(ceil(width / panel), 1), MAX_PANELS);
    struct panels rule = {.count = 2 * panels};
    double half = width / rule.count;
    for (int i = 0; i < rule.count; i++) {
        double middle = low + (i | 1) * half, offset = half / sqrt(3);
        rule.points[i] = (struct weighted_point){i % 2 ? middle + offset : middle - offset, half};
    }
    return rule;
}

// Returns the sum of the weights.
static double add_angles(struct batch *batch, const struct panels *rule)
{
    double total = 0;
    for (int i = 0; i < rule->count; i++) {
        batch->angles[batch->angle_count++] = angle_point(rule->points[i]);
        total += rule->points[i].weight;
    }
    return total;
}

// Adds the job for one observed distance, and returns the aux term there, over a steradian.
static double add_shell(struct integrator *integrator, struct job job, struct weighted_point shell)
{
    const struct selection *selection = &integrator->selection;
    struct batch *batch = &integrator->batch;
    struct sight sight = selection_sight(selection, shell.place);
    double volume = shell.weight * shell.place * shell.place, aux = 0;
    job.first_radius = (int)batch->radius_count;
    batch_add_job(batch, job);
    for (int j = 0; j < selection->node_count; j++) {
        const struct sight_node *node = &selection->nodes[j];
        double weight = volume * sight.scale * sight_node_weight(&sight, node);
        batch->radii[batch->radius_count++] =
            (struct weighted_point){shell.place * node->ratio, weight};
        if (job.first_component == 0)
            aux += weight * aux_density(&integrator->galaxy.background,
                                        selection_aux_magnitude(selection, &sight, node));
    }
    return aux;
}

// Adds the integral to `sum`. No panel is longer than `panel` kpc, unless the sector is very large.
static bool integrator_add(struct integrator *integrator, int component, const struct sector *part,
                           double panel, double *sum, struct starsift_error *error)
{
    const struct interval *sides = part->sides;
    double degree = RADIANS_PER_DEGREE, angle = panel / sides[SIDE_DISTANCE].high;
    struct panels shells = rule_across(sides[SIDE_DISTANCE], 1, panel);
    struct panels mu = rule_across(sides[SIDE_MU], degree, angle);
    struct panels nu = rule_across(sides[SIDE_NU], degree, angle);
    for (int i = 0; i < nu.count; i++)
        nu.points[i].weight *= cos(nu.points[i].place);

    struct job job = {.first_nu = mu.count,
                      .nu_count = nu.count,
                      .ray_count = mu.count * nu.count,
                      .radius_count = integrator->selection.node_count,
                      .first_component = component};
    struct batch *batch = &integrator->batch;
    batch_begin(batch, &integrator->frame, integrator->galaxy.components,
                1 + (size_t)integrator->galaxy.stream_count, 1);
    if (!batch_reserve(batch, (size_t)mu.count + (size_t)nu.count,
                       (size_t)shells.count * (size_t)job.radius_count, (size_t)shells.count,
                       error))
        return false;
    double steradians = add_angles(batch, &mu);
    steradians *= add_angles(batch, &nu);
    for (int i = 0; i < shells.count; i++)
        *sum += steradians * add_shell(integrator, job, shells.points[i]);
    if (!backend_sum(integrator->backend, batch, error))
        return false;
    for (int i = 0; i < shells.count; i++)
        *sum += batch->sums[i];
    return true;
}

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

static bool integrate(struct integrator *integrator, struct wedge_map *map, int component,
                      const struct resolution *resolution, struct starsift_error *error)
{
    for (size_t cell = 0; cell < map->cell_count; cell++) {
        double *sum = &wedge_map_components(map, cell)[component];
        double panel = panel_for(resolution, map, cell);
        for (size_t i = 0; i < map->footprint.count; i++) {
            struct sector open = map->cells[cell].sector;
            if (sector_intersect(&open, &map->footprint.sectors[i]) &&
                !integrator_add(integrator, component, &open, panel, sum, error))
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
    const struct model *model = &workunit->problem.model;
    struct settings on_cpu = {
        .backend = BACKEND_CPU, .simd = settings->simd, .threads = settings->threads};
    struct engine *engine =
        engine_create(&workunit->problem, &on_cpu, (struct workload){0}, NULL, error);
    if (!engine)
        return false;
    struct integrator integrator = {stripe_frame(model),
                                    .backend = engine_backends(engine)->chosen};
    const struct galaxy *galaxy = &integrator.galaxy;
    union parameters parameters = bundle_parameters(&workunit->bundle, 0);
    galaxy_init(&integrator.galaxy, model, &parameters);
    selection_init(&integrator.selection, model);
    double share = galaxy->background.halo_share;
    const char *fault = share < 0 || share > 1 ? "has a share outside 0 to 1" : galaxy->faults[0];
    bool filled = !fault || fail(error, STARSIFT_BAD_INPUT, "the background %s", fault);
    for (int k = 0; filled && k < map->component_count; k++) {
        map->weights[k] = galaxy->weights[k];
        struct resolution resolution = {0};
        if (k > 0)
            resolution = resolution_of(map, model, &galaxy->streams[k - 1]);
        filled = (galaxy->faults[k] || integrate(&integrator, map, k, &resolution, error)) &&
                 share_out(map, k, error);
    }
    batch_free(&integrator.batch);
    engine_free(engine);
    return filled;
}
