// What a climb makes of each answer: it goes on, shortens its step, hops or ends. A GPU's crews run
// this too.
#ifndef STARSIFT_FIT_CLIMB_STEPS_H
#define STARSIFT_FIT_CLIMB_STEPS_H

#include "fit/climb_curvature.h"

enum { MAX_SHORTENINGS = 6, FREE_STEPS = 3 };
enum { QUIET_STEPS = 5 }; // without a gain that counts, after which a climb ends

static CONSTANT double target_share = 0.06;     // of the way to the target, that counts as a gain
static CONSTANT double sufficient_share = 1e-4; // of the gain that the slope promises (Armijo)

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
