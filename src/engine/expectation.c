// Each side of a cell is cut into panels of two Gauss points, as short as the component needs; the
// workunit's grid plays no part.
#include "engine/expectation.h"

#include <math.h>
#include <stdlib.h>

#include "base/matrix.h"

enum { MAX_PANELS = 64 };       // along one side
enum { BATCH_RADII = 1 << 16 }; // enough to keep the threads busy

struct integrator {
    struct expectation *expectation;
    const struct footprint *footprint;
    const struct sector *cells;
    size_t cell_count;
    double least_panel; // kpc
    struct selection selection;
    struct backend *backend;
    struct batch batch;
    double **totals; // where each of its jobs' sums belong
    size_t total_capacity;
};

static double *moments_of(const struct expectation *expectation, size_t cell, int component)
{
    return expectation->rows + cell * expectation->row_length +
           (ptrdiff_t)component * expectation->depth;
}

static double *aux_of(const struct expectation *expectation, size_t cell)
{
    return moments_of(expectation, cell, 1 + expectation->galaxy.stream_count);
}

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

// Adds the job for one observed distance.
static void add_shell(struct integrator *integrator, size_t cell, struct job job,
                      struct weighted_point shell, double steradians)
{
    const struct selection *selection = &integrator->selection;
    struct batch *batch = &integrator->batch;
    struct sight sight = selection_sight(selection, shell.place);
    double volume = shell.weight * shell.place * shell.place;
    job.first_radius = (int)batch->radius_count;
    integrator->totals[batch->job_count] =
        moments_of(integrator->expectation, cell, job.first_component);
    batch_add_job(batch, job);
    for (const struct sight_node *node = selection->nodes;
         node < selection->nodes + selection->node_count; node++)
        batch->radii[batch->radius_count++] = (struct weighted_point){
            shell.place * node->ratio, volume * sight.scale * sight_node_weight(&sight, node)};
    if (job.first_component == 0 && integrator->expectation->model->aux_term) {
        struct aux_moments aux = selection_aux_moments(selection, &sight);
        add_multiple(aux_of(integrator->expectation, cell), steradians * volume * sight.scale,
                     (double[]){aux.of_1, aux.of_g, aux.of_g2}, AUX_MOMENT_COUNT);
    }
}

// Sums any jobs in hand, and begins the next batch.
static bool flush(struct integrator *integrator, struct starsift_error *error)
{
    const struct galaxy *galaxy = &integrator->expectation->galaxy;
    struct batch *batch = &integrator->batch;
    if (batch->job_count > 0 && !backend_sum(integrator->backend, batch, error))
        return false;
    for (size_t job = 0; job < batch->job_count; job++)
        add_multiple(integrator->totals[job], 1, batch->sums + job * batch_row(batch),
                     batch->depth);
    batch_begin(batch, &galaxy->frame, galaxy->components, 1 + (size_t)galaxy->stream_count, 1);
    batch->depth = integrator->expectation->depth;
    return true;
}

// No panel is longer than `panel` kpc, unless the part is very large.
static bool add_part(struct integrator *integrator, size_t cell, int component,
                     const struct sector *part, double panel, struct starsift_error *error)
{
    const struct interval *sides = part->sides;
    double degree = RADIANS_PER_DEGREE, angle = panel / sides[SIDE_DISTANCE].high;
    struct panels shells = rule_across(sides[SIDE_DISTANCE], 1, panel);
    struct panels mu = rule_across(sides[SIDE_MU], degree, angle);
    struct panels nu = rule_across(sides[SIDE_NU], degree, angle);
    for (int i = 0; i < nu.count; i++)
        nu.points[i].weight *= cos(nu.points[i].place);

    struct batch *batch = &integrator->batch;
    struct job job = {.first_mu = (int)batch->angle_count,
                      .first_nu = (int)batch->angle_count + mu.count,
                      .nu_count = nu.count,
                      .ray_count = mu.count * nu.count,
                      .radius_count = integrator->selection.node_count,
                      .first_component = component};
    size_t jobs = (size_t)shells.count;
    if (!batch_reserve(batch, (size_t)mu.count + (size_t)nu.count, jobs * (size_t)job.radius_count,
                       jobs, error) ||
        !RESERVE(integrator->totals, integrator->total_capacity, batch->job_count + jobs, error))
        return false;
    double steradians = add_angles(batch, &mu);
    steradians *= add_angles(batch, &nu);
    for (int i = 0; i < shells.count; i++)
        add_shell(integrator, cell, job, shells.points[i], steradians);
    return batch->radius_count < BATCH_RADII || flush(integrator, error);
}

static const double smooth_panel = 0.85;  // kpc; short enough for the disk and the selection
static const double most_panels = 4e6;    // in the whole stripe; bounds a thin stream's cost
static const double stream_reach = 7;     // sigmas; farther out a stream needs no short panels
static const double greatest_ratio = 2.3; // of true distance to observed, or the reverse: 1.8 mag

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
static double gap_to_axis(const struct galaxy *galaxy, int component, struct sector sector)
{
    const struct stream *stream = &galaxy->streams[component - 1];
    sector.sides[SIDE_DISTANCE].low /= greatest_ratio;
    sector.sides[SIDE_DISTANCE].high *= greatest_ratio;
    return hypot(gap_along(&sector, &galaxy->frame, stream->towards, stream->distance),
                 gap_along(&sector, &galaxy->frame, stream->across, 0));
}

// A stream that misses the stripe still holds its share of the stars, so its reach is counted from
// the cell that comes nearest.
static bool integrate(struct integrator *integrator, int component, struct starsift_error *error)
{
    const struct galaxy *galaxy = &integrator->expectation->galaxy;
    double sigma = component ? galaxy->streams[component - 1].sigma : INFINITY;
    double short_panel = 2 * sigma / greatest_ratio, nearest = INFINITY;
    bool is_thin = short_panel < smooth_panel;
    for (size_t cell = 0; is_thin && cell < integrator->cell_count; cell++)
        nearest = fmin(nearest, gap_to_axis(galaxy, component, integrator->cells[cell]));
    for (size_t cell = 0; cell < integrator->cell_count; cell++) {
        bool is_near = is_thin && gap_to_axis(galaxy, component, integrator->cells[cell]) <=
                                      hypot(nearest, stream_reach * sigma);
        double panel = fmax(is_near ? short_panel : smooth_panel, integrator->least_panel);
        for (size_t i = 0; i < integrator->footprint->count; i++) {
            struct sector open = integrator->cells[cell];
            if (sector_intersect(&open, &integrator->footprint->sectors[i]) &&
                !add_part(integrator, cell, component, &open, panel, error))
                return false;
        }
    }
    return flush(integrator, error);
}

static bool add_up(struct expectation *expectation, size_t cell_count, int component,
                   struct starsift_error *error)
{
    const struct background *background = &expectation->galaxy.background;
    struct moments *integrals = &expectation->integrals;
    for (size_t cell = 0; cell < cell_count; cell++) {
        double *moments = moments_of(expectation, cell, component);
        if (component == 0) {
            const double *own = aux_of(expectation, cell);
            struct aux_moments aux = {own[0], own[1], own[2]}, *all = &integrals->aux;
            *moments += aux_sum(aux, background->aux_a, background->aux_b, background->aux_c);
            *all = (struct aux_moments){all->of_1 + aux.of_1, all->of_g + aux.of_g,
                                        all->of_g2 + aux.of_g2};
        }
        add_multiple(integrals->components[component], 1, moments, expectation->depth);
    }
    double integral = integrals->components[component][MOMENT_VALUE];
    if (integral > 0 && isfinite(integral) && isfinite(expectation->galaxy.weights[component]))
        return true;
    return component == 0
               ? fail(error, STARSIFT_BAD_INPUT,
                      "the background has no finite weight and positive integral")
               : fail(error, STARSIFT_BAD_INPUT,
                      "stream %d vanishes, or lies too far outside the stripe", component);
}

bool expectation_init(struct expectation *expectation, struct engine *engine,
                      const union parameters *parameters, const struct bundle *varied,
                      const struct footprint *footprint, const struct sector *cells,
                      size_t cell_count, struct starsift_error *error)
{
    const struct problem *problem = engine_problem(engine);
    int width = model_component_count(&problem->model), depth = varied ? MOMENT_COUNT : 1;
    *expectation = (struct expectation){&problem->model, *parameters, .depth = depth,
                                        .row_length = (size_t)(width * depth + AUX_MOMENT_COUNT)};
    struct galaxy *galaxy = &expectation->galaxy;
    galaxy_init(galaxy, &problem->model, parameters);
    if (varied)
        galaxy_allow_gradient(galaxy, &problem->model, varied);
    double share = galaxy->background.halo_share;
    const char *fault = share < 0 || share > 1 ? "has a share outside 0 to 1" : galaxy->faults[0];
    if (fault)
        return fail(error, STARSIFT_BAD_INPUT, "the background %s", fault);

    struct sector stripe = sector_of_area(&problem->areas[0]);
    struct integrator integrator = {expectation,
                                    footprint,
                                    cells,
                                    cell_count,
                                    cbrt(sector_volume(&stripe) / most_panels),
                                    .backend = &engine_backends(engine)->cpu->backend};
    selection_init(&integrator.selection, &problem->model);
    expectation->rows = allocate(cell_count * expectation->row_length, sizeof(double), error);
    bool going = expectation->rows && flush(&integrator, error);
    for (int k = 0; going && k < width; k++)
        going = (galaxy->faults[k] || integrate(&integrator, k, error)) &&
                add_up(expectation, cell_count, k, error);
    batch_free(&integrator.batch);
    free((void *)integrator.totals);
    return going;
}

void expectation_free(struct expectation *expectation)
{
    free(expectation->rows);
}

static double share_per_unit(const struct expectation *expectation, int component)
{
    return expectation->galaxy.weights[component] /
           expectation->integrals.components[component][MOMENT_VALUE];
}

double expectation_share(const struct expectation *expectation, size_t cell, int component)
{
    return *moments_of(expectation, cell, component) * share_per_unit(expectation, component);
}

// The cell counts as one star, whose log-likelihood is that of the cell's share.
double expectation_slopes(const struct expectation *expectation, size_t cell,
                          union parameters *slopes)
{
    int width = model_component_count(expectation->model);
    double share = 0;
    for (int k = 0; k < width; k++)
        share += expectation_share(expectation, cell, k);
    *slopes = (union parameters){0};
    if (!(share > 0))
        return 0;
    struct moments star = {0};
    for (int k = 0; k < width; k++)
        add_multiple(star.components[k], share_per_unit(expectation, k) / share,
                     moments_of(expectation, cell, k), MOMENT_COUNT);
    const double *aux = aux_of(expectation, cell), unit = share_per_unit(expectation, 0) / share;
    star.aux = (struct aux_moments){aux[0] * unit, aux[1] * unit, aux[2] * unit};
    union parameters gradient =
        fitness_gradient(expectation->model, &expectation->parameters, &expectation->galaxy,
                         &expectation->integrals, &star, 1);
    add_multiple(slopes->values, M_LN10 * share, gradient.values,
                 model_parameter_count(expectation->model));
    return share;
}
