#include "fit/uncertainty.h"

#include <math.h>

#include "model/density.h"

// In scaled coordinates. It balances the differences' truncation against the integrals' tolerance.
static const double step_size = 1e-4;
static const double crease_step_size = 2e-2; // carries a crease over enough nodes to average them

// A parameter whose curvature the others explain to this share is not determined by the data.
static const double least_pivot = 1e-6;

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
}

bool uncertainty_measure(struct uncertainty *uncertainty, struct objective *objective,
                         struct starsift_error *error)
{
    const struct problem *problem = uncertainty->space->problem;
    const struct bundle *bundle = uncertainty->space->bundle;
    if (!objective_prepare(objective, STAGE_EXACT, 2 * (size_t)bundle->free_count, error))
        return false;
    union parameters *sets = objective->sets;
    size_t count = 0;
    for (int row = 0; row < bundle->free_count; row++) {
        int index = bundle->free_index[row];
        if (uncertainty->statuses[row] != PARAMETER_INSIDE)
            continue;
        struct scale scale = parameter_scale(&problem->model, &uncertainty->best, index);
        bool is_rough = parameter_of(&problem->model, index).moves_crease;
        double step = (is_rough ? crease_step_size : step_size) *
                      scale_slope(&scale, uncertainty->best.values[index]);
        sets[count] = sets[count + 1] = uncertainty->best;
        sets[count++].values[index] -= step;
        sets[count++].values[index] += step;
    }
    if (!objective_evaluate(objective, STAGE_EXACT, count, error))
        return false;
    count = 0;
    for (int row = 0; !objective->is_stopped && row < bundle->free_count; row++) {
        int index = bundle->free_index[row];
        if (uncertainty->statuses[row] != PARAMETER_INSIDE)
            continue;
        // The fitness is a mean of log10.
        double factor = (double)problem->star_count * M_LN10 /
                        (sets[count + 1].values[index] - sets[count].values[index]);
        if (objective->results[count].fitness == FAILED_FITNESS ||
            objective->results[count + 1].fitness == FAILED_FITNESS)
            factor = NAN;
        const union parameters *gradients = objective->gradients + count;
        for (int j = 0; j < bundle->free_count; j++) {
            int other = bundle->free_index[j];
            uncertainty->curvature[row][j] =
                factor * (gradients[0].values[other] - gradients[1].values[other]);
        }
        count += 2;
    }
    return true;
}

// The rows and columns of a matrix that take part.
struct minor {
    int count;
    int at[MAX_PARAMETERS];
    double (*matrix)[MAX_PARAMETERS];
};

static double *element(const struct minor *minor, int row, int column)
{
    return &minor->matrix[minor->at[row]][minor->at[column]];
}

// Cholesky's L L^T of the symmetric part, in the lower triangle. Returns the row that fails, or -1.
static int factorise(const struct minor *minor)
{
    for (int i = 0; i < minor->count; i++)
        for (int j = 0; j <= i; j++) {
            double whole = (*element(minor, i, j) + *element(minor, j, i)) / 2, rest = whole;
            for (int k = 0; k < j; k++)
                rest -= *element(minor, i, k) * *element(minor, j, k);
            if (i == j && !(rest > least_pivot * fabs(whole)))
                return i;
            *element(minor, i, j) = i == j ? sqrt(rest) : rest / *element(minor, j, j);
        }
    return -1;
}

// Solves L L^T x = e, where e is 1 at `column` and 0 elsewhere.
static void inverse_column(const struct minor *factor, int column, double *x)
{
    for (int i = 0; i < factor->count; i++) {
        x[i] = i == column;
        for (int k = 0; k < i; k++)
            x[i] -= *element(factor, i, k) * x[k];
        x[i] /= *element(factor, i, i);
    }
    for (int i = factor->count - 1; i >= 0; i--) {
        for (int k = i + 1; k < factor->count; k++)
            x[i] -= *element(factor, k, i) * x[k];
        x[i] /= *element(factor, i, i);
    }
}

void uncertainty_conclude(struct uncertainty *uncertainty)
{
    struct minor inside = {.matrix = uncertainty->curvature};
    for (int i = 0; i < uncertainty->space->bundle->free_count; i++)
        if (uncertainty->statuses[i] == PARAMETER_INSIDE)
            inside.at[inside.count++] = i;
    uncertainty->evaluations = 2 * (size_t)inside.count;

    int failed_row = 0;
    while (failed_row < inside.count && !isnan(*element(&inside, failed_row, failed_row)))
        failed_row++;
    uncertainty->is_at_edge = failed_row < inside.count;
    if (!uncertainty->is_at_edge)
        failed_row = factorise(&inside);
    uncertainty->hessian = failed_row < 0 ? HESSIAN_DEFINITE : HESSIAN_INDEFINITE;
    if (failed_row >= 0) {
        uncertainty->weakest = inside.at[failed_row];
        return;
    }
    for (int j = 0; j < inside.count; j++) {
        double column[MAX_PARAMETERS];
        inverse_column(&inside, j, column);
        for (int i = j; i < inside.count; i++)
            uncertainty->covariance[inside.at[i]][inside.at[j]] =
                uncertainty->covariance[inside.at[j]][inside.at[i]] = column[i];
        uncertainty->errors[inside.at[j]] = sqrt(column[j]);
    }
}
