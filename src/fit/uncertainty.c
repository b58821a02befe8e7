#include "fit/uncertainty.h"

#include <math.h>
#include <stdlib.h>

#include "base/matrix.h"
#include "model/density.h"
#include "model/matching.h"

// In scaled coordinates. It balances the differences' truncation against the integrals' tolerance.
static const double step_size = 1e-4;
static const double crease_step_size = 2e-2; // carries a crease over enough nodes to average them

// A parameter whose curvature the others explain to this share is not determined by the data.
static const double least_pivot = 1e-6;

// In ln L. A lower rival would need 20,000 times the volume to weigh as much.
static const double serious_margin = 10;

static const double least_stars = 0.01; // in a stream that counts as present

static bool stream_is_empty(const struct problem *problem, const union parameters *parameters,
                            int stream)
{
    struct galaxy galaxy;
    galaxy_init(&galaxy, &problem->model, parameters);
    return galaxy.weights[1 + stream] * (double)problem->star_count < least_stars;
}

static enum parameter_status status_of(const struct space *space, const union parameters *best,
                                       int index)
{
    int stream = component_of_index(index) - 1;
    if (!space_has_effect(space, index))
        return PARAMETER_NO_EFFECT;
    if (!space_can_move(space, index))
        return PARAMETER_FIXED;
    if (!space->wraps[index] && best->values[index] <= space->bounds[index].low)
        return PARAMETER_LOWER_BOUND;
    if (!space->wraps[index] && best->values[index] >= space->bounds[index].high)
        return PARAMETER_UPPER_BOUND;
    if (stream >= 0 && stream_is_empty(space->problem, best, stream))
        return PARAMETER_NO_EFFECT;
    return space_jumps_along(space, index) ? PARAMETER_JUMPS : PARAMETER_INSIDE;
}

void uncertainty_init(struct uncertainty *uncertainty, const struct space *space,
                      const union parameters *best)
{
    const struct bundle *bundle = space->bundle;
    uncertainty->space = space;
    uncertainty->best = *best;
    uncertainty->hessian = HESSIAN_SKIPPED;
    for (int i = 0; i < bundle->free_count; i++) {
        uncertainty->statuses[i] = status_of(space, best, bundle->free_index[i]);
        uncertainty->errors[i] = NAN;
        for (int j = 0; j < bundle->free_count; j++)
            uncertainty->covariance[i][j] = NAN;
    }
    for (int k = 0; k < space->problem->model.stream_count; k++)
        for (int i = 0; i < OBSERVABLE_COUNT; i++)
            uncertainty->observable_errors[k].values[i] = NAN;
}

// Of the log-likelihood. Its rows are the parameters that are inside.
struct curvature {
    int count;
    int places[MAX_PARAMETERS];                  // of each row, in a set
    double rows[MAX_PARAMETERS][MAX_PARAMETERS]; // negated; by each value of a set
    double slopes[MAX_PARAMETERS];               // likewise, but not negated
    double matrix[MAX_PARAMETERS * MAX_PARAMETERS], inverse[MAX_PARAMETERS * MAX_PARAMETERS];
};

static double step_of(const struct uncertainty *uncertainty, int index)
{
    const struct model *model = &uncertainty->space->problem->model;
    struct scale scale = parameter_scale(model, &uncertainty->best, index);
    return (parameter_of(model, index).moves_crease ? crease_step_size : step_size) *
           scale_slope(&scale, uncertainty->best.values[index]);
}

static bool measure(struct curvature *curvature, const struct uncertainty *uncertainty,
                    struct objective *objective, struct starsift_error *error)
{
    const struct bundle *bundle = uncertainty->space->bundle;
    if (!objective_prepare(objective, STAGE_EXACT, 2 * (size_t)bundle->free_count, error))
        return false;
    union parameters *sets = objective->sets;
    size_t count = 0;
    for (int place = 0; place < bundle->free_count; place++) {
        int index = bundle->free_index[place];
        if (uncertainty->statuses[place] != PARAMETER_INSIDE)
            continue;
        curvature->places[curvature->count++] = place;
        sets[count] = sets[count + 1] = uncertainty->best;
        sets[count++].values[index] -= step_of(uncertainty, index);
        sets[count++].values[index] += step_of(uncertainty, index);
    }
    if (!objective_evaluate(objective, STAGE_EXACT, count, error))
        return false;
    double unit = (double)uncertainty->space->problem->star_count * M_LN10; // of the fitness
    for (size_t at = 0; !objective->is_stopped && at < count; at += 2) {
        int index = bundle->free_index[curvature->places[at / 2]];
        double factor = unit / (sets[at + 1].values[index] - sets[at].values[index]);
        if (objective->results[at].fitness == FAILED_FITNESS ||
            objective->results[at + 1].fitness == FAILED_FITNESS)
            factor = NAN;
        for (int j = 0; j < bundle->free_count; j++) {
            double below = objective->gradients[at].values[bundle->free_index[j]];
            double above = objective->gradients[at + 1].values[bundle->free_index[j]];
            curvature->rows[at / 2][j] = factor * (below - above);
            curvature->slopes[j] += unit * (below + above) / (double)count;
        }
    }
    return true;
}

static void invert(struct uncertainty *uncertainty, struct curvature *curvature)
{
    const int *places = curvature->places;
    int n = curvature->count, failed_row = 0;
    uncertainty->evaluations = 2 * (size_t)n;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            curvature->matrix[i * n + j] =
                (curvature->rows[i][places[j]] + curvature->rows[j][places[i]]) / 2;
    while (failed_row < n && !isnan(curvature->matrix[failed_row * n + failed_row]))
        failed_row++;
    uncertainty->is_at_edge = failed_row < n;
    if (!uncertainty->is_at_edge)
        failed_row = cholesky_factorise(curvature->matrix, n, least_pivot);
    uncertainty->hessian = failed_row < 0 ? HESSIAN_DEFINITE : HESSIAN_INDEFINITE;
    if (failed_row >= 0) {
        uncertainty->weakest = places[failed_row];
        return;
    }
    cholesky_invert(curvature->matrix, n, curvature->inverse);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            uncertainty->covariance[places[i]][places[j]] = curvature->inverse[i * n + j];
        uncertainty->errors[places[i]] = sqrt(curvature->inverse[i * n + i]);
    }
}

static void withhold(struct uncertainty *uncertainty, int place, enum parameter_status cause)
{
    if (uncertainty->statuses[place] == PARAMETER_INSIDE) {
        uncertainty->statuses[place] = cause;
        uncertainty->errors[place] = NAN;
    }
}

// The parabola itself has fallen by the rival's margin at sqrt(2 margin) errors from its peak.
static void heed_rival(struct uncertainty *uncertainty, const struct rival *rival)
{
    const struct space *space = uncertainty->space;
    const struct model *model = &space->problem->model;
    const union parameters *best = &uncertainty->best;
    union parameters other =
        streams_reordered(model, &rival->parameters,
                          streams_match(model, space->kinds, &rival->parameters, best).order);
    for (int k = 0; k < model->stream_count; k++) {
        axis_turn_towards(&other.streams[k], &best->streams[k]);
        other.streams[k].mu -= 360 * round((other.streams[k].mu - best->streams[k].mu) / 360);
    }
    double reach = sqrt(2 * fmax(rival->margin, 0)) + 2;
    for (int place = 0; place < space->bundle->free_count; place++) {
        int index = space->bundle->free_index[place];
        if (fabs(other.values[index] - best->values[index]) > reach * uncertainty->errors[place])
            withhold(uncertainty, place, PARAMETER_RIVALLED);
    }
}

// The posterior of a parameter on its bound reaches about 1 / slope inside, and takes the others
// along. And the rest of its stream is what that bound made of it.
static void heed_bound(struct uncertainty *uncertainty, const struct curvature *curvature, int held)
{
    const struct space *space = uncertainty->space;
    const int *indices = space->bundle->free_index;
    struct interval bounds = space->bounds[indices[held]];
    double reach = fmin(1 / fabs(curvature->slopes[held]), bounds.high - bounds.low);
    int component = component_of_index(indices[held]);
    for (int i = 0; i < curvature->count; i++) {
        int place = curvature->places[i];
        double shift = 0;
        for (int j = 0; j < curvature->count; j++)
            shift +=
                curvature->inverse[i * curvature->count + j] * curvature->rows[j][held] * reach;
        if (fabs(shift) > uncertainty->errors[place] / 2 ||
            (component > 0 && component == component_of_index(indices[place])))
            withhold(uncertainty, place, PARAMETER_BOUNDED);
    }
}

static void withhold_misleading(struct uncertainty *uncertainty, const struct curvature *curvature,
                                const struct rivals *rivals)
{
    const struct space *space = uncertainty->space;
    for (int i = 0; i < rivals->count && rivals->list[i].margin < serious_margin; i++)
        heed_rival(uncertainty, &rivals->list[i]);
    for (int place = 0; place < space->bundle->free_count; place++) {
        int index = space->bundle->free_index[place];
        double value = uncertainty->best.values[index];
        double room = fmin(value - space->bounds[index].low, space->bounds[index].high - value);
        if (uncertainty->statuses[place] == PARAMETER_LOWER_BOUND ||
            uncertainty->statuses[place] == PARAMETER_UPPER_BOUND)
            heed_bound(uncertainty, curvature, place);
        else if (!space->wraps[index] && room < uncertainty->errors[place])
            withhold(uncertainty, place, PARAMETER_BOUNDED);
    }
}

// An observable has no error if it depends on a parameter that has none, and could move.
static struct observables propagate(const struct uncertainty *uncertainty, int stream)
{
    const struct space *space = uncertainty->space;
    const struct bundle *bundle = space->bundle;
    struct observables best = stream_observables(space->problem, &uncertainty->best, stream, NULL);
    struct observables slopes[MAX_PARAMETERS], errors = {{0}};
    for (int i = 0; i < bundle->free_count; i++) {
        int index = bundle->free_index[i];
        union parameters moved = uncertainty->best;
        double step = space_can_move(space, index) ? step_of(uncertainty, index) : 0;
        moved.values[index] += step;
        slopes[i] = stream_observables(space->problem, &moved, stream, &best);
        for (int o = 0; o < OBSERVABLE_COUNT; o++) {
            slopes[i].values[o] = step > 0 ? (slopes[i].values[o] - best.values[o]) / step : 0;
            for (int j = 0; slopes[i].values[o] != 0 && j <= i; j++)
                if (slopes[j].values[o] != 0)
                    errors.values[o] += isnan(uncertainty->errors[j])
                                            ? NAN
                                            : (i == j ? 1 : 2) * slopes[i].values[o] *
                                                  slopes[j].values[o] *
                                                  uncertainty->covariance[i][j];
        }
    }
    for (int o = 0; o < OBSERVABLE_COUNT; o++)
        errors.values[o] = sqrt(errors.values[o]);
    return errors;
}

bool uncertainty_measure(struct uncertainty *uncertainty, const struct rivals *rivals,
                         struct objective *objective, struct starsift_error *error)
{
    struct curvature *curvature = allocate(1, sizeof *curvature, error);
    bool measured = curvature && measure(curvature, uncertainty, objective, error);
    if (measured && !objective->is_stopped)
        invert(uncertainty, curvature);
    if (measured && uncertainty->hessian == HESSIAN_DEFINITE) {
        withhold_misleading(uncertainty, curvature, rivals);
        for (int k = 0; k < uncertainty->space->problem->model.stream_count; k++)
            uncertainty->observable_errors[k] = propagate(uncertainty, k);
    }
    free(curvature);
    return measured;
}
