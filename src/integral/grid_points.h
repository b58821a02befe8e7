// The grid is a product of three weighted point sets: in mu, in nu and along the ray.
#ifndef STARSIFT_INTEGRAL_GRID_POINTS_H
#define STARSIFT_INTEGRAL_GRID_POINTS_H

#include "backend/backend.h"
#include "model/selection.h"

// What an integral runs over. The selection and the areas belong to the caller.
struct survey {
    struct stripe_frame frame;
    const struct selection *selection;
    const struct area *areas; // the stripe, then its cuts
    int area_count;
};

static inline double area_sign(int area)
{
    return area == 0 ? 1 : -1;
}

struct weighted_point mu_point(const struct axis *mu, int step);
struct weighted_point nu_point(const struct axis *nu, int step);
struct angle_point angle_point(struct weighted_point point);

// One r step's points, one for each node of the selection, the farthest first. All their weights
// have the same sign: 1, -1 or 0.
void shell_points(const struct selection *selection, const struct axis *magnitude, int step,
                  struct weighted_point *points);
double shell_sign(const struct selection *selection, const struct axis *magnitude, int step);

// Cells times nodes, for one area or for all.
double area_point_count(const struct survey *survey, int area);
double survey_point_count(const struct survey *survey);

// Over the whole grid, cuts subtracted. The aux term is the same on every ray, so needs no backend.
struct aux_moments survey_aux_moments(const struct survey *survey);

#endif
