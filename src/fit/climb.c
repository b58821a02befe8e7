#include "fit/climb.h"

#include <math.h>

#include "model/coordinates.h"

enum {
    STALL_EVALUATIONS = 12,
    FIRST_LEG = 25, // evaluations; it moves far, so its scales soon go stale
};

static const double worth_another_leg = 10; // times the least gain

// Well within what the fitness can tell apart, and well above the rounding of a scale.
static const double bound_snap = 1e-9;

enum stride {
    STRIDE_SMOOTH, // quasi-Newton, along every parameter that has a gradient
    STRIDE_JUMPS,  // derivative-free, along the others
};

// One call of the optimiser, with scales that suit its starting point.
struct leg {
    struct climb *climb;
    const struct climb_rules *rules;
    struct worker *worker;
    struct starsift_error *error;
    bool failed, cut_short;

    int count;
    int index[MAX_PARAMETERS];
    struct scale scales[MAX_PARAMETERS];
    double point[MAX_PARAMETERS], lower[MAX_PARAMETERS], upper[MAX_PARAMETERS];

    int last_evaluation;
    double mark; // the fitness at the last gain that counted
    int marked_at;
};

static union parameters parameters_at(const struct leg *leg, const double *point)
{
    union parameters parameters = leg->climb->parameters;
    for (int i = 0; i < leg->count; i++) {
        struct interval bounds = leg->rules->space->bounds[leg->index[i]];
        double *value = &parameters.values[leg->index[i]];
        if (point[i] <= leg->lower[i] + bound_snap)
            *value = bounds.low;
        else if (point[i] >= leg->upper[i] - bound_snap)
            *value = bounds.high;
        else
            *value = scale_value(&leg->scales[i], point[i]);
    }
    return parameters;
}

static bool measure(struct leg *leg, const union parameters *parameters, double *fitness,
                    union parameters *gradient)
{
    struct climb *climb = leg->climb;
    leg->cut_short = !worker_may_proceed(leg->worker);
    struct set_result result;
    leg->failed =
        !leg->cut_short && !worker_try(leg->worker, parameters, &result, gradient, leg->error);
    if (leg->cut_short || leg->failed)
        return false;
    *fitness = result.fitness;
    if (climb->evaluations++ == 0 || *fitness > climb->fitness) {
        climb->fitness = *fitness;
        climb->parameters = *parameters;
    }
    return true;
}

static bool is_still_gaining(struct leg *leg)
{
    const struct climb *climb = leg->climb;
    if (climb->fitness > leg->mark + leg->rules->least_gain) {
        leg->mark = climb->fitness;
        leg->marked_at = climb->evaluations;
    }
    return climb->evaluations - leg->marked_at < STALL_EVALUATIONS &&
           climb->evaluations < leg->last_evaluation;
}

// The optimiser minimises the mean of -ln p. A failed point passes for a plateau just below the
// best so far, from which a line search backs off by a sensible amount.
static bool evaluate(void *context, const double *point, double *value, double *slopes)
{
    struct leg *leg = context;
    union parameters parameters = parameters_at(leg, point), gradient;
    double fitness;
    if (!measure(leg, &parameters, &fitness, slopes ? &gradient : NULL))
        return false;
    *value = -M_LN10 * (fitness == FAILED_FITNESS ? leg->climb->fitness - 0.1 : fitness);
    for (int i = 0; slopes && i < leg->count; i++)
        slopes[i] = -M_LN10 * gradient.values[leg->index[i]] *
                    scale_slope(&leg->scales[i], parameters.values[leg->index[i]]);
    return is_still_gaining(leg);
}

static void choose_coordinates(struct leg *leg, enum stride stride)
{
    const struct space *space = leg->rules->space;
    const union parameters *parameters = &leg->climb->parameters;
    leg->count = 0;
    for (int index = 0; index < MAX_PARAMETERS; index++) {
        struct interval bounds = space->bounds[index];
        if (!space_can_move(space, index) ||
            space_jumps_along(space, index) != (stride == STRIDE_JUMPS))
            continue;
        int i = leg->count++;
        struct scale *scale = &leg->scales[i];
        *scale = parameter_scale(&space->workunit->model, parameters, index);
        leg->index[i] = index;
        leg->lower[i] = space->wraps[index] ? -HUGE_VAL : scale_coordinate(scale, bounds.low);
        leg->upper[i] = space->wraps[index] ? HUGE_VAL : scale_coordinate(scale, bounds.high);
        double at = scale_coordinate(scale, parameters->values[index]);
        leg->point[i] = fmin(fmax(at, leg->lower[i]), leg->upper[i]);
    }
}

static bool walk(struct leg *leg, enum stride stride)
{
    choose_coordinates(leg, stride);
    leg->mark = leg->climb->fitness;
    leg->marked_at = leg->climb->evaluations;
    struct minimisation minimisation = {
        .algorithm = stride == STRIDE_SMOOTH ? NLOPT_LD_LBFGS : NLOPT_LN_SBPLX,
        .count = leg->count,
        .point = leg->point,
        .lower = leg->lower,
        .upper = leg->upper,
        .evaluate = evaluate,
        .context = leg,
    };
    if (leg->count > 0 && !optimiser_minimise(leg->rules->optimiser, &minimisation, leg->error))
        leg->failed = true;
    return !leg->failed && !leg->cut_short;
}

static void mirror_axis(const struct model *model, struct stream_parameters *stream)
{
    struct vector pole = stripe_frame(model).pole;
    struct vector axis = polar_direction(stream->theta, stream->phi);
    axis = vector_step(axis, -2 * vector_dot(axis, pole), pole);
    stream->theta = atan2(hypot(axis.x, axis.y), axis.z);
    stream->phi = atan2(axis.y, axis.x);
}

// A stripe is so thin that a stream looks much like its mirror image in the stripe's plane. The two
// are separate optima, with no uphill path from the worse to the better.
static bool try_mirror_images(struct leg *leg)
{
    const struct space *space = leg->rules->space;
    const struct model *model = &space->workunit->model;
    for (int stream = 0; stream < model->stream_count; stream++) {
        if (!space_can_move(space, STREAM_INDEX(stream, theta)) ||
            !space_can_move(space, STREAM_INDEX(stream, phi)))
            continue;
        union parameters mirrored = leg->climb->parameters;
        mirror_axis(model, &mirrored.streams[stream]);
        double fitness;
        if (space_admit(space, &mirrored) < 0 && !measure(leg, &mirrored, &fitness, NULL))
            return false;
    }
    return true;
}

bool climb_perform(struct climb *climb, const struct climb_rules *rules, struct worker *worker,
                   struct starsift_error *error)
{
    struct leg leg = {.climb = climb, .rules = rules, .worker = worker, .error = error};
    int budget = rules->patience * rules->space->workunit->free_count;
    union parameters start = climb->parameters;
    double before;
    bool going = measure(&leg, &start, &before, NULL) && before != FAILED_FITNESS;
    int span = FIRST_LEG;
    while (going) {
        before = climb->fitness;
        leg.last_evaluation = (int)fmin(budget, climb->evaluations + span);
        span = span < budget ? 2 * span : span;
        going = walk(&leg, STRIDE_SMOOTH) && walk(&leg, STRIDE_JUMPS) && try_mirror_images(&leg) &&
                climb->fitness > before + worth_another_leg * rules->least_gain &&
                climb->evaluations < budget;
    }
    (void)space_admit(rules->space, &climb->parameters);
    climb->finished = !leg.failed && !leg.cut_short;
    return !leg.failed;
}
