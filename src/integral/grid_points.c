#include "integral/grid_points.h"

#include <math.h>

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

// The middle of an r step, weighted by its volume over a steradian.
static struct weighted_point shell_middle(const struct axis *magnitude, int step)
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

double shell_sign(const struct selection *selection, const struct axis *magnitude, int step)
{
    double scale = selection_sight(selection, shell_middle(magnitude, step).place).scale;
    return (scale > 0) - (scale < 0);
}

double area_point_count(const struct survey *survey, int area)
{
    const struct area *box = &survey->areas[area];
    return (double)box->magnitude.steps * box->mu.steps * box->nu.steps *
           survey->selection->node_count;
}

double survey_point_count(const struct survey *survey)
{
    double count = 0;
    for (int area = 0; area < survey->area_count; area++)
        count += area_point_count(survey, area);
    return count;
}

static double solid_angle(const struct area *area)
{
    struct axis whole_mu = {area->mu.min, area->mu.max, 1};
    struct axis whole_nu = {area->nu.min, area->nu.max, 1};
    return mu_point(&whole_mu, 0).weight * nu_point(&whole_nu, 0).weight;
}

struct aux_moments survey_aux_moments(const struct survey *survey)
{
    struct aux_moments total = {0};
    for (int a = 0; a < survey->area_count; a++) {
        const struct area *area = &survey->areas[a];
        double steradians = area_sign(a) * solid_angle(area);
        for (int step = 0; step < area->magnitude.steps; step++) {
            struct weighted_point shell = shell_middle(&area->magnitude, step);
            struct sight sight = selection_sight(survey->selection, shell.place);
            struct aux_moments moments = selection_aux_moments(survey->selection, &sight);
            double weight = steradians * shell.weight * sight.scale;
            total.of_1 += weight * moments.of_1;
            total.of_g += weight * moments.of_g;
            total.of_g2 += weight * moments.of_g2;
        }
    }
    return total;
}
