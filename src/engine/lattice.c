#include "engine/lattice.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "integral/grid.h"

enum { MU, NU, MAGNITUDE, AXES };
enum { MAX_ORDER = 16, MAX_AXIS_NODES = 1024, MAX_PANELS = 128, MAX_RAYS = 16384 };
enum { DEPTH_ORDER = 8, STEP_STARS = 50000 };

// The mean gaps between nodes, over the resolution: such that the log-likelihood of an SDSS stripe
// is good to 0.1. A short axis, as nu is, needs more for its ends.
static const double mu_gap = 0.9, nu_gap = 0.45, depth_gap = 1.6, magnitude_gap = 2.6;

// The blur along the line of sight is this wide, so no finer magnitudes would tell more.
static const double finest_magnitude_gap = 0.1, widest_magnitude_gap = 0.3;

static const double magnitudes_per_radian = 5 / M_LN10;

// Panels of Gauss nodes, whose weights are positive. A stream too thin for the lattice is therefore
// still normalised, and cannot gain without limit.
struct lattice_axis {
    int panel_count, node_count;
    struct panel {
        struct interval limits;
        int first, order;
    } panels[MAX_PANELS];
    double nodes[MAX_AXIS_NODES], barycentric[MAX_AXIS_NODES];
};

struct stripe_lattice {
    struct lattice lattice;
    const struct problem *problem;
    struct selection selection;
    struct stripe_frame frame;
    struct lattice_axis axes[AXES]; // degrees, and magnitudes
    double first_depth, depth_step; // magnitudes
    double blur_totals[MAX_LATTICE_MAGNITUDES];
    size_t stars_spread;
};

static void add_panel(struct lattice_axis *axis, struct interval limits, int order)
{
    enum { POINTS = 256 };
    struct weighted_point points[POINTS], rule[MAX_ORDER];
    double scratch[3 * POINTS];
    for (int i = 0; i < POINTS; i++)
        points[i] = (struct weighted_point){
            limits.low + (limits.high - limits.low) * (i + 0.5) / POINTS, 1};
    struct jacobi_matrix matrix;
    jacobi_init(&matrix, points, POINTS, order, scratch);
    order = gauss_rule(&matrix, order, rule);
    axis->panels[axis->panel_count++] = (struct panel){limits, axis->node_count, order};
    for (int i = 0; i < order; i++) {
        double product = 1;
        for (int j = 0; j < order; j++)
            product *= j == i ? 1 : rule[i].place - rule[j].place;
        axis->nodes[axis->node_count] = rule[i].place;
        axis->barycentric[axis->node_count++] = 1 / product;
    }
}

static void add_panels(struct lattice_axis *axis, struct interval limits, double gap, int multiple)
{
    double length = limits.high - limits.low;
    int nodes = (int)ceil(length / gap + 0.25), count = (nodes + MAX_ORDER - 1) / MAX_ORDER;
    int order = MAX(2, (nodes + count - 1) / count);
    for (int i = 0; i < count; i++)
        add_panel(axis,
                  (struct interval){limits.low + length * i / count,
                                    limits.low + length * (i + 1) / count},
                  (order + multiple - 1) / multiple * multiple);
}

// The polynomials of the panel that holds a place. One beyond the axis counts as at its end.
struct basis {
    int first, order;
    double values[MAX_ORDER];
};

static struct basis basis_at(const struct lattice_axis *axis, double place)
{
    const struct panel *panel = axis->panels;
    while (place > panel->limits.high && panel < &axis->panels[axis->panel_count - 1])
        panel++;
    place = interval_clamp(panel->limits, place);
    const double *nodes = axis->nodes + panel->first;
    struct basis basis = {panel->first, panel->order, {0}};
    double before = 1, after = 1;
    for (int i = 0; i < basis.order; i++) {
        basis.values[i] = before * axis->barycentric[basis.first + i];
        before *= place - nodes[i];
    }
    for (int i = basis.order - 1; i >= 0; i--) {
        basis.values[i] *= after;
        after *= place - nodes[i];
    }
    return basis;
}

static void make_axes(struct stripe_lattice *own, double resolution, double coarseness)
{
    const struct area *stripe = &own->problem->areas[0];
    double length = stripe->mu.max - stripe->mu.min, width = stripe->nu.max - stripe->nu.min;
    double depth = stripe->magnitude.max - stripe->magnitude.min;
    double reach = fabs(own->selection.nodes[0].offset), whole_depth = depth + 2 * reach;
    double least_gap =
        fmax(sqrt(length * width / (MAX_RAYS / 2.0)), fmax(length, width) / (MAX_AXIS_NODES / 2.0));
    resolution = fmax(resolution, least_gap * RADIANS_PER_DEGREE / nu_gap);
    resolution = fmax(resolution, whole_depth / (MAX_LATTICE_DEPTHS - DEPTH_ORDER - 1) /
                                      (depth_gap * magnitudes_per_radian));
    own->lattice.resolution = resolution;
    double degrees = coarseness * resolution / RADIANS_PER_DEGREE;
    add_panels(&own->axes[MU], (struct interval){stripe->mu.min, stripe->mu.max}, mu_gap * degrees,
               1);
    add_panels(&own->axes[NU], (struct interval){stripe->nu.min, stripe->nu.max}, nu_gap * degrees,
               1);

    // The modified fit's blur changes its width quickly between the outer two of these.
    const double edges[] = {18.9, 19.6, 20.3, INFINITY};
    double gap =
        fmin(coarseness * magnitude_gap * magnitudes_per_radian * resolution, widest_magnitude_gap);
    gap = fmax(gap, fmax(finest_magnitude_gap, depth / (MAX_LATTICE_MAGNITUDES / 2.0)));
    struct interval part = {stripe->magnitude.min, stripe->magnitude.min};
    for (size_t i = own->selection.modfit ? 0 : 3; i < COUNT_OF(edges); i++) {
        part = (struct interval){part.high, fmax(part.high, fmin(edges[i], stripe->magnitude.max))};
        if (part.high > part.low)
            add_panels(&own->axes[MAGNITUDE], part, i == 1 || i == 2 ? 0.8 * gap : gap, BLUR_ROWS);
    }

    own->depth_step = depth_gap * magnitudes_per_radian * resolution;
    own->first_depth = stripe->magnitude.min - reach - own->depth_step * (DEPTH_ORDER / 2.0 - 0.5);
    own->lattice.depth_count = (int)(whole_depth / own->depth_step + 0.5) + DEPTH_ORDER;
    own->lattice.magnitude_count = own->axes[MAGNITUDE].node_count;
    int rays = own->axes[MU].node_count * own->axes[NU].node_count;
    own->lattice.ray_count = (rays + LATTICE_TILE - 1) / LATTICE_TILE * LATTICE_TILE;
}

// Spreads a true magnitude over the nearest depths of one row of the blur.
static void add_to_blur(struct stripe_lattice *own, int row, double magnitude, double weight)
{
    struct blur_block *block = &own->lattice.blur[row / BLUR_ROWS];
    double place = (magnitude - own->first_depth) / own->depth_step;
    int first = (int)place - (DEPTH_ORDER / 2 - 1);
    for (int i = 0; i < DEPTH_ORDER; i++) {
        double value = weight;
        for (int j = 0; j < DEPTH_ORDER; j++)
            value *= j == i ? 1 : (place - (first + j)) / (i - j);
        block->weights[first + i][row % BLUR_ROWS] += value;
    }
    block->first = block->end ? MIN(block->first, first) : first;
    block->end = MAX(block->end, first + DEPTH_ORDER);
}

// Each row adds up to 1, which leaves little to interpolate. The disk, which has creases, and the
// aux term do not depend on the parameters, and so are blurred here.
static void make_blur(struct stripe_lattice *own, int row)
{
    const struct selection *selection = &own->selection;
    struct lattice *lattice = &own->lattice;
    double magnitude = own->axes[MAGNITUDE].nodes[row], r = distance_of_magnitude(magnitude);
    struct sight sight = selection_sight(selection, r);
    struct aux_moments aux = selection_aux_moments(selection, &sight);
    own->blur_totals[row] = aux.of_1;
    lattice->aux[row] = (struct aux_moments){1, aux.of_g / aux.of_1, aux.of_g2 / aux.of_1};
    for (int j = 0; j < selection->node_count; j++) {
        const struct sight_node *node = &selection->nodes[j];
        double weight = sight_node_weight(&sight, node) / aux.of_1, s = r * node->ratio;
        add_to_blur(own, row, magnitude - node->offset, weight);
        for (int ray = 0; model_has_disk(&own->problem->model) && ray < lattice->ray_count; ray++) {
            double x = s * lattice->x[ray] - SUN_DISTANCE, y = s * lattice->y[ray];
            lattice
                ->disk[lattice_place(lattice->magnitude_count, ray) + (size_t)row * LATTICE_TILE] +=
                weight * disk_profile(sqrt(x * x + y * y), s * lattice->z[ray]);
        }
    }
}

// One axis of an area, spread over the lattice's. Its own steps give the grid's own sum; but if
// they are too few to fill the lattice, more are taken.
static void spread_axis(const struct stripe_lattice *own, int which, struct axis axis, double *sums)
{
    const int steps_per_node = 5;
    const struct lattice_axis *target = &own->axes[which];
    struct interval whole = {target->panels[0].limits.low,
                             target->panels[target->panel_count - 1].limits.high};
    double share = (axis.max - axis.min) / (whole.high - whole.low);
    axis.steps = MAX(axis.steps, (int)ceil(share * target->node_count * steps_per_node));
    for (int step = 0; step < axis.steps; step++) {
        struct weighted_point point = which == MU   ? mu_point(&axis, step)
                                      : which == NU ? nu_point(&axis, step)
                                                    : shell_middle(&axis, step);
        double place = point.place / RADIANS_PER_DEGREE;
        if (which == MU)
            place = interval_middle(whole) + remainder(place - interval_middle(whole), 360);
        if (which == MAGNITUDE) {
            struct sight sight = selection_sight(&own->selection, point.place);
            point.weight *= sight.scale * selection_aux_moments(&own->selection, &sight).of_1;
            place = sight.magnitude;
        }
        struct basis basis = basis_at(target, place);
        for (int i = 0; i < basis.order; i++)
            sums[basis.first + i] += point.weight * basis.values[i];
    }
}

static void spread_area(struct stripe_lattice *own, const struct area *area, double sign)
{
    struct lattice *lattice = &own->lattice;
    double sums[AXES][MAX_AXIS_NODES] = {0}, column[MAX_LATTICE_DEPTHS] = {0};
    spread_axis(own, MU, area->mu, sums[MU]);
    spread_axis(own, NU, area->nu, sums[NU]);
    spread_axis(own, MAGNITUDE, area->magnitude, sums[MAGNITUDE]);
    for (int row = 0; row < lattice->magnitude_count; row++)
        for (int t = 0; t < lattice->depth_count; t++)
            column[t] +=
                sums[MAGNITUDE][row] * lattice->blur[row / BLUR_ROWS].weights[t][row % BLUR_ROWS];
    int nu_count = own->axes[NU].node_count;
    for (int ray = 0; ray < own->axes[MU].node_count * nu_count; ray++) {
        double weight = sign * sums[MU][ray / nu_count] * sums[NU][ray % nu_count];
        double *volume = lattice->volume + lattice_place(lattice->depth_count, ray);
        const double *disk = lattice->disk + lattice_place(lattice->magnitude_count, ray);
        for (ptrdiff_t t = 0; t < lattice->depth_count; t++)
            volume[t * LATTICE_TILE] += weight * column[t];
        for (ptrdiff_t row = 0; row < lattice->magnitude_count; row++) {
            double part = weight * sums[MAGNITUDE][row];
            lattice->disk_integral += part * disk[row * LATTICE_TILE];
            lattice->total_volume += part;
            lattice->aux_integrals.of_g += part * lattice->aux[row].of_g;
            lattice->aux_integrals.of_g2 += part * lattice->aux[row].of_g2;
        }
    }
    lattice->aux_integrals.of_1 = lattice->total_volume;
}

static bool allocate_tables(struct lattice *lattice, struct starsift_error *error)
{
    size_t rays = (size_t)lattice->ray_count, rows = (size_t)lattice->magnitude_count;
    lattice->x =
        allocate(rays * (3 + 2 * rows + (size_t)lattice->depth_count), sizeof(double), error);
    if (!lattice->x)
        return false;
    lattice->y = lattice->x + rays;
    lattice->z = lattice->y + rays;
    lattice->stars = lattice->z + rays;
    lattice->disk = lattice->stars + rays * rows;
    lattice->volume = lattice->disk + rays * rows;
    return true;
}

struct lattice *lattice_create(const struct problem *problem, double resolution, double coarseness,
                               struct starsift_error *error)
{
    struct stripe_lattice *own = allocate(1, sizeof *own, error);
    if (!own)
        return NULL;
    struct lattice *lattice = &own->lattice;
    own->problem = problem;
    own->frame = stripe_frame(&problem->model);
    selection_init(&own->selection, &problem->model);
    make_axes(own, resolution, coarseness);
    if (!allocate_tables(lattice, error)) {
        lattice_free(lattice);
        return NULL;
    }
    int nu_count = own->axes[NU].node_count, last = own->axes[MU].node_count * nu_count - 1;
    for (int ray = 0; ray < lattice->ray_count; ray++) {
        struct vector direction =
            stripe_direction(&own->frame, own->axes[MU].nodes[MIN(ray, last) / nu_count],
                             own->axes[NU].nodes[MIN(ray, last) % nu_count]);
        lattice->x[ray] = direction.x;
        lattice->y[ray] = direction.y;
        lattice->z[ray] = direction.z;
    }
    for (int t = 0; t < lattice->depth_count; t++)
        lattice->depths[t] = distance_of_magnitude(own->first_depth + t * own->depth_step);
    for (int row = 0; row < lattice->magnitude_count; row++)
        make_blur(own, row);
    for (int area = 0; area < problem->area_count; area++)
        spread_area(own, &problem->areas[area], area_sign(area));
    return lattice;
}

void lattice_free(struct lattice *lattice)
{
    if (lattice)
        free(lattice->x);
    free(lattice);
}

// Returns the blur's total there, which is too slow to work out for each star.
static double spread_point(struct stripe_lattice *own, const double *place, double weight)
{
    struct basis mu = basis_at(&own->axes[MU], place[MU]), nu = basis_at(&own->axes[NU], place[NU]);
    struct basis magnitude = basis_at(&own->axes[MAGNITUDE], place[MAGNITUDE]);
    for (int i = 0; i < mu.order; i++)
        for (int j = 0; j < nu.order; j++) {
            int ray = (mu.first + i) * own->axes[NU].node_count + nu.first + j;
            double *stars = own->lattice.stars + lattice_place(own->lattice.magnitude_count, ray);
            double part = weight * mu.values[i] * nu.values[j];
            for (ptrdiff_t k = 0; k < magnitude.order; k++)
                stars[(magnitude.first + k) * LATTICE_TILE] += part * magnitude.values[k];
        }
    double total = 0;
    for (int k = 0; k < magnitude.order; k++)
        total += magnitude.values[k] * own->blur_totals[magnitude.first + k];
    return total;
}

bool lattice_spread_stars(struct lattice *lattice)
{
    struct stripe_lattice *own = (struct stripe_lattice *)lattice;
    const struct problem *problem = own->problem;
    double middle = (problem->areas[0].mu.min + problem->areas[0].mu.max) / 2;
    size_t end = MIN(own->stars_spread + STEP_STARS, problem->star_count);
    for (; own->stars_spread < end; own->stars_spread++) {
        struct star star = problem->stars[own->stars_spread];
        struct stripe_angles angles =
            stripe_angles(&own->frame, galactic_direction(star.l, star.b));
        struct sight sight = selection_sight(&own->selection, star.r);
        double place[AXES] = {middle + remainder(angles.mu - middle, 360), angles.nu,
                              sight.magnitude};
        lattice->log2_selection += log2(sight.scale * spread_point(own, place, 1));
    }
    return end == problem->star_count;
}

void lattice_take_stars(struct lattice *lattice, const struct lattice *finer)
{
    const struct lattice_axis *axes = ((const struct stripe_lattice *)finer)->axes;
    int nu_count = axes[NU].node_count;
    for (int ray = 0; ray < axes[MU].node_count * nu_count; ray++) {
        const double *stars = finer->stars + lattice_place(finer->magnitude_count, ray);
        for (ptrdiff_t row = 0; row < finer->magnitude_count; row++)
            (void)spread_point((struct stripe_lattice *)lattice,
                               (double[]){axes[MU].nodes[ray / nu_count],
                                          axes[NU].nodes[ray % nu_count],
                                          axes[MAGNITUDE].nodes[row]},
                               stars[row * LATTICE_TILE]);
    }
    lattice->log2_selection = finer->log2_selection;
}
