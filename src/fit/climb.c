#include "fit/climb.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "fit/seeding.h"

enum { MAX_SHORTENINGS = 6, FREE_STEPS = 3, JUMP_HOPS = 4, SCALE_NUMBERS = 3 };
enum { QUIET_STEPS = 5 }; // without a gain that counts, after which a climb ends

static const double target_share = 0.06;     // of the way to the target, that counts as a gain
static const double longest_step = 0.8;      // along any scaled coordinate
static const double sufficient_share = 1e-4; // of the gain that the slope promises; Armijo's rule
static const double least_curvature = 0.2;   // of that expected along a step; Powell's damping

// Jumps stall a climb, which then goes on with the next span. At last the other coordinates settle
// alone. This is Kelley's implicit filtering.
static const double jump_spans[] = {0.05, 0.012, 0.003, 0.0007, 0};
enum { LAST_NARROWING = COUNT_OF(jump_spans) - 1 };

double climb_jump_span(const struct climb *climb)
{
    return jump_spans[climb->narrowings];
}

static size_t block_length(const struct space *space)
{
    size_t n = (size_t)space->dimension;
    return n * (2 + SCALE_NUMBERS + n);
}

bool climb_init(struct climb *climb, const struct space *space, struct starsift_error *error)
{
    size_t n = (size_t)space->dimension;
    double *block = allocate(block_length(space), sizeof *block, error);
    if (block)
        *climb = (struct climb){.parameters = space->bundle->start,
                                .gradient = block,
                                .direction = block + n,
                                .scales = block + 2 * n,
                                .inverse = block + (2 + SCALE_NUMBERS) * n};
    return block != NULL;
}

void climb_free(struct climb *climb)
{
    free(climb->gradient);
}

void climb_continue(struct climb *climb)
{
    climb->fitness = FAILED_FITNESS;
    climb->flaw = (struct flaw){.kind = FLAW_NONE};
    climb->phase = CLIMB_STARTING;
    climb->evaluations = 0;
    climb->narrowings /= 2;
    memset(climb->holds, 0, sizeof climb->holds);
}

void climb_start(struct climb *climb, const union parameters *start)
{
    climb_continue(climb);
    climb->parameters = *start;
    climb->updates = climb->narrowings = 0;
}

static struct scale scale_of(const struct climb *climb, ptrdiff_t i)
{
    const double *numbers = climb->scales + SCALE_NUMBERS * i;
    return (struct scale){numbers[0], numbers[1], numbers[2]};
}

static struct interval limits_of(const struct climb_rules *rules, int i,
                                 const union parameters *parameters)
{
    struct coordinate coordinate = rules->space->coordinates[i];
    struct interval bounds = rules->space->bounds[coordinate.index];
    if (rules->space->wraps[coordinate.index])
        return (struct interval){-INFINITY, INFINITY};
    if (coordinate.distance && rules->resolution > 0)
        bounds.low = interval_clamp(bounds, rules->resolution *
                                                fabs(parameters->values[coordinate.distance]));
    return bounds;
}

// Whether the slope presses it against a limit.
static bool is_held(const struct climb *climb, const struct climb_rules *rules, int i)
{
    struct coordinate coordinate = rules->space->coordinates[i];
    struct interval limits = limits_of(rules, i, &climb->parameters);
    double value = climb->parameters.values[coordinate.index];
    return (coordinate.jumps && climb->narrowings == LAST_NARROWING) ||
           climb->holds[component_of_index(coordinate.index)] ||
           (climb->gradient[i] > 0 ? value <= limits.low : value >= limits.high);
}

static bool is_unresolved(const struct climb *climb, const struct climb_rules *rules, int i)
{
    struct coordinate coordinate = rules->space->coordinates[i];
    return coordinate.distance && climb->gradient[i] > 0 && is_held(climb, rules, i) &&
           climb->parameters.values[coordinate.index] > rules->space->bounds[coordinate.index].low;
}

static int hop_count(const struct space *space)
{
    return space->problem->model.stream_count + space->dimension * JUMP_HOPS;
}

// Optima with no uphill path to them: a stripe is so thin that a stream looks much like its mirror
// image in the stripe's plane, and a jump that has left the stars has no slope. False if this hop
// does not apply.
static bool make_hop(const struct space *space, int hop, union parameters *parameters)
{
    const struct model *model = &space->problem->model;
    if (hop < model->stream_count)
        return seed_mirrored(space, hop, parameters);
    hop -= model->stream_count;
    struct coordinate coordinate = space->coordinates[hop / JUMP_HOPS];
    if (!coordinate.jumps)
        return false;
    struct interval likely = parameter_of(model, coordinate.index).likely;
    parameters->values[coordinate.index] =
        likely.low + (likely.high - likely.low) * (hop % JUMP_HOPS) / (JUMP_HOPS - 1);
    return true;
}

union parameters climb_trial(const struct climb *climb, const struct climb_rules *rules)
{
    const struct space *space = rules->space;
    union parameters trial = climb->parameters;
    if (climb->phase == CLIMB_HOPPING)
        (void)make_hop(space, climb->hop, &trial);
    // A stream's distance comes before its width.
    for (int i = 0; i < space->dimension; i++) {
        double *value = &trial.values[space->coordinates[i].index];
        struct scale scale = scale_of(climb, i);
        struct interval limits = limits_of(rules, i, &trial);
        if (climb->phase == CLIMB_STEPPING && climb->direction[i] != 0)
            *value = scale_value(&scale, scale_coordinate(&scale, *value) +
                                             climb->step * climb->direction[i]);
        else if (climb->phase == CLIMB_STEPPING && is_unresolved(climb, rules, i))
            *value = limits.low;
        *value = interval_clamp(limits, *value);
    }
    return trial;
}

// A width that is held up by the resolution follows its stream's distance, which so feels its
// slope.
static void set_gradient(struct climb *climb, const struct climb_rules *rules,
                         const union parameters *gradient)
{
    const struct space *space = rules->space;
    union parameters slopes = *gradient;
    for (int i = space->dimension - 1; i >= 0; i--) {
        struct coordinate coordinate = space->coordinates[i];
        struct scale scale = scale_of(climb, i);
        double slope = slopes.values[coordinate.index];
        climb->gradient[i] =
            -M_LN10 * slope * scale_slope(&scale, climb->parameters.values[coordinate.index]);
        if (is_unresolved(climb, rules, i))
            slopes.values[coordinate.distance] += rules->resolution * slope;
    }
}

// The scales are chosen so that the Hessian is about the identity.
static void forget_curvature(struct climb *climb, const struct space *space)
{
    ptrdiff_t n = space->dimension;
    memset(climb->inverse, 0, (size_t)(n * n) * sizeof *climb->inverse);
    for (ptrdiff_t i = 0; i < n; i++) {
        int index = space->coordinates[i].index;
        struct scale old = scale_of(climb, i);
        struct scale scale = parameter_scale(&space->problem->model, &climb->parameters, index);
        double value = climb->parameters.values[index];
        if (climb->phase != CLIMB_STARTING)
            climb->gradient[i] *= scale_slope(&scale, value) / scale_slope(&old, value);
        memcpy(climb->scales + SCALE_NUMBERS * i, (double[]){scale.origin, scale.knee, scale.unit},
               SCALE_NUMBERS * sizeof(double));
        climb->inverse[i * n + i] = 1;
    }
    climb->updates = 0;
}

// Leaves the inverse of the others' Hessian, as if this coordinate were no variable.
static void eliminate(double *inverse, ptrdiff_t n, ptrdiff_t held)
{
    double *own = inverse + held * n;
    for (ptrdiff_t i = 0; i < n; i++) {
        double share = inverse[i * n + held] / own[held];
        for (ptrdiff_t j = 0; i != held && share != 0 && j < n; j++)
            inverse[i * n + j] -= share * own[j];
    }
    for (ptrdiff_t i = 0; i < n; i++)
        if (i != held)
            own[i] = inverse[i * n + held] = 0;
}

// Returns the gain in fitness that the quadratic model expects of the whole step.
static double aim(struct climb *climb, const struct climb_rules *rules)
{
    int n = rules->space->dimension;
    double slopes[MAX_PARAMETERS], longest = 0;
    for (int i = 0; i < n; i++) {
        bool held = is_held(climb, rules, i);
        if (held)
            eliminate(climb->inverse, n, i);
        slopes[i] = held ? 0 : climb->gradient[i];
    }
    for (int i = 0; i < n; i++) {
        climb->direction[i] = -dot_product(climb->inverse + (ptrdiff_t)i * n, slopes, n);
        longest = fmax(longest, fabs(climb->direction[i]));
    }
    climb->step = longest > longest_step ? longest_step / longest : 1;
    climb->shortenings = 0;
    climb->phase = CLIMB_STEPPING;
    return -dot_product(climb->direction, slopes, n) / (2 * M_LN10);
}

// `change` is that of the gradient over the move.
static void learn_curvature(struct climb *climb, int n, const double *move, double *change,
                            const double *slopes)
{
    double expected = -climb->step * dot_product(slopes, move, n),
           found = dot_product(move, change, n);
    if (!(expected > 0))
        return;
    if (found < least_curvature * expected) {
        double kept = (1 - least_curvature) * expected / (expected - found);
        for (int i = 0; i < n; i++)
            change[i] = kept * change[i] - (1 - kept) * climb->step * slopes[i];
        found = least_curvature * expected;
    }
    double image[MAX_PARAMETERS];
    for (int i = 0; i < n; i++)
        image[i] = dot_product(climb->inverse + (ptrdiff_t)i * n, change, n) / found;
    double stretch = (1 + dot_product(image, change, n)) / found;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            climb->inverse[i * n + j] +=
                stretch * (move[i] * move[j]) - (move[i] * image[j] + image[i] * move[j]);
    climb->updates++;
}

static void finish(struct climb *climb, const struct space *space)
{
    (void)space_admit(space, &climb->parameters);
    climb->phase = CLIMB_FINISHED;
}

static void try_hops_from(struct climb *climb, const struct space *space, int hop)
{
    climb->phase = CLIMB_HOPPING;
    for (climb->hop = hop; climb->hop < hop_count(space); climb->hop++) {
        union parameters elsewhere = climb->parameters;
        if (make_hop(space, climb->hop, &elsewhere))
            return;
    }
    finish(climb, space);
}

static void end_stepping(struct climb *climb, const struct climb_rules *rules)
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

static double least_gain(const struct climb *climb, const struct climb_rules *rules)
{
    return fmax(rules->least_gain, target_share * (rules->target - climb->fitness));
}

static void go_on(struct climb *climb, const struct climb_rules *rules)
{
    double expected = aim(climb, rules);
    bool has_settled = rules->is_brief
                           ? expected < rules->least_gain
                           : climb->quiet >= 2 && expected < least_gain(climb, rules) / 100;
    if (!(expected > 0) || has_settled || climb->quiet >= QUIET_STEPS)
        end_stepping(climb, rules);
}

static void arrive(struct climb *climb, const struct climb_rules *rules,
                   const union parameters *trial, double fitness, const union parameters *gradient)
{
    climb->parameters = *trial;
    climb->fitness = climb->mark = fitness;
    climb->quiet = 0;
    if (climb->phase == CLIMB_HOPPING) {
        memset(climb->holds, 0, sizeof climb->holds);
        climb->flaw = (struct flaw){.kind = FLAW_NONE};
        climb->updates = climb->narrowings = 0;
        climb->phase = CLIMB_STARTING;
        return;
    }
    if (climb->updates == 0)
        forget_curvature(climb, rules->space);
    set_gradient(climb, rules, gradient);
    go_on(climb, rules);
}

static void shorten(struct climb *climb, const struct climb_rules *rules, double promised,
                    double gain)
{
    climb->step *= fmin(0.5, fmax(0.1, promised / (2 * (promised - gain))));
    if (++climb->shortenings < MAX_SHORTENINGS && fabs(promised) > rules->least_gain / 100)
        return;
    if (climb->updates == 0 || fabs(promised) <= rules->least_gain / 100) {
        end_stepping(climb, rules);
        return;
    }
    forget_curvature(climb, rules->space);
    climb->quiet++;
    go_on(climb, rules);
}

static void take_step(struct climb *climb, const struct climb_rules *rules,
                      const union parameters *trial, double fitness,
                      const union parameters *gradient)
{
    const struct space *space = rules->space;
    int n = space->dimension;
    double move[MAX_PARAMETERS], change[MAX_PARAMETERS], slopes[MAX_PARAMETERS];
    for (int i = 0; i < n; i++) {
        int index = space->coordinates[i].index;
        struct scale scale = scale_of(climb, i);
        bool moves = climb->direction[i] != 0;
        move[i] = moves ? scale_coordinate(&scale, trial->values[index]) -
                              scale_coordinate(&scale, climb->parameters.values[index])
                        : 0;
        slopes[i] = moves ? climb->gradient[i] : 0;
    }
    double promised = -dot_product(slopes, move, n) / M_LN10, gain = fitness - climb->fitness;
    if (!(gain > 0 && gain >= sufficient_share * promised)) {
        shorten(climb, rules, promised, fitness == FAILED_FITNESS ? -promised : gain);
        return;
    }
    climb->parameters = *trial;
    climb->fitness = fitness;
    set_gradient(climb, rules, gradient);
    for (int i = 0; i < n; i++)
        change[i] = climb->direction[i] != 0 ? climb->gradient[i] - slopes[i] : 0;
    learn_curvature(climb, n, move, change, slopes);
    climb->quiet++;
    if (fitness > climb->mark + least_gain(climb, rules)) {
        climb->mark = fitness;
        climb->quiet = 0;
    }
    go_on(climb, rules);
}

// Widens a stream that the grid cannot normalise. False if there is no such stream, or no room.
static bool widen(const struct space *space, struct flaw flaw, union parameters *parameters)
{
    if (flaw.kind != FLAW_COARSE_GRID || flaw.component == 0)
        return false;
    int index = STREAM_INDEX(flaw.component - 1, sigma);
    double before = parameters->values[index];
    if (space_can_move(space, index))
        parameters->values[index] = interval_clamp(space->bounds[index], 1.5 * before);
    return parameters->values[index] != before;
}

void climb_advance(struct climb *climb, const struct climb_rules *rules,
                   const union parameters *trial, const struct set_result *result,
                   const union parameters *gradient)
{
    const struct space *space = rules->space;
    double fitness = flaw_is_of_model(result->flaw) ? FAILED_FITNESS : result->fitness;
    climb->evaluations++;
    if (flaw_is_of_model(result->flaw) && climb->phase != CLIMB_HOPPING) {
        climb->flaw = result->flaw;
        climb->unbarred = 0;
    } else if (climb->phase == CLIMB_STEPPING && climb->shortenings == 0 && climb->step == 1 &&
               ++climb->unbarred >= FREE_STEPS && !climb->holds[climb->flaw.component]) {
        climb->flaw = (struct flaw){.kind = FLAW_NONE};
    }

    if (climb->phase == CLIMB_STEPPING)
        take_step(climb, rules, trial, fitness, gradient);
    else if (climb->phase == CLIMB_HOPPING ? fitness > climb->fitness + rules->least_gain
                                           : fitness != FAILED_FITNESS)
        arrive(climb, rules, trial, fitness, gradient);
    else if (climb->phase == CLIMB_HOPPING)
        try_hops_from(climb, space, climb->hop + 1);
    else if (!widen(space, result->flaw, &climb->parameters))
        finish(climb, space);
    if (climb->evaluations > rules->patience * (space->dimension + 1))
        finish(climb, space);
}

double climb_pressure(const struct climb *climb, const struct climb_rules *rules)
{
    double pressure = 0;
    for (int i = 0; climb->fitness != FAILED_FITNESS && i < rules->space->dimension; i++) {
        double value = climb->parameters.values[rules->space->coordinates[i].index];
        struct scale scale = scale_of(climb, i);
        if (is_unresolved(climb, rules, i))
            pressure += climb->gradient[i] * value / scale_slope(&scale, value) / M_LN10;
    }
    return pressure;
}

bool flaw_transfer(struct flaw *flaw, const struct space *space, struct archive *archive)
{
    int kind = (int)flaw->kind;
    bool fits =
        archive_transfer_count(archive, &kind, FLAW_COARSE_GRID) &&
        archive_transfer_count(archive, &flaw->component, space->problem->model.stream_count);
    flaw->kind = (enum flaw_kind)kind;
    return fits;
}

bool climb_transfer(struct climb *climb, const struct space *space, struct archive *archive)
{
    int phase = (int)climb->phase;
    bool fits = archive_transfer_count(archive, &phase, CLIMB_FINISHED) &&
                flaw_transfer(&climb->flaw, space, archive) &&
                archive_transfer_count(archive, &climb->narrowings, LAST_NARROWING) &&
                archive_transfer_count(archive, &climb->hop, hop_count(space)) &&
                (phase != CLIMB_HOPPING || climb->hop < hop_count(space));
    int *counts[] = {&climb->evaluations, &climb->updates, &climb->shortenings, &climb->quiet,
                     &climb->unbarred};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        fits = fits && archive_transfer_count(archive, counts[i], 1 << 30);
    for (int k = 0; k <= space->problem->model.stream_count; k++)
        fits = fits && archive_transfer_count(archive, &climb->holds[k], 1);
    climb->phase = (enum climb_phase)phase;
    return fits && archive_transfer_finite(archive, &climb->fitness, 1) &&
           archive_transfer_finite(archive, &climb->step, 1) &&
           archive_transfer_finite(archive, &climb->mark, 1) &&
           space_transfer(space, archive, &climb->parameters) &&
           archive_transfer_finite(archive, climb->gradient, (int)block_length(space));
}
