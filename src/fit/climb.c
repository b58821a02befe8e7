#include "fit/climb.h"

#include <math.h>
#include <stdlib.h>

#include "model/density.h"

enum {
    STALL_EVALUATIONS = 12,
    FIRST_PASS = 25, // evaluations; it moves far, so its scales soon go stale
};

static const double worth_another_pass = 10; // times the least gain

// Well within what the fitness can tell apart, and well above the rounding of a scale.
static const double bound_snap = 1e-9;

enum pass_kind {
    PASS_SMOOTH, // quasi-Newton, along every parameter that has a gradient
    PASS_JUMPS,  // derivative-free, along the others
};

// One call of the optimiser, with scales that suit its starting point.
struct pass {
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

static union parameters parameters_at(const struct pass *pass, const double *point)
{
    union parameters parameters = pass->climb->parameters;
    for (int i = 0; i < pass->count; i++) {
        struct interval bounds = pass->rules->space->bounds[pass->index[i]];
        double *value = &parameters.values[pass->index[i]];
        if (point[i] <= pass->lower[i] + bound_snap)
            *value = bounds.low;
        else if (point[i] >= pass->upper[i] - bound_snap)
            *value = bounds.high;
        else
            *value = scale_value(&pass->scales[i], point[i]);
    }
    return parameters;
}

static bool measure(struct pass *pass, const union parameters *parameters, double *fitness,
                    union parameters *gradient)
{
    struct climb *climb = pass->climb;
    pass->cut_short = !worker_may_proceed(pass->worker);
    struct set_result result;
    pass->failed =
        !pass->cut_short && !worker_try(pass->worker, parameters, &result, gradient, pass->error);
    if (pass->cut_short || pass->failed)
        return false;
    // Only a point that would be kept is worth judging.
    bool is_first = climb->evaluations++ == 0;
    if (pass->rules->soundness && (is_first || result.fitness > climb->fitness))
        pass->failed = !soundness_judge(pass->rules->soundness, parameters, &result, pass->error);
    if (pass->failed)
        return false;
    *fitness = flaw_is_of_model(result.flaw) ? FAILED_FITNESS : result.fitness;
    if (gradient && *fitness == FAILED_FITNESS)
        *gradient = (union parameters){0};
    if (is_first || climb->fitness == FAILED_FITNESS)
        climb->flaw = result.flaw;
    if (is_first || *fitness > climb->fitness) {
        climb->fitness = *fitness;
        climb->parameters = *parameters;
    }
    return true;
}

static bool is_still_gaining(struct pass *pass)
{
    const struct climb *climb = pass->climb;
    if (climb->fitness > pass->mark + pass->rules->least_gain) {
        pass->mark = climb->fitness;
        pass->marked_at = climb->evaluations;
    }
    return climb->evaluations - pass->marked_at < STALL_EVALUATIONS &&
           climb->evaluations < pass->last_evaluation;
}

// The optimiser minimises the mean of -ln p. A failed point passes for a plateau just below the
// best so far, from which a line search backs off by a sensible amount.
static bool evaluate(void *context, const double *point, double *value, double *slopes)
{
    struct pass *pass = context;
    union parameters parameters = parameters_at(pass, point), gradient;
    double fitness;
    if (!measure(pass, &parameters, &fitness, slopes ? &gradient : NULL))
        return false;
    *value = -M_LN10 * (fitness == FAILED_FITNESS ? pass->climb->fitness - 0.1 : fitness);
    for (int i = 0; slopes && i < pass->count; i++)
        slopes[i] = -M_LN10 * gradient.values[pass->index[i]] *
                    scale_slope(&pass->scales[i], parameters.values[pass->index[i]]);
    return is_still_gaining(pass);
}

static void choose_coordinates(struct pass *pass, enum pass_kind kind)
{
    const struct space *space = pass->rules->space;
    const union parameters *parameters = &pass->climb->parameters;
    pass->count = 0;
    for (int index = 0; index < MAX_PARAMETERS; index++) {
        struct interval bounds = space->bounds[index];
        if (!space_can_move(space, index) ||
            space_jumps_along(space, index) != (kind == PASS_JUMPS))
            continue;
        int i = pass->count++;
        struct scale *scale = &pass->scales[i];
        *scale = parameter_scale(&space->problem->model, parameters, index);
        pass->index[i] = index;
        pass->lower[i] = space->wraps[index] ? -HUGE_VAL : scale_coordinate(scale, bounds.low);
        pass->upper[i] = space->wraps[index] ? HUGE_VAL : scale_coordinate(scale, bounds.high);
        double at = scale_coordinate(scale, parameters->values[index]);
        pass->point[i] = fmin(fmax(at, pass->lower[i]), pass->upper[i]);
    }
}

static bool optimise(struct pass *pass, enum pass_kind kind)
{
    choose_coordinates(pass, kind);
    pass->mark = pass->climb->fitness;
    pass->marked_at = pass->climb->evaluations;
    struct minimisation minimisation = {
        .algorithm = kind == PASS_SMOOTH ? NLOPT_LD_LBFGS : NLOPT_LN_SBPLX,
        .count = pass->count,
        .point = pass->point,
        .lower = pass->lower,
        .upper = pass->upper,
        .evaluate = evaluate,
        .context = pass,
    };
    if (pass->count > 0 && !optimiser_minimise(pass->rules->optimiser, &minimisation, pass->error))
        pass->failed = true;
    return !pass->failed && !pass->cut_short;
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
static bool try_mirror_images(struct pass *pass)
{
    const struct space *space = pass->rules->space;
    const struct model *model = &space->problem->model;
    for (int stream = 0; stream < model->stream_count; stream++) {
        if (!space_can_move(space, STREAM_INDEX(stream, theta)) ||
            !space_can_move(space, STREAM_INDEX(stream, phi)))
            continue;
        union parameters mirrored = pass->climb->parameters;
        mirror_axis(model, &mirrored.streams[stream]);
        double fitness;
        if (space_admit(space, &mirrored) < 0 && !measure(pass, &mirrored, &fitness, NULL))
            return false;
    }
    return true;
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

bool climb_perform(struct climb *climb, const struct climb_rules *rules, struct worker *worker,
                   struct starsift_error *error)
{
    struct pass pass = {.climb = climb, .rules = rules, .worker = worker, .error = error};
    int budget = rules->patience * rules->space->bundle->free_count;
    union parameters start = climb->parameters;
    double before;
    bool going;
    do
        going = measure(&pass, &start, &before, NULL);
    while (going && before == FAILED_FITNESS && widen(rules->space, climb->flaw, &start));
    going = going && before != FAILED_FITNESS;
    int span = FIRST_PASS;
    while (going) {
        before = climb->fitness;
        pass.last_evaluation = (int)fmin(budget, climb->evaluations + span);
        span = span < budget ? 2 * span : span;
        going = optimise(&pass, PASS_SMOOTH) && optimise(&pass, PASS_JUMPS) &&
                try_mirror_images(&pass) &&
                climb->fitness > before + worth_another_pass * rules->least_gain &&
                climb->evaluations < budget;
    }
    (void)space_admit(rules->space, &climb->parameters);
    climb->finished = !pass.failed && !pass.cut_short;
    return !pass.failed;
}

// Climbs that stop early on a flat ridge differ by up to about this much.
static const double fitness_slack = 2e-6, share_slack = 0.02;

static int compare_numbers(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static void sort_shares(struct galaxy *galaxy, const struct model *model, const struct climb *climb)
{
    galaxy_init(galaxy, model, &climb->parameters);
    qsort(galaxy->weights + 1, (size_t)model->stream_count, sizeof(double), compare_numbers);
}

bool climbs_agree(const struct model *model, const struct climb *a, const struct climb *b)
{
    if (fabs(a->fitness - b->fitness) > fitness_slack)
        return false;
    struct galaxy first, second;
    sort_shares(&first, model, a);
    sort_shares(&second, model, b);
    for (int k = 1; k <= model->stream_count; k++)
        if (fabs(first.weights[k] - second.weights[k]) > share_slack)
            return false;
    return true;
}

bool climb_has_result(const struct climb *climb)
{
    return climb->evaluations > 0 && climb->fitness != FAILED_FITNESS;
}

size_t climbs_finished(const struct climb *climbs, size_t count)
{
    size_t finished = 0;
    for (size_t i = 0; i < count; i++)
        finished += climbs[i].finished;
    return finished;
}

// Moves the climb up past all that are worse, from its rival's place or from the end.
static void enter(struct ranking *ranking, const struct model *model, const struct climb *climb)
{
    int place = 0;
    while (place < ranking->count && !climbs_agree(model, ranking->best[place], climb))
        place++;
    if (place == MAX_RANKED)
        place--;
    if (place == ranking->count)
        ranking->count++;
    else if (climb->fitness <= ranking->best[place]->fitness)
        return;
    for (; place > 0 && ranking->best[place - 1]->fitness < climb->fitness; place--)
        ranking->best[place] = ranking->best[place - 1];
    ranking->best[place] = climb;
}

struct ranking climbs_ranked(const struct model *model, const struct climb *climbs, size_t count)
{
    struct ranking ranking = {0};
    for (size_t i = 0; i < count; i++)
        if (climb_has_result(&climbs[i]))
            enter(&ranking, model, &climbs[i]);
    return ranking;
}
