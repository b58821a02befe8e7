// Sets are taken in groups, which keep a backend busy when each set alone is little work. A group's
// integrals come first, by the reduced method and, for sets that it cannot vouch for, by the grid.
// Then come the stars.
#include "engine/engine.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/pacer.h"
#include "base/system.h"
#include "engine/checked_backend.h"
#include "engine/cross_check.h"

enum {
    MAX_GROUP_SETS = 256,
    MAX_STEP_SUMS = 1 << 20, // of blocks of stars
    GRAIN_STAR_SUMS = 40000, // some tens of microseconds' worth
    THREAD_STEP_UNITS = 512, // enough to keep a thread busy; more would only take memory
};

// For a long bundle one thread cannot keep a GPU busy, so several work side by side, each with an
// engine of its own. Those take time to start, and each holds a copy of the stars on the GPU.
enum { MAX_WORKERS = 8, WORKER_SETS = 64, LEAST_SHARED_SETS = 2048, MOST_SHARED_BLOCKS = 8192 };

static const double step_seconds = 0.1;

// A point in a small box costs about twice one of the grid's. So giving up on the reduced method at
// this share of the grid's points wastes half of the grid's time at most.
static const double budget_share = 0.25;

// Of an integral, at most, that a GPU leaves out of a grid: less than its exponential's error.
static const double negligible_shares[] = {[PRECISION_DOUBLE] = 1e-13, [PRECISION_SINGLE] = 2e-8};

enum set_stage { STAGE_GRID_DUE, STAGE_ON_GRID, STAGE_INTEGRATED, STAGE_FAILED };

struct group {
    size_t count;
    int depth;
    bool reducing;
    size_t current;                        // the first set that is not finished
    size_t blocks_done;                    // of its stars
    float negligible_bits[MAX_COMPONENTS]; // of its grid
    double seconds;
    enum set_stage stages[MAX_GROUP_SETS];
    struct kahan star_totals[MAX_GROUP_SETS][MAX_STAR_ROW];
    struct galaxy galaxies[MAX_GROUP_SETS];
    struct mixture mixtures[MAX_GROUP_SETS];
    struct component components[MAX_REDUCED_INTEGRALS];
};

struct engine {
    struct plan *plan;
    struct workload workload;
    struct backends backends;
    const struct warnings *warnings;
    struct pacer group_sets, grid_points, reduced_points, star_units, star_fills;
    struct engine_times times;
    bool warned_of_grid;

    struct reduced *reduced; // NULL until it is needed, as are the arrays
    struct cross_check check;
    struct batch batch;
    double *star_sums;
    size_t star_sum_capacity;
    struct group group;

    int worker_count; // zero once they have met anything unusual
    struct engine *workers[MAX_WORKERS];
    struct pacer worker_sets;
    struct warnings worker_warnings;
    atomic_bool worker_warned;
};

static struct pacer step_pacer(double first_size)
{
    return (struct pacer){.target_seconds = step_seconds, .size = first_size};
}

// Frees all but the plan.
static void engine_close(struct engine *engine)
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

double engine_grid_fraction(const struct engine *engine, const struct grid_position *position)
{
    return grid_fraction_done(&engine->plan->survey, position);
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

static bool prepare_reduced(struct engine *engine, struct starsift_error *error)
{
    struct plan *plan = engine->plan;
    if (!engine->reduced && plan_make_trees(plan, error)) {
        engine->reduced =
            reduced_create(&plan->survey, plan->trees, engine->backends.cpu->pool, error);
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
        (void)grid_prepare_batch(&plan->survey, plan->width, &engine->batch, &error);
    if (plan->can_reduce)
        (void)prepare_reduced(engine, &error);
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
    const struct settings *used = &engine->backends.settings;
    if (has_gpu && used->threads > 1 && used->method == METHOD_REDUCED &&
        engine->plan->can_reduce && workload.sets >= LEAST_SHARED_SETS &&
        engine->plan->block_count <= MOST_SHARED_BLOCKS)
        engine->worker_count = MIN(used->threads, MAX_WORKERS);
    engine->worker_sets = step_pacer(engine->worker_count);
    return engine;
}

static void describe_set(struct engine *engine, size_t index, const union parameters *parameters,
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

static bool begin_group(struct engine *engine, const struct engine_request *request,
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
        describe_set(engine, i, &request->parameters[request->done + i], request->varied);
        group->stages[i] = STAGE_GRID_DUE;
    }
    double budget =
        request->varied ? BRIEF_POINT_BUDGET : budget_share * survey_point_count(&plan->survey);
    return !group->reducing || (prepare_reduced(engine, error) &&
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
    batch_begin(&engine->batch, &engine->plan->survey.frame,
                &engine->group.components[first_set * set_width], sets * set_width, width);
    engine->batch.depth = engine->group.depth;
}

static bool step_reduced(struct engine *engine, const struct engine_request *request,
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
    return engine->plan->can_reduce &&
           (engine->backends.gpu || engine->plan->survey.area_count > 1);
}

static void warn_of_grid(struct engine *engine)
{
    const double noticeable_points = 1e9;
    if (engine->warned_of_grid || survey_point_count(&engine->plan->survey) < noticeable_points)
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
        grid_negligible_bits(&plan->survey, &group->galaxies[group->current],
                             plan_stripe_volume(engine->plan),
                             negligible_shares[settings->precision], group->negligible_bits);
    return !checks_grid(engine) ||
           (prepare_reduced(engine, error) &&
            cross_check_begin(&engine->check, &group->galaxies[group->current],
                              &group->components[group->current * width], error));
}

static bool sum_grid_increment(struct engine *engine, struct grid_position *position,
                               struct starsift_error *error)
{
    const struct survey *survey = &engine->plan->survey;
    const struct settings *settings = &engine->backends.settings;
    struct backend *backend = engine->backends.chosen;
    struct batch *batch = &engine->batch;
    double started = system_seconds();
    begin_batch(engine, engine->group.current, 1, engine->plan->width);
    memcpy(batch->negligible_bits, engine->group.negligible_bits, sizeof batch->negligible_bits);
    double points = engine->grid_points.size;
    if (!engine->backends.gpu) // every thread gets a tile, however long that takes
        points = fmax(points, grid_tile_points(survey) * engine->plan->width *
                                  fmin(settings->threads, system_core_count()));
    if (!grid_fill(survey, position, points, settings->r_increment, batch, error) ||
        !backend->start(backend, batch, error))
        return false;
    // The first increment is over too soon to hide this.
    bool checks = checks_grid(engine) && grid_is_started(position);
    if ((checks && !cross_check_work(&engine->check, error)) ||
        !backend->finish(backend, batch, error))
        return false;
    grid_advance(survey, position, batch);
    pacer_observe(&engine->grid_points, batch->points, system_seconds() - started);
    return true;
}

static bool step_grid(struct engine *engine, struct engine_request *request,
                      struct starsift_error *error)
{
    const struct plan *plan = engine->plan;
    struct grid_position *position = &request->position;
    if (!grid_is_finished(&plan->survey, position))
        return sum_grid_increment(engine, position, error);
    if (checks_grid(engine) && !reduced_is_finished(engine->reduced))
        return cross_check_work(&engine->check, error);
    if (checks_grid(engine) && !cross_check_judge(&engine->check, position, error))
        return false;
    if (!grid_is_started(position))
        return true;
    struct set_sums sums = {.points = survey_point_count(&plan->survey) * plan->width};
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
        return step_reduced(engine, request, error);
    if (stage == STAGE_GRID_DUE)
        return begin_grid(engine, error);
    if (stage == STAGE_ON_GRID)
        return step_grid(engine, request, error);
    if (stage == STAGE_INTEGRATED)
        return step_stars(engine, request, error);
    finish_set(engine, request);
    return true;
}

static bool step_alone(struct engine *engine, struct engine_request *request,
                       struct starsift_error *error)
{
    struct group *group = &engine->group;
    double started = system_seconds();
    bool going = group->current < group->count || begin_group(engine, request, error);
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

static void note_warning(void *engine, const char *message)
{
    (void)message;
    ((struct engine *)engine)->worker_warned = true;
}

// NULL on failure.
static struct engine *worker_create(struct engine *engine)
{
    struct starsift_error error;
    struct engine *worker = allocate(1, sizeof *worker, &error);
    if (!worker)
        return NULL;
    struct settings settings = engine->backends.settings;
    settings.threads = 1;
    worker->plan = engine->plan;
    worker->warnings = &engine->worker_warnings;
    worker->group_sets = step_pacer(WORKER_SETS);
    worker->reduced_points = engine->reduced_points;
    worker->star_units = step_pacer(WORKER_SETS * (double)engine->plan->block_count);
    if (backends_open(&worker->backends, worker->plan, settings, (struct workload){0},
                      worker->warnings, &error))
        return worker;
    engine_close(worker);
    return NULL;
}

struct sharing {
    struct engine *engine;
    const struct engine_request *request;
    size_t end, piece;
    atomic_size_t next;
    atomic_bool is_spoilt;
};

static void work(void *context, size_t index)
{
    struct sharing *sharing = context;
    struct engine **workers = sharing->engine->workers;
    struct engine *worker = workers[index] ? workers[index] : worker_create(sharing->engine);
    struct starsift_error error;
    workers[index] = worker;
    bool going = worker != NULL;
    for (size_t first = 0;
         going && (first = atomic_fetch_add(&sharing->next, sharing->piece)) < sharing->end;) {
        struct engine_request piece = {MIN(sharing->piece, sharing->end - first),
                                       sharing->request->parameters + first,
                                       .results = sharing->request->results + first};
        const struct group *group = &worker->group;
        while (going && piece.done < piece.count)
            going = step_alone(worker, &piece, &error) &&
                    (group->reducing || group->current == group->count ||
                     group->stages[group->current] == STAGE_INTEGRATED);
    }
    if (!going)
        sharing->is_spoilt = true;
}

// If a set needs the grid or anything goes wrong, the step is dropped and the engine goes on alone.
static bool step_workers(struct engine *engine, struct engine_request *request,
                         struct starsift_error *error)
{
    if (!plan_make_trees(engine->plan, error))
        return false;
    double started = system_seconds();
    size_t workers = (size_t)engine->worker_count;
    size_t count = pacer_count(&engine->worker_sets, 1, request->count - request->done);
    struct sharing sharing = {engine, request, request->done + count,
                              MIN(WORKER_SETS, (count + workers - 1) / workers),
                              .next = request->done};
    engine->worker_warnings = (struct warnings){note_warning, engine};
    pool_run(engine->backends.cpu->pool, work, &sharing, workers, 1);
    double seconds = system_seconds() - started;
    pacer_observe(&engine->worker_sets, (double)count, seconds);
    if (sharing.is_spoilt || engine->worker_warned) {
        engine->worker_count = 0;
        return !engine->worker_warned ||
               checked_backend_blame(engine->backends.checked_gpu, 1, error);
    }
    struct engine_times times = {0};
    struct gpu *gpu = engine->backends.gpu;
    for (struct engine **worker = engine->workers; worker < engine->workers + workers; worker++) {
        times.integral_seconds += (*worker)->times.integral_seconds;
        times.likelihood_seconds += (*worker)->times.likelihood_seconds;
        gpu->longest_launch_seconds =
            fmax(gpu->longest_launch_seconds, (*worker)->backends.gpu->longest_launch_seconds);
    }
    double share = times.integral_seconds / (times.integral_seconds + times.likelihood_seconds);
    engine->times.integral_seconds += share * seconds;
    engine->times.likelihood_seconds += (1 - share) * seconds;
    request->done += count;
    return true;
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
    return is_shared ? step_workers(engine, request, error) : step_alone(engine, request, error);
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
    bool going = begin_group(engine, &request, error);
    for (int k = 0; going && k < engine->plan->width; k++)
        if (!wanted[k])
            reduced_skip(engine->reduced, 0, k);
    while (going && group->reducing)
        going = step_reduced(engine, &request, error);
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
    describe_set(engine, 0, parameters, NULL);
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
