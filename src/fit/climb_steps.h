// The steps of a climb, for the host and for a GPU's crew alike.
#ifndef STARSIFT_FIT_CLIMB_STEPS_H
#define STARSIFT_FIT_CLIMB_STEPS_H

#include "base/matrix.h"
#include "fit/admission.h"
#include "fit/climb.h"
#include "model/assembly.h"

enum { MAX_SHORTENINGS = 6, FREE_STEPS = 3, JUMP_HOPS = 4, LAST_NARROWING = 4, SCALE_NUMBERS = 3 };
enum { QUIET_STEPS = 5 }; // without a gain that counts, after which a climb ends

static CONSTANT double target_share = 0.06; // of the way to the target, that counts as a gain
static CONSTANT double longest_step = 0.8;  // along any scaled coordinate
static CONSTANT double sufficient_share =
    1e-4;                                     // of the gain that the slope promises; Armijo's rule
static CONSTANT double least_curvature = 0.2; // of that expected along a step; Powell's damping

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

DEVICE void finish(GLOBAL struct climb *climb, GLOBAL const struct space *space)
{
    (void)space_admit(space, &climb->parameters);
    climb->phase = CLIMB_FINISHED;
}

RARELY_CALLED void try_hops_from(GLOBAL struct climb *climb, GLOBAL const struct space *space,
                                 int hop)
{
    GLOBAL union parameters *spare = &climb->scratch->spare;
    climb->phase = CLIMB_HOPPING;
    for (; hop < hop_count(space); hop++) {
        // Only a mirror image looks at the parameters.
        for (int i = 0; hop < space->model.stream_count && i < model_parameter_count(&space->model);
             i++)
            spare->values[i] = climb->parameters.values[i];
        if (make_hop(space, hop, spare))
            break;
    }
    climb->hop = hop;
    if (hop == hop_count(space))
        finish(climb, space);
}

DEVICE void end_stepping(GLOBAL struct climb *climb, const struct climb_rules *rules)
{
    bool has_jumps = false;
    for (int i = 0; i < rules->space->dimension; i++)
        has_jumps |= rules->space->coordinates[i].jumps;
    if (has_jumps && climb->narrowings < LAST_NARROWING) {
        climb->narrowings++;
    } else if (climb->flaw.kind > FLAW_NOT_FINITE && !climb->holds[climb->flaw.component]) {
        climb->holds[climb->flaw.component] = true; // so that the others can settle
    } else {
        try_hops_from(climb, rules->space, rules->never_hops ? hop_count(rules->space) : 0);
        return;
    }
    climb->updates = 0;
    climb->phase = CLIMB_STARTING;
}

// As climb_pressure.
DEVICE double pressure_of(GLOBAL const struct climb *climb, const struct climb_rules *rules)
{
    double pressure = 0;
    for (int i = 0; i < rules->space->dimension; i++)
        if (is_unresolved(climb, rules, i)) {
            double width = climb->parameters.values[rules->space->coordinates[i].index];
            struct scale scale = scale_of(climb, i);
            pressure += climb->gradient[i] * width / scale_slope(&scale, width) / M_LN10;
        }
    return pressure;
}

// A stream that is too thin for the lattice lies nearer to the target than it seems.
DEVICE double least_gain(GLOBAL const struct climb *climb, const struct climb_rules *rules)
{
    double promise = climb->fitness + pressure_share * pressure_of(climb, rules);
    return fmax(rules->least_gain, target_share * (rules->target - promise));
}

DEVICE void go_on(GLOBAL struct climb *climb, const struct climb_rules *rules)
{
    double expected = aim(climb, rules);
    bool has_settled = rules->is_brief
                           ? expected < rules->least_gain
                           : climb->quiet >= 2 && expected < least_gain(climb, rules) / 100;
    ALONE ()
        if (!(expected > 0) || has_settled || climb->quiet >= QUIET_STEPS)
            end_stepping(climb, rules);
}

// The step that just takes a coordinate to a bound at which this trial was clipped; or else the
// trial's own. A climb that only shortened its steps would creep up to that bound for ever.
DEVICE double step_to_bound(GLOBAL const struct climb *climb, GLOBAL const struct space *space,
                            GLOBAL const union parameters *trial)
{
    const double surely = 1.001; // past any rounding
    double step = climb->step;
    for (int i = 0; i < space->dimension; i++) {
        int index = space->coordinates[i].index;
        struct interval bounds = bounds_of(space, index);
        double value = trial->values[index], move = climb->scratch->move[i];
        if (move != 0 && (value == bounds.low || value == bounds.high))
            step = fmin(step, surely * fabs(move / climb->direction[i]));
    }
    return step;
}

// This and the next two return whether the climb needs a new direction.
DEVICE bool arrive(GLOBAL struct climb *climb, const struct climb_rules *rules,
                   GLOBAL const union parameters *trial, double fitness,
                   GLOBAL const union parameters *gradient)
{
    bool has_hopped = climb->phase == CLIMB_HOPPING;
    parameters_copy(&rules->space->model, &climb->parameters, trial);
    ALONE () {
        climb->fitness = climb->mark = fitness;
        climb->quiet = 0;
        if (has_hopped) {
            clear_flaws(climb);
            climb->updates = climb->narrowings = 0;
            climb->phase = CLIMB_STARTING;
        }
    }
    if (has_hopped)
        return false;
    if (climb->updates == 0)
        forget_curvature(climb, rules->space);
    set_gradient(climb, rules, gradient);
    return true;
}

DEVICE bool shorten(GLOBAL struct climb *climb, const struct climb_rules *rules,
                    GLOBAL const union parameters *trial, double promised, double gain)
{
    bool is_level = fabs(promised) <= rules->least_gain / 100;
    bool is_stuck = is_level || climb->shortenings + 1 >= MAX_SHORTENINGS;
    bool starts_afresh = is_stuck && !is_level && climb->updates > 0;
    ALONE () {
        double share = fmin(0.5, fmax(0.1, promised / (2 * (promised - gain))));
        climb->step = fmin(share * climb->step, step_to_bound(climb, rules->space, trial));
        climb->shortenings++;
        climb->quiet += starts_afresh;
        if (is_stuck && !starts_afresh)
            end_stepping(climb, rules);
    }
    if (starts_afresh)
        forget_curvature(climb, rules->space);
    return starts_afresh;
}

DEVICE bool take_step(GLOBAL struct climb *climb, const struct climb_rules *rules,
                      GLOBAL const union parameters *trial, double fitness,
                      GLOBAL const union parameters *gradient)
{
    GLOBAL const struct space *space = rules->space;
    int n = space->dimension;
    GLOBAL double *move = climb->scratch->move, *change = climb->scratch->change,
                  *slopes = climb->scratch->slopes;
    EACH (i, n) {
        int index = space->coordinates[i].index;
        struct scale scale = scale_of(climb, i);
        bool moves = climb->direction[i] != 0;
        move[i] = moves ? scale_coordinate(&scale, trial->values[index]) -
                              scale_coordinate(&scale, climb->parameters.values[index])
                        : 0;
        slopes[i] = moves ? climb->gradient[i] : 0;
    }
    double promised = -dot_product(slopes, move, n) / M_LN10, gain = fitness - climb->fitness;
    if (!(gain > 0 && gain >= sufficient_share * promised))
        return shorten(climb, rules, trial, promised, fitness == FAILED_FITNESS ? -promised : gain);
    parameters_copy(&rules->space->model, &climb->parameters, trial);
    set_gradient(climb, rules, gradient);
    ALONE () {
        climb->fitness = fitness;
        climb->quiet++;
        if (fitness > climb->mark + least_gain(climb, rules)) {
            climb->mark = fitness;
            climb->quiet = 0;
        }
    }
    EACH (i, n)
        change[i] = climb->direction[i] != 0 ? climb->gradient[i] - slopes[i] : 0;
    learn_curvature(climb, n, move, change, slopes);
    return true;
}

// Widens a stream that the grid cannot normalise. False if there is no such stream, or no room.
DEVICE bool widen(GLOBAL const struct space *space, struct flaw flaw,
                  GLOBAL union parameters *parameters)
{
    if (flaw.kind != FLAW_COARSE_GRID || flaw.component == 0)
        return false;
    int index = STREAM_INDEX(flaw.component - 1, sigma);
    double before = parameters->values[index];
    if (space_can_move(space, index))
        parameters->values[index] = interval_clamp(space->bounds[index], 1.5 * before);
    return parameters->values[index] != before;
}

DEVICE void note_flaw(GLOBAL struct climb *climb, struct flaw flaw)
{
    if (flaw_is_of_model(flaw) && climb->phase != CLIMB_HOPPING) {
        climb->flaw = flaw;
        climb->unbarred = 0;
    } else if (climb->phase == CLIMB_STEPPING && climb->shortenings == 0 && climb->step == 1 &&
               ++climb->unbarred >= FREE_STEPS && !climb->holds[climb->flaw.component]) {
        climb->flaw = (struct flaw){.kind = FLAW_NONE};
    }
}

// As climb_advance. The climb has its scratch.
DEVICE void advance(GLOBAL struct climb *climb, const struct climb_rules *rules,
                    GLOBAL const union parameters *trial, double found, struct flaw flaw,
                    GLOBAL const union parameters *gradient)
{
    GLOBAL const struct space *space = rules->space;
    double fitness = flaw_is_of_model(flaw) ? FAILED_FITNESS : found;
    bool is_stepping = climb->phase == CLIMB_STEPPING, is_hopping = climb->phase == CLIMB_HOPPING;
    bool is_welcome = is_stepping || (is_hopping ? fitness > climb->fitness + rules->least_gain
                                                 : fitness != FAILED_FITNESS);
    ALONE () {
        climb->evaluations++;
        note_flaw(climb, flaw);
        if (!is_welcome && is_hopping)
            try_hops_from(climb, space, climb->hop + 1);
        else if (!is_welcome && !widen(space, flaw, &climb->parameters))
            finish(climb, space);
    }
    if (is_welcome && (is_stepping ? take_step(climb, rules, trial, fitness, gradient)
                                   : arrive(climb, rules, trial, fitness, gradient)))
        go_on(climb, rules);
    ALONE ()
        if (climb->evaluations > rules->patience * (space->dimension + 1))
            finish(climb, space);
}

#endif
