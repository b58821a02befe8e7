// What a climb learns of its slope and curvature, and where that points: BFGS, in scaled
// coordinates. A GPU's crews run this too.
#ifndef STARSIFT_FIT_CLIMB_CURVATURE_H
#define STARSIFT_FIT_CLIMB_CURVATURE_H

#include "base/matrix.h"
#include "fit/climb_trials.h"
#include "model/assembly.h"

static CONSTANT double longest_step = 0.8;    // along any scaled coordinate
static CONSTANT double least_curvature = 0.2; // of that expected along a step; Powell's damping

DEVICE void set_slope(GLOBAL struct climb *climb, int i, int index, double slope)
{
    struct scale scale = scale_of(climb, i);
    climb->gradient[i] = -M_LN10 * slope * scale_slope(&scale, climb->parameters.values[index]);
}

// A width that is held up by the resolution follows its stream's distance, which so feels its
// slope.
DEVICE void set_gradient(GLOBAL struct climb *climb, const struct climb_rules *rules,
                         GLOBAL const union parameters *gradient)
{
    GLOBAL const struct space *space = rules->space;
    GLOBAL double *slopes = climb->scratch->spare.values;
    parameters_copy(&space->model, &climb->scratch->spare, gradient);
    EACH (i, space->dimension) {
        struct coordinate width = space->coordinates[i];
        if (!width.distance)
            continue;
        set_slope(climb, i, width.index, slopes[width.index]);
        if (is_unresolved(climb, rules, i))
            slopes[width.distance] += rules->resolution * slopes[width.index];
    }
    EACH (i, space->dimension) {
        struct coordinate coordinate = space->coordinates[i];
        if (!coordinate.distance)
            set_slope(climb, i, coordinate.index, slopes[coordinate.index]);
    }
}

// The scales are chosen so that the Hessian is about the identity.
DEVICE void forget_curvature(GLOBAL struct climb *climb, GLOBAL const struct space *space)
{
    ptrdiff_t n = space->dimension;
    EACH (i, space->dimension * space->dimension)
        climb->inverse[i] = 0;
    EACH (i, space->dimension) {
        int index = space->coordinates[i].index;
        struct scale old = scale_of(climb, i);
        struct scale scale =
            scale_near(&space->model, &climb->parameters, index, space->traits[index].scale);
        double value = climb->parameters.values[index];
        if (climb->phase != CLIMB_STARTING)
            climb->gradient[i] *= scale_slope(&scale, value) / scale_slope(&old, value);
        GLOBAL double *numbers = climb->scales + (ptrdiff_t)SCALE_NUMBERS * i;
        numbers[0] = scale.origin;
        numbers[1] = scale.knee;
        numbers[2] = scale.unit;
        climb->inverse[i * n + i] = 1;
    }
    ALONE ()
        climb->updates = 0;
}

// Leaves the inverse of the others' Hessian, as if this coordinate were no variable.
DEVICE void eliminate(GLOBAL double *inverse, ptrdiff_t n, ptrdiff_t held)
{
    GLOBAL double *own = inverse + held * n;
    EACH (i, (int)n) {
        double share = inverse[i * n + held] / own[held];
        for (ptrdiff_t j = 0; i != held && share != 0 && j < n; j++)
            inverse[i * n + j] -= share * own[j];
    }
    EACH (i, (int)n)
        if (i != held)
            own[i] = inverse[i * n + held] = 0;
}

// Returns the gain in fitness that the quadratic model expects of the whole step.
DEVICE double aim(GLOBAL struct climb *climb, const struct climb_rules *rules)
{
    int n = rules->space->dimension;
    GLOBAL double *slopes = climb->scratch->slopes;
    EACH (i, n) {
        climb->scratch->is_held[i] = is_held(climb, rules, i);
        slopes[i] = climb->scratch->is_held[i] ? 0 : climb->gradient[i];
    }
    for (int i = 0; i < n; i++)
        if (climb->scratch->is_held[i])
            eliminate(climb->inverse, n, i);
    EACH (i, n)
        climb->direction[i] = -dot_product(climb->inverse + (ptrdiff_t)i * n, slopes, n);
    ALONE () {
        double longest = longest_step;
        for (int i = 0; i < n; i++)
            longest = fabs(climb->direction[i]) > longest ? fabs(climb->direction[i]) : longest;
        climb->step = longest_step / longest;
        climb->shortenings = 0;
        climb->phase = CLIMB_STEPPING;
    }
    return -dot_product(climb->direction, slopes, n) / (2 * M_LN10);
}

DEVICE void update_row(GLOBAL double *restrict row, int i, int n,
                       GLOBAL const double *restrict move, GLOBAL const double *restrict image,
                       double stretch)
{
    for (int j = 0; j < n; j++)
        row[j] += stretch * (move[i] * move[j]) - (move[i] * image[j] + image[i] * move[j]);
}

// `change` is that of the gradient over the move.
DEVICE void learn_curvature(GLOBAL struct climb *climb, int n, GLOBAL const double *move,
                            GLOBAL double *change, GLOBAL const double *slopes)
{
    double expected = -climb->step * dot_product(slopes, move, n),
           found = dot_product(move, change, n);
    if (!(expected > 0))
        return;
    if (found < least_curvature * expected) {
        double kept = (1 - least_curvature) * expected / (expected - found);
        EACH (i, n)
            change[i] = kept * change[i] - (1 - kept) * climb->step * slopes[i];
        found = least_curvature * expected;
    }
    GLOBAL double *image = climb->scratch->image;
    EACH (i, n)
        image[i] = dot_product(climb->inverse + (ptrdiff_t)i * n, change, n) / found;
    double stretch = (1 + dot_product(image, change, n)) / found;
    EACH (i, n)
        update_row(climb->inverse + (ptrdiff_t)i * n, i, n, move, image, stretch);
    ALONE ()
        climb->updates++;
}

#endif
