#include "engine/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "engine/state.h"

void engine_close(struct engine *engine)
{
    if (!engine)
        return;
    backends_close(&engine->backends);
    reduced_free(engine->reduced);
    batch_free(&engine->batch);
    batch_free(&engine->check.batch);
    free(engine->star_sums);
    free(engine);
}

void engine_free(struct engine *engine)
{
    struct plan *plan = engine ? engine->plan : NULL;
    for (int i = 0; engine && i < MAX_WORKERS; i++)
        engine_close(engine->workers[i]);
    engine_close(engine);
    plan_free(plan);
}

const struct problem *engine_problem(const struct engine *engine)
{
    return engine->plan->problem;
}

const struct backends *engine_backends(const struct engine *engine)
{
    return &engine->backends;
}

const struct warnings *engine_warnings(const struct engine *engine)
{
    return engine->warnings;
}

bool engine_wants_gpu(const struct engine *engine, struct workload workload)
{
    return !engine->backends.gpu &&
           gpu_repays_starting(&engine->backends.settings, engine->plan, workload);
}

double engine_grid_fraction(const struct engine *engine, const struct grid_position *position)
{
    return grid_fraction_done(&engine->plan->grid, position);
}

struct engine_times engine_times(const struct engine *engine)
{
    return engine->times;
}

static bool fill_stars(struct engine *engine, size_t blocks, struct starsift_error *error)
{
    double started = system_seconds();
    bool filled = plan_fill_stars(engine->plan, blocks, &engine->backends.settings,
                                  engine->backends.cpu, error);
    double seconds = system_seconds() - started;
    pacer_observe(&engine->star_fills, (double)blocks, seconds);
    engine->times.likelihood_seconds += seconds;
    return filled;
}

const struct star_table *engine_stars(struct engine *engine, struct starsift_error *error)
{
    const struct plan *plan = engine->plan;
    bool is_full = plan->filled_blocks == plan->block_count;
    return is_full || fill_stars(engine, plan->block_count, error) ? plan->stars : NULL;
}

bool engine_prepare_reduced(struct engine *engine, struct starsift_error *error)
{
    struct plan *plan = engine->plan;
    if (!engine->reduced && plan_make_trees(plan, error)) {
        engine->reduced =
            reduced_create(&plan->grid, plan->trees, engine->backends.cpu->pool, error);
        engine->check = (struct cross_check){plan, &engine->backends, .reduced = engine->reduced};
    }
    return engine->reduced != NULL;
}

// A step of the set-up that would otherwise come later, as it does if this fails.
static bool prepare_early(void *context)
{
    struct engine *engine = context;
    struct plan *plan = engine->plan;
    struct starsift_error error;
    if (engine->workload.prepare && engine->workload.prepare(engine->workload.context))
        return true;
    if (plan->filled_blocks < plan->block_count)
        return fill_stars(engine, pacer_count(&engine->star_fills, 1, plan->block_count), &error);
    if (engine->backends.settings.method == METHOD_GRID && plan_stripe_volume(plan) > 0)
        (void)grid_prepare_batch(&plan->grid, plan->width, &engine->batch, &error);
    if (plan->can_reduce)
        (void)engine_prepare_reduced(engine, &error);
    return false;
}

struct engine *engine_create(const struct problem *problem, const struct settings *settings,
                             struct workload workload, const struct warnings *warnings,
                             struct starsift_error *error)
{
    static const struct warnings unheard = {0};
    struct engine *engine = allocate(1, sizeof *engine, error);
    if (!engine)
        return NULL;
    engine->plan = plan_create(problem, error);
    engine->workload = workload;
    engine->warnings = warnings ? warnings : &unheard;
    // The first steps are sized for the slowest machines.
    engine->star_units = engine->star_fills = step_pacer(64);
    workload.prepare = prepare_early;
    workload.context = engine;
    if (!engine->plan || !backends_open(&engine->backends, engine->plan, *settings, workload,
                                        engine->warnings, error)) {
        engine_free(engine);
        return NULL;
    }
    bool has_gpu = engine->backends.gpu != NULL;
    double gpu_points = engine->backends.settings.precision == PRECISION_SINGLE ? 1e10 : 3e9;
    engine->group_sets = step_pacer(has_gpu ? 16 : 1);
    engine->grid_points = step_pacer(has_gpu ? gpu_points : 1e7);
    engine->reduced_points = step_pacer(1e7);
    workers_plan(engine);
    return engine;
}

bool engine_step(struct engine *engine, struct engine_request *request,
                 struct starsift_error *error)
{
    const struct plan *plan = engine->plan;
    struct group *group = &engine->group;
    if (plan->filled_blocks < plan->block_count)
        return fill_stars(engine, pacer_count(&engine->star_fills, 1, plan->block_count), error);
    bool is_shared = engine->worker_count > 0 && !request->varied &&
                     group->current >= group->count && !grid_is_started(&request->position);
    return is_shared ? workers_step(engine, request, error)
                     : engine_step_alone(engine, request, error);
}

void engine_abandon(struct engine *engine)
{
    engine->group.count = 0;
}

bool engine_evaluate(struct engine *engine, struct engine_request *request,
                     struct starsift_error *error)
{
    while (request->done < request->count)
        if (!engine_step(engine, request, error))
            return false;
    return true;
}

bool engine_integrate(struct engine *engine, const union parameters *parameters, const bool *wanted,
                      double *integrals, struct starsift_error *error)
{
    static const struct bundle none_varied = {0};
    struct set_result result = {0};
    struct engine_request request = {1, parameters, &result, .varied = &none_varied};
    struct group *group = &engine->group;
    bool going = group_begin(engine, &request, error);
    for (int k = 0; going && k < engine->plan->width; k++)
        if (!wanted[k])
            reduced_skip(engine->reduced, 0, k);
    while (going && group->reducing)
        going = group_step_reduced(engine, &request, error);
    for (int k = 0; k < engine->plan->width; k++)
        integrals[k] = group->stages[0] == STAGE_INTEGRATED ? result.integrals[k] : NAN;
    group->count = 0;
    return going;
}

double *engine_memberships(struct engine *engine, const union parameters *parameters,
                           const struct set_result *result, struct starsift_error *error)
{
    const struct star_table *stars = engine_stars(engine, error);
    size_t width = (size_t)engine->plan->width;
    double *rows = stars ? allocate(stars->star_count * width, sizeof *rows, error) : NULL;
    if (!rows)
        return NULL;
    struct mixture *mixture = engine->group.mixtures;
    group_describe_set(engine, 0, parameters, NULL);
    memcpy(mixture->integrals, result->integrals, sizeof mixture->integrals);
    struct star_batch batch = {stars, engine->group.components, mixture, 1, (int)width, .depth = 1};

    double probabilities[MAX_COMPONENTS][BLOCK_STARS];
    for (size_t slot = 0; slot < stars->star_count; slot++) {
        if (slot % BLOCK_STARS == 0)
            engine->backends.cpu->kernels->star_probabilities(&batch, slot / BLOCK_STARS,
                                                              &probabilities[0][0]);
        double *row = rows + stars->file_index[slot] * width;
        double total = result->fitness == FAILED_FITNESS ? NAN : 0;
        for (size_t k = 0; k < width; k++) {
            row[k] =
                probabilities[k][slot % BLOCK_STARS] / mixture->integrals[k] * mixture->weights[k];
            total += row[k];
        }
        for (size_t k = 0; k < width; k++)
            row[k] /= total;
    }
    return rows;
}
