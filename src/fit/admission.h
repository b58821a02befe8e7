// Keeps parameters within a space. A GPU compiles this too.
#ifndef STARSIFT_FIT_ADMISSION_H
#define STARSIFT_FIT_ADMISSION_H

#include "fit/space.h"

static CONSTANT double full_turn = 360; // degrees

// The equivalent of `value` that is nearest to the interval.
DEVICE double nearest_turn(double value, double period, struct interval interval)
{
    if (value >= interval.low && value <= interval.high)
        return value;
    return value - period * round((value - interval_middle(interval)) / period);
}

DEVICE double overshoot(double value, struct interval bounds)
{
    return fmax(0.0, fmax(bounds.low - value, value - bounds.high));
}

// The same line has the angles (theta + k pi, phi) and (-theta + k pi, phi + pi).
DEVICE void fold_axis(GLOBAL const struct space *space, int stream, GLOBAL double *values)
{
    int theta = STREAM_INDEX(stream, theta), phi = STREAM_INDEX(stream, phi);
    struct interval theta_bounds = space->bounds[theta], phi_bounds = space->bounds[phi];
    if (space->is_free[theta])
        values[theta] = nearest_turn(values[theta], PI, theta_bounds);
    if (space->is_free[phi])
        values[phi] = nearest_turn(values[phi], 2 * PI, phi_bounds);
    double other_theta = nearest_turn(-values[theta], PI, theta_bounds);
    double other_phi = nearest_turn(values[phi] + PI, 2 * PI, phi_bounds);
    if (space->is_free[theta] && space->is_free[phi] &&
        overshoot(other_theta, theta_bounds) + overshoot(other_phi, phi_bounds) <
            overshoot(values[theta], theta_bounds) + overshoot(values[phi], phi_bounds)) {
        values[theta] = other_theta;
        values[phi] = other_phi;
    }
}

// Brings the free parameters within bounds: as the same Galaxy if there is a way, else by clipping.
// Returns the index of one that was clipped, or -1.
RARELY_CALLED int space_admit(GLOBAL const struct space *space, GLOBAL union parameters *parameters)
{
    for (int stream = 0; stream < space->model.stream_count; stream++)
        fold_axis(space, stream, parameters->values);
    int clipped = -1;
    for (int index = 0; index < model_parameter_count(&space->model); index++) {
        if (!space->is_free[index])
            continue;
        struct interval bounds = space->bounds[index];
        GLOBAL double *value = &parameters->values[index];
        enum parameter_role role = space->traits[index].role;
        if (role == PARAMETER_LONGITUDE)
            *value = nearest_turn(*value, full_turn, bounds);
        if (role == PARAMETER_WIDTH && overshoot(-*value, bounds) < overshoot(*value, bounds))
            *value = -*value;
        if (!space->wraps[index] && overshoot(*value, bounds) > 0) {
            *value = interval_clamp(bounds, *value);
            clipped = index;
        }
    }
    return clipped;
}

// Reflects a stream's axis in the stripe's plane. False if its bounds do not allow that.
DEVICE bool seed_mirrored(GLOBAL const struct space *space, int stream,
                          GLOBAL union parameters *parameters)
{
    if (!space_can_move(space, STREAM_INDEX(stream, theta)) ||
        !space_can_move(space, STREAM_INDEX(stream, phi)))
        return false;
    GLOBAL struct stream_parameters *own = &parameters->streams[stream];
    struct vector pole = space->frame.pole;
    struct vector axis = polar_direction(own->theta, own->phi);
    axis = vector_step(axis, -2 * vector_dot(axis, pole), pole);
    stream_point_along(own, axis);
    return space_admit(space, parameters) < 0;
}

#endif
