#include "integral/grid.h"

#include <math.h>
#include <string.h>

enum {
    TILE_RAYS = 4096, // the last digits depend on it
    // These keep a batch to a few megabytes.
    MAX_BATCH_JOBS = 1 << 16,
    MAX_BATCH_RADII = 1 << 18,
};

static double step_size(const struct axis *axis)
{
    return (axis->max - axis->min) / axis->steps;
}

struct weighted_point mu_point(const struct axis *mu, int step)
{
    double size = step_size(mu);
    return (struct weighted_point){(mu->min + (step + 0.5) * size) * RADIANS_PER_DEGREE,
                                   size * RADIANS_PER_DEGREE};
}

struct weighted_point nu_point(const struct axis *nu, int step)
{
    // The difference of the sines at the cell's edges, in a form that does not cancel.
    struct weighted_point point = mu_point(nu, step);
    point.weight = 2 * cos(point.place) * sin(point.weight / 2);
    return point;
}

struct angle_point angle_point(struct weighted_point point)
{
    return (struct angle_point){cos(point.place), sin(point.place), point.weight};
}

struct weighted_point shell_middle(const struct axis *magnitude, int step)
{
    double size = step_size(magnitude);
    double inner = distance_of_magnitude(magnitude->min + step * size);
    double depth = inner * expm1(size * log(10) / 5);
    double outer = inner + depth;
    return (struct weighted_point){inner + depth / 2,
                                   depth * (inner * inner + inner * outer + outer * outer) / 3};
}

void shell_points(const struct selection *selection, const struct axis *magnitude, int step,
                  struct weighted_point *points)
{
    struct weighted_point shell = shell_middle(magnitude, step);
    struct sight sight = selection_sight(selection, shell.place);
    for (int j = 0; j < selection->node_count; j++) {
        const struct sight_node *node = &selection->nodes[j];
        points[j].place = shell.place * node->ratio;
        points[j].weight = shell.weight * sight.scale * sight_node_weight(&sight, node);
    }
}

static double area_point_count(const struct grid *grid, int area)
{
    const struct area *box = &grid->areas[area];
    return (double)box->magnitude.steps * box->mu.steps * box->nu.steps *
           grid->selection->node_count;
}

double grid_point_count(const struct grid *grid)
{
    double count = 0;
    for (int area = 0; area < grid->area_count; area++)
        count += area_point_count(grid, area);
    return count;
}

static double solid_angle(const struct area *area)
{
    struct axis whole_mu = {area->mu.min, area->mu.max, 1};
    struct axis whole_nu = {area->nu.min, area->nu.max, 1};
    return mu_point(&whole_mu, 0).weight * nu_point(&whole_nu, 0).weight;
}

struct aux_moments grid_aux_moments(const struct grid *grid)
{
    struct aux_moments total = {0};
    for (int a = 0; a < grid->area_count; a++) {
        const struct area *area = &grid->areas[a];
        double steradians = area_sign(a) * solid_angle(area);
        for (int step = 0; step < area->magnitude.steps; step++) {
            struct weighted_point shell = shell_middle(&area->magnitude, step);
            struct sight sight = selection_sight(grid->selection, shell.place);
            struct aux_moments moments = selection_aux_moments(grid->selection, &sight);
            double weight = steradians * shell.weight * sight.scale;
            total.of_1 += weight * moments.of_1;
            total.of_g += weight * moments.of_g;
            total.of_g2 += weight * moments.of_g2;
        }
    }
    return total;
}

static int ray_count(const struct area *area)
{
    return area->mu.steps * area->nu.steps;
}

bool grid_is_started(const struct grid_position *position)
{
    return position->area > 0 || position->r_step > 0 || position->ray > 0;
}

bool grid_is_finished(const struct grid *grid, const struct grid_position *position)
{
    return position->area == grid->area_count;
}

double grid_fraction_done(const struct grid *grid, const struct grid_position *position)
{
    double done = 0;
    for (int area = 0; area < position->area; area++)
        done += area_point_count(grid, area);
    if (!grid_is_finished(grid, position))
        done +=
            ((double)position->r_step * ray_count(&grid->areas[position->area]) + position->ray) *
            grid->selection->node_count;
    return done / grid_point_count(grid);
}

double grid_tile_points(const struct grid *grid)
{
    return (double)TILE_RAYS * grid->selection->node_count;
}

// The stride of about `count` evenly spread steps.
static int sample_stride(const struct axis *axis, int count)
{
    return (axis->steps + count - 1) / count;
}

// No term is negative, so a sample of the stripe's own terms adds up to less than all of them.
void grid_negligible_bits(const struct grid *grid, const struct galaxy *galaxy, double volume,
                          double share, float *bits)
{
    enum { SHELLS = 6, RAYS = 24, NODES = 4 };
    const struct area *stripe = &grid->areas[0];
    int shell_stride = sample_stride(&stripe->magnitude, SHELLS);
    int ray_stride = sample_stride(&stripe->mu, RAYS);
    int node_count = grid->selection->node_count, node_stride = (node_count + NODES - 1) / NODES;
    struct weighted_point nu = nu_point(&stripe->nu, stripe->nu.steps / 2), shell[MAX_CONVOLVE];
    double sums[MAX_COMPONENTS] = {0};
    for (int step = shell_stride / 2; step < stripe->magnitude.steps; step += shell_stride) {
        shell_points(grid->selection, &stripe->magnitude, step, shell);
        for (int ray = ray_stride / 2; ray < stripe->mu.steps; ray += ray_stride) {
            struct weighted_point mu = mu_point(&stripe->mu, ray);
            struct vector direction = stripe_direction(&grid->frame, mu.place / RADIANS_PER_DEGREE,
                                                       nu.place / RADIANS_PER_DEGREE);
            for (int j = node_stride / 2; j < node_count; j += node_stride)
                for (int k = 1; k <= galaxy->stream_count; k++)
                    sums[k] += mu.weight * nu.weight * shell[j].weight *
                               galaxy_density(galaxy, k, point_from_sun(direction, shell[j].place));
        }
    }
    bits[0] = (float)-log2(share);
    for (int k = 1; k <= galaxy->stream_count; k++) {
        double needed = log2(volume / (share * sums[k]));
        bits[k] = needed > 0 && isfinite(needed) ? (float)ceil(needed) : 0;
    }
}

static size_t tile_count(int rays)
{
    return (size_t)rays / TILE_RAYS + 1;
}

bool grid_prepare_batch(const struct grid *grid, int width, struct batch *batch,
                        struct starsift_error *error)
{
    const struct area *stripe = &grid->areas[0];
    double steps = stripe->magnitude.steps;
    size_t radii = (size_t)fmin(steps * grid->selection->node_count, MAX_BATCH_RADII);
    size_t jobs = (size_t)fmin(steps * (double)tile_count(ray_count(stripe)), MAX_BATCH_JOBS);
    batch_begin(batch, &grid->frame, NULL, 0, width);
    if (!batch_reserve(batch, 0, radii, jobs, error))
        return false;
    memset(batch->radii, 0, radii * sizeof *batch->radii);
    memset(batch->jobs, 0, jobs * sizeof *batch->jobs);
    memset(batch->sums, 0, jobs * (size_t)width * sizeof *batch->sums);
    return true;
}

static bool add_angles(struct batch *batch, const struct area *area, struct starsift_error *error)
{
    if (!batch_reserve(batch, (size_t)area->mu.steps + (size_t)area->nu.steps, 0, 0, error))
        return false;
    for (int step = 0; step < area->mu.steps; step++)
        batch->angles[batch->angle_count++] = angle_point(mu_point(&area->mu, step));
    for (int step = 0; step < area->nu.steps; step++)
        batch->angles[batch->angle_count++] = angle_point(nu_point(&area->nu, step));
    return true;
}

// Adds one r step's tiles from `ray` on, stopping early once the batch holds `points`.
static bool add_step(const struct grid *grid, const struct area *area, int step, int ray,
                     double points, struct batch *batch, struct starsift_error *error)
{
    int nodes = grid->selection->node_count;
    if (!batch_reserve(batch, 0, (size_t)nodes, tile_count(ray_count(area) - ray), error))
        return false;
    struct job tile = {.first_nu = area->mu.steps,
                       .nu_count = area->nu.steps,
                       .first_radius = (int)batch->radius_count,
                       .radius_count = nodes};
    shell_points(grid->selection, &area->magnitude, step, batch->radii + batch->radius_count);
    batch->radius_count += (size_t)nodes;
    do {
        int left = ray_count(area) - ray;
        tile.first_ray = ray;
        tile.ray_count = left < TILE_RAYS ? left : TILE_RAYS;
        batch_add_job(batch, tile);
        ray += tile.ray_count;
    } while (ray < ray_count(area) && batch->points < points && batch->job_count < MAX_BATCH_JOBS);
    return true;
}

bool grid_fill(const struct grid *grid, const struct grid_position *position, double points,
               int r_increment, struct batch *batch, struct starsift_error *error)
{
    const struct area *area = &grid->areas[position->area];
    int step = position->r_step;
    if (!add_angles(batch, area, error) ||
        !add_step(grid, area, step, position->ray, points, batch, error))
        return false;
    for (step++; step < area->magnitude.steps; step++) {
        bool full = batch->points >= points || batch->job_count >= MAX_BATCH_JOBS ||
                    batch->radius_count >= MAX_BATCH_RADII;
        if (full || (r_increment > 0 && step % r_increment == 0))
            break;
        if (!add_step(grid, area, step, 0, points, batch, error))
            return false;
    }
    return true;
}

void grid_advance(const struct grid *grid, struct grid_position *position,
                  const struct batch *batch)
{
    const struct area *area = &grid->areas[position->area];
    double sign = area_sign(position->area);
    const double *sum = batch->sums;
    for (size_t j = 0; j < batch->job_count; j++) {
        for (int k = 0; k < batch->width; k++)
            kahan_add(&position->sums[k], sign * *sum++);
        position->ray += batch->jobs[j].ray_count;
        if (position->ray == ray_count(area)) {
            position->ray = 0;
            position->r_step++;
        }
    }
    if (position->r_step == area->magnitude.steps) {
        position->r_step = 0;
        position->area++;
    }
}
