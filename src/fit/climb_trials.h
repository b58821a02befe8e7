// A climb's memory, its limits, and the point that it tries next. A GPU's crews run this too.
#ifndef STARSIFT_FIT_CLIMB_TRIALS_H
#define STARSIFT_FIT_CLIMB_TRIALS_H

#include "fit/admission.h"
#include "fit/climb.h"

enum { JUMP_HOPS = 4, LAST_NARROWING = 4, SCALE_NUMBERS = 3 };

// Too large for a GPU's stack.
struct climb_scratch {
    union parameters spare;
    double slopes[MAX_PARAMETERS], move[MAX_PARAMETERS], change[MAX_PARAMETERS],
        image[MAX_PARAMETERS];
    int is_held[MAX_PARAMETERS];
};

DEVICE size_t block_length(GLOBAL const struct space *space)
{
    size_t n = (size_t)space->dimension;
    return n * (2 + SCALE_NUMBERS + n);
}

DEVICE void attach_block(GLOBAL struct climb *climb, GLOBAL const struct space *space,
                         GLOBAL double *block)
{
    size_t n = (size_t)space->dimension;
    climb->gradient = block;
    climb->direction = block + n;
    climb->scales = block + 2 * n;
    climb->inverse = block + (2 + SCALE_NUMBERS) * n;
}

DEVICE void clear_flaws(GLOBAL struct climb *climb)
{
    climb->flaw = (struct flaw){.kind = FLAW_NONE};
    for (int k = 0; k < MAX_COMPONENTS; k++)
        climb->holds[k] = false;
}

DEVICE struct scale scale_of(GLOBAL const struct climb *climb, ptrdiff_t i)
{
    GLOBAL const double *numbers = climb->scales + SCALE_NUMBERS * i;
    return (struct scale){numbers[0], numbers[1], numbers[2]};
}

DEVICE struct interval bounds_of(GLOBAL const struct space *space, int index)
{
    return space->wraps[index] ? (struct interval){-(double)INFINITY, (double)INFINITY}
                               : space->bounds[index];
}

DEVICE struct interval limits_of(const struct climb_rules *rules, int i,
                                 GLOBAL const union parameters *parameters)
{
    struct coordinate coordinate = rules->space->coordinates[i];
    struct interval bounds = bounds_of(rules->space, coordinate.index);
    if (coordinate.distance && rules->resolution > 0)
        bounds.low = interval_clamp(bounds, rules->resolution *
                                                fabs(parameters->values[coordinate.distance]));
    return bounds;
}

// Whether the slope presses it against a limit.
DEVICE bool is_held(GLOBAL const struct climb *climb, const struct climb_rules *rules, int i)
{
    struct coordinate coordinate = rules->space->coordinates[i];
    struct interval limits = limits_of(rules, i, &climb->parameters);
    double value = climb->parameters.values[coordinate.index];
    return (coordinate.jumps && climb->narrowings == LAST_NARROWING) ||
           climb->holds[component_of_index(coordinate.index)] ||
           (climb->gradient[i] > 0 ? value <= limits.low : value >= limits.high);
}

DEVICE bool is_unresolved(GLOBAL const struct climb *climb, const struct climb_rules *rules, int i)
{
    struct coordinate coordinate = rules->space->coordinates[i];
    return coordinate.distance && climb->gradient[i] > 0 && is_held(climb, rules, i) &&
           climb->parameters.values[coordinate.index] > rules->space->bounds[coordinate.index].low;
}

DEVICE int hop_count(GLOBAL const struct space *space)
{
    return space->model.stream_count + space->dimension * JUMP_HOPS;
}

// Optima with no uphill path to them: a stripe is so thin that a stream looks much like its mirror
// image in the stripe's plane, and a jump that has left the stars has no slope. False if this hop
// does not apply.
DEVICE bool make_hop(GLOBAL const struct space *space, int hop, GLOBAL union parameters *parameters)
{
    GLOBAL const struct model *model = &space->model;
    if (hop < model->stream_count)
        return seed_mirrored(space, hop, parameters);
    hop -= model->stream_count;
    struct coordinate coordinate = space->coordinates[hop / JUMP_HOPS];
    if (!coordinate.jumps)
        return false;
    struct interval likely = space->traits[coordinate.index].likely;
    parameters->values[coordinate.index] =
        likely.low + (likely.high - likely.low) * (hop % JUMP_HOPS) / (JUMP_HOPS - 1);
    return true;
}

// As climb_trial, of the model's own parameters alone.
DEVICE void make_trial(GLOBAL const struct climb *climb, const struct climb_rules *rules,
                       GLOBAL union parameters *trial)
{
    GLOBAL const struct space *space = rules->space;
    bool is_stepping = climb->phase == CLIMB_STEPPING;
    parameters_copy(&space->model, trial, &climb->parameters);
    ALONE ()
        if (climb->phase == CLIMB_HOPPING)
            (void)make_hop(space, climb->hop, trial);
    EACH (i, space->dimension) {
        int index = space->coordinates[i].index;
        double value = trial->values[index];
        struct scale scale = scale_of(climb, i);
        if (is_stepping && climb->direction[i] != 0)
            value = scale_value(&scale, scale_coordinate(&scale, value) +
                                            climb->step * climb->direction[i]);
        trial->values[index] = interval_clamp(bounds_of(space, index), value);
    }
    // A stream's width is limited by its new distance.
    EACH (i, space->dimension) {
        if (!space->coordinates[i].distance)
            continue;
        GLOBAL double *width = &trial->values[space->coordinates[i].index];
        struct interval limits = limits_of(rules, i, trial);
        bool follows = is_stepping && climb->direction[i] == 0 && is_unresolved(climb, rules, i);
        *width = follows ? limits.low : interval_clamp(limits, *width);
    }
}

#endif
