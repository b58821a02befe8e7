// Sets are taken in groups, which keep a backend busy when each set alone is little work. A group's
// integrals come first, by the reduced method and, for sets that it cannot vouch for, by the grid.
// Then come the stars.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/system.h"
#include "engine/state.h"

enum {
    MAX_STEP_SUMS = 1 << 20, // of blocks of stars
    GRAIN_STAR_SUMS = 40000, // some tens of microseconds' worth
    THREAD_STEP_UNITS = 512, // enough to keep a thread busy; more would only take memory
};

// A point in a small box costs about twice one of the grid's. So giving up on the reduced method at
// this share of the grid's points wastes half of the grid's time at most.
static const double budget_share = 0.25;

// Of an integral, at most, that a GPU leaves out of a grid: less than its exponential's error.
static const double negligible_shares[] = {[PRECISION_DOUBLE] = 1e-13, [PRECISION_SINGLE] = 2e-8};

void group_describe_set(struct engine *engine, size_t index, const union parameters *parameters,
                        const struct bundle *varied)
{
    struct group *group = &engine->group;
    struct galaxy *galaxy = &group->galaxies[index];
    galaxy_init(galaxy, &engine->plan->problem->model, parameters);
    if (varied)
        galaxy_allow_gradient(galaxy, &engine->plan->problem->model, varied);
    size_t width = (size_t)engine->plan->width;
    memcpy(&group->components[index * width], galaxy->components, width * sizeof(struct component));
    mixture_init(&group->mixtures[index], galaxy);
}

bool group_begin(struct engine *engine, const struct engine_request *request,
                 struct starsift_error *error)
{
    const struct plan *plan = engine->plan;
    const struct settings *settings = &engine->backends.settings;
    struct group *group = &engine->group;
    if (group->count > 0)
        pacer_observe(&engine->group_sets, (double)group->count, group->seconds);
    group->reducing = settings->method == METHOD_REDUCED && plan->can_reduce &&
                      !grid_is_started(&request->position);
    if (request->varied && !group->reducing)
        return fail(error, STARSIFT_BAD_INPUT, "this grid has too many r steps to be fitted");
    size_t room = MIN(MAX_GROUP_SETS, MAX_REDUCED_INTEGRALS / (size_t)plan->width);
    group->count = group->reducing ? pacer_count(&engine->group_sets, 1, room) : 1;
    group->count = MIN(group->count, request->count - request->done);
    group->depth = request->gradients ? MOMENT_COUNT : 1;
    group->current = group->blocks_done = 0;
    group->seconds = 0;
    for (size_t i = 0; i < group->count; i++) {
        group_describe_set(engine, i, &request->parameters[request->done + i], request->varied);
        group->stages[i] = STAGE_GRID_DUE;
    }
    double budget =
        request->varied ? BRIEF_POINT_BUDGET : budget_share * grid_point_count(&plan->grid);
    return !group->reducing || (engine_prepare_reduced(engine, error) &&
                                reduced_begin(engine->reduced, group->galaxies, group->count,
                                              settings->tolerance, budget, error));
}

// Completes a set's integrals from the backend's sums, which lack the aux term.
static void set_integrals(struct engine *engine, size_t index, const struct set_sums *sums,
                          struct set_result *result)
{
    const struct plan *plan = engine->plan;
    struct mixture *mixture = &engine->group.mixtures[index];
    double aux = aux_sum(plan->aux_moments, mixture->aux_a, mixture->aux_b, mixture->aux_c);
    double worst = 0, star_tolerance = plan->stars ? plan->stars->rules.tolerance : 0;
    *result = (struct set_result){.fitness = FAILED_FITNESS, .points = sums->points};
    for (int k = 0; k < plan->width; k++) {
        double integral = sums->moments[k][MOMENT_VALUE] + (k == 0 ? aux : 0);
        mixture->integrals[k] = result->integrals[k] = integral;
        worst = fmax(worst, sums->errors[k] / fabs(integral));
    }
    result->estimated_error = (worst + star_tolerance) / log(10);
    engine->group.stages[index] = STAGE_INTEGRATED;
}

static void begin_batch(struct engine *engine, size_t first_set, size_t sets, int width)
{
    size_t set_width = (size_t)engine->plan->width;
    batch_begin(&engine->batch, &engine->plan->grid.frame,
                &engine->group.components[first_set * set_width], sets * set_width, width);
    engine->batch.depth = engine->group.depth;
}

bool group_step_reduced(struct engine *engine, const struct engine_request *request,
                        struct starsift_error *error)
{
    struct group *group = &engine->group;
    struct batch *batch = &engine->batch;
    double started = system_seconds();
    begin_batch(engine, 0, group->count, 1);
    if (!reduced_step(engine->reduced, engine->backends.chosen, engine->reduced_points.size, batch,
                      error))
        return false;
    if (batch->job_count > 0)
        pacer_observe(&engine->reduced_points, batch->points, system_seconds() - started);
    group->reducing = !reduced_is_finished(engine->reduced);
    for (size_t i = 0; !group->reducing && i < group->count; i++) {
        struct set_sums sums = reduced_sums(engine->reduced, i);
        set_integrals(engine, i, &sums, &request->results[request->done + i]);
        if (!sums.vouched)
            group->stages[i] = request->varied ? STAGE_FAILED : STAGE_GRID_DUE;
    }
    return true;
}

// A paced number of the units from `first` up to `end`.
static struct star_batch next_stars(struct engine *engine, size_t first, size_t end)
{
    const struct settings *settings = &engine->backends.settings;
    size_t most = engine->backends.gpu
                      ? MAX_STEP_SUMS / star_row(engine->plan->width, engine->group.depth)
                      : THREAD_STEP_UNITS * (size_t)settings->threads;
    return (struct star_batch){
        .stars = engine->plan->stars,
        .components = engine->group.components,
        .mixtures = engine->group.mixtures,
        .set_count = engine->group.count,
        .width = engine->plan->width,
        .depth = engine->group.depth,
        .first_unit = first,
        .unit_count = pacer_count(&engine->star_units, 1, MIN(end - first, most)),
    };
}

static bool checks_grid(const struct engine *engine)
{
    return engine->plan->can_reduce && (engine->backends.gpu || engine->plan->grid.area_count > 1);
}

static void warn_of_grid(struct engine *engine)
{
    const double noticeable_points = 1e9;
    if (engine->warned_of_grid || grid_point_count(&engine->plan->grid) < noticeable_points)
        return;
    engine->warned_of_grid = true;
    warn(engine->warnings, "a set needs the whole grid, which is slow; %s",
         engine->plan->can_reduce
             ? "does a stream lie almost wholly inside a cut?"
             : "there are too many r steps times nodes for the reduced method");
}

static bool begin_grid(struct engine *engine, struct starsift_error *error)
{
    const struct plan *plan = engine->plan;
    const struct settings *settings = &engine->backends.settings;
    struct group *group = &engine->group;
    size_t width = (size_t)plan->width;
    group->stages[group->current] = STAGE_ON_GRID;
    if (settings->method == METHOD_REDUCED)
        warn_of_grid(engine);
    if (engine->backends.gpu)
        grid_negligible_bits(&plan->grid, &group->galaxies[group->current],
                             plan_stripe_volume(engine->plan),
                             negligible_shares[settings->precision], group->negligible_bits);
    return !checks_grid(engine) ||
           (engine_prepare_reduced(engine, error) &&
            cross_check_begin(&engine->check, &group->galaxies[group->current],
                              &group->components[group->current * width], error));
}

static bool sum_grid_increment(struct engine *engine, struct grid_position *position,
                               struct starsift_error *error)
{
    const struct grid *grid = &engine->plan->grid;
    const struct settings *settings = &engine->backends.settings;
    struct backend *backend = engine->backends.chosen;
    struct batch *batch = &engine->batch;
    double started = system_seconds();
    begin_batch(engine, engine->group.current, 1, engine->plan->width);
    memcpy(batch->negligible_bits, engine->group.negligible_bits, sizeof batch->negligible_bits);
    double points = engine->grid_points.size;
    if (!engine->backends.gpu) // every thread gets a tile, however long that takes
        points = fmax(points, grid_tile_points(grid) * engine->plan->width *
                                  fmin(settings->threads, system_core_count()));
    if (!grid_fill(grid, position, points, settings->r_increment, batch, error) ||
        !backend->start(backend, batch, error))
        return false;
    // The first increment is over too soon to hide this.
    bool checks = checks_grid(engine) && grid_is_started(position);
    if ((checks && !cross_check_work(&engine->check, error)) ||
        !backend->finish(backend, batch, error))
        return false;
    grid_advance(grid, position, batch);
    pacer_observe(&engine->grid_points, batch->points, system_seconds() - started);
    return true;
}

static bool step_grid(struct engine *engine, struct engine_request *request,
                      struct starsift_error *error)
{
    const struct plan *plan = engine->plan;
    struct grid_position *position = &request->position;
    if (!grid_is_finished(&plan->grid, position))
        return sum_grid_increment(engine, position, error);
    if (checks_grid(engine) && !reduced_is_finished(engine->reduced))
        return cross_check_work(&engine->check, error);
    if (checks_grid(engine) && !cross_check_judge(&engine->check, position, error))
        return false;
    if (!grid_is_started(position))
        return true;
    struct set_sums sums = {.points = grid_point_count(&plan->grid) * plan->width};
    for (int k = 0; k < plan->width; k++)
        sums.moments[k][MOMENT_VALUE] = kahan_total(position->sums[k]);
    set_integrals(engine, engine->group.current, &sums, &request->results[request->done]);
    return true;
}

// Of the current set, once its stars are summed. Fails the set if a derivative is not finite.
static void find_gradient(const struct engine *engine, const struct engine_request *request,
                          struct set_result *result, union parameters *gradient)
{
    const struct plan *plan = engine->plan;
    const struct group *group = &engine->group;
    struct set_sums sums = reduced_sums(engine->reduced, group->current);
    struct moments integrals = {.aux = plan->aux_moments}, stars;
    memcpy(integrals.components, sums.moments, sizeof sums.moments);
    integrals.components[0][MOMENT_VALUE] = result->integrals[0];
    const struct kahan *total = group->star_totals[group->current] + plan->width + 1;
    for (int k = 0; k < plan->width; k++)
        for (int m = 0; m < MOMENT_COUNT; m++)
            stars.components[k][m] = kahan_total(*total++);
    stars.aux =
        (struct aux_moments){kahan_total(total[0]), kahan_total(total[1]), kahan_total(total[2])};
    *gradient = fitness_gradient(&plan->problem->model, &request->parameters[request->done],
                                 &group->galaxies[group->current], &integrals, &stars,
                                 plan->problem->star_count);
    for (int i = 0; i < request->varied->free_count; i++)
        if (!isfinite(gradient->values[request->varied->free_index[i]]))
            result->fitness = FAILED_FITNESS;
}

static void finish_set(struct engine *engine, struct engine_request *request)
{
    const struct plan *plan = engine->plan;
    struct group *group = &engine->group;
    struct set_result *result = &request->results[request->done];
    if (group->stages[group->current] == STAGE_INTEGRATED)
        result_set_likelihoods(result, group->star_totals[group->current], plan->width,
                               plan->problem->star_count);
    if (request->gradients) {
        union parameters *gradient = &request->gradients[request->done];
        if (result->fitness != FAILED_FITNESS)
            find_gradient(engine, request, result, gradient);
        if (result->fitness == FAILED_FITNESS)
            *gradient = (union parameters){0};
    }
    group->current++;
    group->blocks_done = 0;
    request->done++;
    request->position = (struct grid_position){0};
}

struct totalling {
    struct group *group;
    const struct star_batch *stars;
};

// Adds a set's rows in the batch to its totals, in order.
static void total_stars(void *context, size_t index)
{
    const struct totalling *totalling = context;
    const struct star_batch *stars = totalling->stars;
    size_t set = totalling->group->current + index, blocks = stars->stars->block_count;
    size_t row = star_row(stars->width, stars->depth), first = MAX(set * blocks, stars->first_unit);
    size_t end = MIN((set + 1) * blocks, stars->first_unit + stars->unit_count);
    struct kahan *totals = totalling->group->star_totals[set];
    if (first == set * blocks)
        memset(totals, 0, row * sizeof *totals);
    for (size_t unit = first; unit < end; unit++)
        for (size_t i = 0; i < row; i++)
            kahan_add(&totals[i], stars->sums[(unit - stars->first_unit) * row + i]);
}

static bool step_stars(struct engine *engine, struct engine_request *request,
                       struct starsift_error *error)
{
    struct group *group = &engine->group;
    struct backend *backend = engine->backends.chosen;
    size_t block_count = engine->plan->block_count, end = group->current;
    size_t first = group->current * block_count + group->blocks_done;
    while (end < group->count && group->stages[end] == STAGE_INTEGRATED)
        end++;

    double started = system_seconds();
    struct star_batch stars = next_stars(engine, first, end * block_count);
    size_t row = star_row(stars.width, stars.depth);
    if (!RESERVE(engine->star_sums, engine->star_sum_capacity, stars.unit_count * row, error))
        return false;
    stars.sums = engine->star_sums;
    if (!backend->sum_stars(backend, &stars, error))
        return false;
    pacer_observe(&engine->star_units, (double)stars.unit_count, system_seconds() - started);

    size_t blocks = group->blocks_done + stars.unit_count;
    pool_run(engine->backends.cpu->pool, total_stars, &(struct totalling){group, &stars},
             (blocks + block_count - 1) / block_count, 1 + GRAIN_STAR_SUMS / (block_count * row));
    for (; blocks >= block_count; blocks -= block_count)
        finish_set(engine, request);
    group->blocks_done = blocks;
    return true;
}

static bool step_group(struct engine *engine, struct engine_request *request,
                       struct starsift_error *error)
{
    struct group *group = &engine->group;
    enum set_stage stage = group->stages[group->current];
    if (group->reducing)
        return group_step_reduced(engine, request, error);
    if (stage == STAGE_GRID_DUE)
        return begin_grid(engine, error);
    if (stage == STAGE_ON_GRID)
        return step_grid(engine, request, error);
    if (stage == STAGE_INTEGRATED)
        return step_stars(engine, request, error);
    finish_set(engine, request);
    return true;
}

bool engine_step_alone(struct engine *engine, struct engine_request *request,
                       struct starsift_error *error)
{
    struct group *group = &engine->group;
    double started = system_seconds();
    bool going = group->current < group->count || group_begin(engine, request, error);
    bool is_on_stars =
        going && !group->reducing && group->stages[group->current] >= STAGE_INTEGRATED;
    going = going && step_group(engine, request, error);
    double seconds = system_seconds() - started;
    *(is_on_stars ? &engine->times.likelihood_seconds : &engine->times.integral_seconds) += seconds;
    group->seconds += seconds;
    if (!going)
        group->count = 0;
    return going;
}
