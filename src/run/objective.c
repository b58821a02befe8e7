#include "run/objective.h"

#include <math.h>
#include <stdlib.h>

#include "model/gradient.h"
#include "run/plan.h"

// For each component: a few tenths of a second on one core, and thrice what a broken power law
// needs.
static const double point_budget = 3e8;

struct objective {
    struct plan *plan;
    bool frees_powers;
    struct batch batch;
    double *star_sums;

    // Of the present set.
    int depth;
    struct galaxy galaxy;
    struct component components[MAX_COMPONENTS];
    struct mixture mixture;
    struct moments integrals, stars;
};

// 1 for each free parameter of the background, and 0 for the others.
static struct background_parameters background_freedom(const struct workunit *workunit)
{
    union parameters marks = {0};
    for (int i = 0; i < workunit->free_count; i++)
        marks.values[workunit->free_index[i]] = 1;
    return marks.background;
}

static bool allocate_star_sums(struct objective *objective, struct starsift_error *error)
{
    const struct plan *plan = objective->plan;
    size_t row = star_row(plan->width, MOMENT_COUNT);
    objective->star_sums = allocate(plan->stars->block_count * row, sizeof(double), error);
    return objective->star_sums != NULL;
}

struct objective *objective_create(const struct workunit *workunit, const struct settings *settings,
                                   const struct warnings *warnings, struct starsift_error *error)
{
    struct objective *objective = allocate(1, sizeof *objective, error);
    if (!objective)
        return NULL;
    struct settings reduced = *settings;
    reduced.method = METHOD_REDUCED;
    struct background_parameters is_free = background_freedom(workunit);
    objective->frees_powers = is_free.alpha != 0 || is_free.delta != 0;
    struct plan *plan = objective->plan = plan_create(workunit, &reduced, warnings, error);
    if (plan && !plan->reduced)
        error_set(error, STARSIFT_BAD_INPUT, "this grid has too many r steps to be fitted");
    if (!plan || !plan->reduced || !allocate_star_sums(objective, error)) {
        objective_free(objective);
        return NULL;
    }
    plan_fill_stars(plan, plan->stars->block_count);
    return objective;
}

void objective_free(struct objective *objective)
{
    if (!objective)
        return;
    batch_free(&objective->batch);
    free(objective->star_sums);
    plan_free(objective->plan);
    free(objective);
}

static bool integrate(struct objective *objective, struct set_sums *sums,
                      struct starsift_error *error)
{
    struct plan *plan = objective->plan;
    struct batch *batch = &objective->batch;
    if (!reduced_begin(plan->reduced, &objective->galaxy, 1, point_budget, error))
        return false;
    while (!reduced_is_finished(plan->reduced)) {
        batch_begin(batch, &plan->survey.frame, objective->components, (size_t)plan->width, 1);
        batch->depth = objective->depth;
        if (!reduced_step(plan->reduced, plan->integral_backend, INFINITY, batch, error))
            return false;
    }
    *sums = reduced_sums(plan->reduced, 0);
    return true;
}

static bool sum_stars(struct objective *objective, struct set_result *result,
                      struct starsift_error *error)
{
    struct plan *plan = objective->plan;
    struct star_batch batch = {.stars = plan->stars,
                               .components = objective->components,
                               .mixtures = &objective->mixture,
                               .set_count = 1,
                               .width = plan->width,
                               .depth = objective->depth,
                               .unit_count = plan->stars->block_count,
                               .sums = objective->star_sums};
    if (!plan->star_backend->sum_stars(plan->star_backend, &batch, error))
        return false;
    struct kahan totals[MAX_STAR_ROW] = {0};
    size_t row = star_row(batch.width, batch.depth);
    for (size_t block = 0; block < batch.unit_count; block++)
        for (size_t i = 0; i < row; i++)
            kahan_add(&totals[i], batch.sums[block * row + i]);
    result_set_likelihoods(result, totals, plan->width, plan->stars->star_count);

    const struct kahan *total = totals + plan->width + 1;
    for (int k = 0; k < plan->width; k++)
        for (int m = 0; m < MOMENT_COUNT; m++)
            objective->stars.components[k][m] = kahan_total(*total++);
    objective->stars.aux =
        (struct aux_moments){kahan_total(total[0]), kahan_total(total[1]), kahan_total(total[2])};
    return true;
}

static bool find_fitness(struct objective *objective, const union parameters *parameters,
                         double *fitness, struct starsift_error *error)
{
    const struct plan *plan = objective->plan;
    struct mixture *mixture = &objective->mixture;
    galaxy_init(&objective->galaxy, &plan->workunit->model, parameters);
    if (objective->frees_powers && objective->galaxy.background.shape == HALO_HERNQUIST)
        objective->galaxy.background.shape = HALO_GENERAL; // only that has their derivatives
    components_init(objective->components, &objective->galaxy);
    mixture_init(mixture, &objective->galaxy);

    struct set_sums sums;
    struct set_result result = {.fitness = FAILED_FITNESS};
    if (!integrate(objective, &sums, error))
        return false;
    sums.moments[0][MOMENT_VALUE] +=
        aux_sum(plan->aux_moments, mixture->aux_a, mixture->aux_b, mixture->aux_c);
    objective->integrals.aux = plan->aux_moments;
    for (int k = 0; k < plan->width; k++) {
        mixture->integrals[k] = result.integrals[k] = sums.moments[k][MOMENT_VALUE];
        for (int m = 0; m < MOMENT_COUNT; m++)
            objective->integrals.components[k][m] = sums.moments[k][m];
    }
    if (sums.vouched && !sum_stars(objective, &result, error))
        return false;
    *fitness = result.fitness;
    return true;
}

bool objective_evaluate(struct objective *objective, const double *set, double *fitness,
                        double *gradient, struct starsift_error *error)
{
    const struct workunit *workunit = objective->plan->workunit;
    union parameters parameters = workunit_parameters(workunit, set);
    objective->depth = gradient ? MOMENT_COUNT : 1;
    if (!find_fitness(objective, &parameters, fitness, error))
        return false;
    if (!gradient)
        return true;
    union parameters all =
        fitness_gradient(&workunit->model, &parameters, &objective->galaxy, &objective->integrals,
                         &objective->stars, workunit->star_count);
    for (int i = 0; i < workunit->free_count; i++)
        if (!isfinite(all.values[workunit->free_index[i]]))
            *fitness = FAILED_FITNESS;
    for (int i = 0; i < workunit->free_count; i++)
        gradient[i] = *fitness == FAILED_FITNESS ? 0 : all.values[workunit->free_index[i]];
    return true;
}
