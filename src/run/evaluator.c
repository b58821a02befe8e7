#include "run/evaluator.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/pacer.h"
#include "base/system.h"
#include "integral/grid.h"
#include "run/cross_check.h"

enum { MAX_GROUP_SETS = 64, MAX_STEP_UNITS = 1 << 15 };

static const double step_seconds = 0.1;

// A point in a small box costs about twice one of the grid's. So giving up on the reduced method at
// this share of the grid's points wastes half of the grid's time at most.
static const double budget_share = 0.25;

struct member {
    bool integrated;
    struct set_result result;
    struct kahan log2_sums[MAX_COMPONENTS + 1]; // as in struct star_batch
};

struct group {
    size_t count;
    bool reducing;
    size_t units_done;   // of the stars, over the whole group
    size_t blocks_ahead; // whose probabilities were worked out while a GPU summed the grid
    double seconds;
    struct member members[MAX_GROUP_SETS];
    struct galaxy galaxies[MAX_GROUP_SETS];
    struct mixture mixtures[MAX_GROUP_SETS];
    struct component components[MAX_REDUCED_INTEGRALS];
};

struct evaluator {
    struct plan *plan;
    struct pacer group_sets, grid_points, reduced_points, star_units, star_fills;
    struct evaluator_times times;
    struct batch batch;
    double *star_sums;
    double *probabilities;           // of every star, if they are worked out ahead
    struct cross_check *cross_check; // for a grid on a GPU
    bool warned_of_grid;
    struct group group;
};

static struct pacer step_pacer(double first_size)
{
    return (struct pacer){.target_seconds = step_seconds, .size = first_size};
}

static bool allocate_buffers(struct evaluator *evaluator, struct starsift_error *error)
{
    struct plan *plan = evaluator->plan;
    size_t width = (size_t)plan->width;
    evaluator->star_sums = allocate(MAX_STEP_UNITS * (width + 1), sizeof(double), error);
    if (!evaluator->star_sums || !plan->checked_gpu || plan->settings.method != METHOD_GRID)
        return evaluator->star_sums != NULL;
    if (reduced_is_possible(&plan->survey)) {
        evaluator->cross_check = cross_check_create(plan, error);
        if (!evaluator->cross_check)
            return false;
    }
    if (!plan->settings.gpu_likelihood) {
        evaluator->probabilities =
            allocate(plan->stars->block_count * width * BLOCK_STARS, sizeof(double), error);
        if (!evaluator->probabilities)
            return false;
    }
    return grid_prepare_batch(&plan->survey, plan->width, &evaluator->batch, error);
}

struct evaluator *evaluator_create(struct plan *plan, struct starsift_error *error)
{
    struct evaluator *evaluator = allocate(1, sizeof *evaluator, error);
    if (!evaluator)
        return NULL;
    evaluator->plan = plan;
    // The first steps are sized for the slowest machines.
    evaluator->group_sets = step_pacer(1);
    double gpu_points = plan->settings.precision == PRECISION_SINGLE ? 1e10 : 3e9;
    evaluator->grid_points = step_pacer(plan->gpu ? gpu_points : 1e7);
    evaluator->reduced_points = step_pacer(1e7);
    evaluator->star_units = evaluator->star_fills = step_pacer(64);

    if (!allocate_buffers(evaluator, error)) {
        evaluator_free(evaluator);
        return NULL;
    }
    return evaluator;
}

void evaluator_free(struct evaluator *evaluator)
{
    if (!evaluator)
        return;
    batch_free(&evaluator->batch);
    cross_check_free(evaluator->cross_check);
    free(evaluator->star_sums);
    free(evaluator->probabilities);
    free(evaluator);
}

struct evaluator_times evaluator_times(const struct evaluator *evaluator)
{
    return evaluator->times;
}

// The member whose stars are summed next; the group's count once all are done.
static size_t current_member(const struct evaluator *evaluator)
{
    return evaluator->group.units_done / evaluator->plan->stars->block_count;
}

static bool begin_group(struct evaluator *evaluator, const double *sets, size_t set_count,
                        const struct run_state *state, struct starsift_error *error)
{
    struct plan *plan = evaluator->plan;
    struct group *group = &evaluator->group;
    size_t width = (size_t)plan->width, first = state->finished.count;
    if (group->count > 0)
        pacer_observe(&evaluator->group_sets, (double)group->count, group->seconds);
    group->reducing = plan->reduced && !grid_is_started(&state->position);
    size_t room = MIN(MAX_GROUP_SETS, MAX_REDUCED_INTEGRALS / width);
    group->count = group->reducing ? pacer_count(&evaluator->group_sets, 1, room) : 1;
    group->count = MIN(group->count, set_count - first);
    group->units_done = group->blocks_ahead = 0;
    group->seconds = 0;

    for (size_t i = 0; i < group->count; i++) {
        const double *set = sets + (first + i) * (size_t)plan->workunit->free_count;
        union parameters parameters = workunit_parameters(plan->workunit, set);
        galaxy_init(&group->galaxies[i], &plan->workunit->model, &parameters);
        components_init(&group->components[i * width], &group->galaxies[i]);
        mixture_init(&group->mixtures[i], &group->galaxies[i]);
        group->members[i] = (struct member){0};
    }
    if (evaluator->cross_check)
        return cross_check_begin(evaluator->cross_check, group->galaxies, group->components, error);
    double budget = budget_share * survey_point_count(&plan->survey);
    return !group->reducing ||
           reduced_begin(plan->reduced, group->galaxies, group->count, budget, error);
}

// Completes a member's integrals from the backend's sums, which lack the aux term.
static void set_integrals(struct evaluator *evaluator, size_t index, const struct set_sums *sums)
{
    const struct plan *plan = evaluator->plan;
    struct mixture *mixture = &evaluator->group.mixtures[index];
    struct member *member = &evaluator->group.members[index];
    double aux = aux_sum(plan->aux_moments, mixture->aux_a, mixture->aux_b, mixture->aux_c);
    double worst = 0;
    for (int k = 0; k < plan->width; k++) {
        double integral = sums->moments[k][MOMENT_VALUE] + (k == 0 ? aux : 0);
        mixture->integrals[k] = member->result.integrals[k] = integral;
        worst = fmax(worst, sums->errors[k] / fabs(integral));
    }
    member->result.estimated_error = (worst + plan->stars->rules.tolerance) / log(10);
    member->result.points = sums->points;
    member->integrated = true;
}

static void begin_batch(struct evaluator *evaluator, size_t first_member, size_t members, int width)
{
    size_t set_width = (size_t)evaluator->plan->width;
    batch_begin(&evaluator->batch, &evaluator->plan->survey.frame,
                &evaluator->group.components[first_member * set_width], members * set_width, width);
}

static void warn_of_grid(struct evaluator *evaluator)
{
    const double noticeable_points = 1e9;
    if (evaluator->warned_of_grid ||
        survey_point_count(&evaluator->plan->survey) < noticeable_points)
        return;
    evaluator->warned_of_grid = true;
    warn(evaluator->plan->warnings,
         "a set needs the whole grid, which is slow; does a stream lie wholly inside a cut?");
}

static bool step_reduced(struct evaluator *evaluator, struct starsift_error *error)
{
    struct plan *plan = evaluator->plan;
    struct group *group = &evaluator->group;
    struct batch *batch = &evaluator->batch;
    double started = system_seconds();
    begin_batch(evaluator, 0, group->count, 1);
    if (!reduced_step(plan->reduced, plan->integral_backend, evaluator->reduced_points.size, batch,
                      error))
        return false;
    if (batch->job_count > 0)
        pacer_observe(&evaluator->reduced_points, batch->points, system_seconds() - started);
    group->reducing = !reduced_is_finished(plan->reduced);
    for (size_t i = 0; !group->reducing && i < group->count; i++) {
        struct set_sums sums = reduced_sums(plan->reduced, i);
        if (sums.vouched)
            set_integrals(evaluator, i, &sums);
        else
            warn_of_grid(evaluator);
    }
    return true;
}

// A paced number of the units from `first` up to `end`.
static struct star_batch next_stars(struct evaluator *evaluator, size_t first, size_t end)
{
    return (struct star_batch){
        .stars = evaluator->plan->stars,
        .components = evaluator->group.components,
        .mixtures = evaluator->group.mixtures,
        .set_count = evaluator->group.count,
        .width = evaluator->plan->width,
        .depth = 1,
        .first_unit = first,
        .unit_count = pacer_count(&evaluator->star_units, 1, MIN(end - first, MAX_STEP_UNITS)),
        .sums = evaluator->star_sums,
    };
}

// The stars' probabilities need no integrals, so the CPU works on them while it would be waiting.
static void work_ahead(struct evaluator *evaluator)
{
    struct group *group = &evaluator->group;
    size_t block_count = evaluator->plan->stars->block_count;
    if (!evaluator->probabilities || group->blocks_ahead == block_count)
        return;
    double started = system_seconds();
    struct star_batch stars = next_stars(evaluator, group->blocks_ahead, block_count);
    cpu_star_probabilities(evaluator->plan->cpu, &stars, evaluator->probabilities);
    group->blocks_ahead += stars.unit_count;
    pacer_observe(&evaluator->star_units, (double)stars.unit_count, system_seconds() - started);
}

static bool sum_grid_increment(struct evaluator *evaluator, struct grid_position *position,
                               struct starsift_error *error)
{
    struct plan *plan = evaluator->plan;
    struct backend *backend = plan->integral_backend;
    struct batch *batch = &evaluator->batch;
    double started = system_seconds();
    begin_batch(evaluator, current_member(evaluator), 1, plan->width);
    double points = evaluator->grid_points.size;
    if (!plan->gpu) // every thread gets a tile, however long that takes
        points = fmax(points, grid_tile_points(&plan->survey) * plan->width *
                                  fmin(plan->settings.threads, system_core_count()));
    if (!grid_fill(&plan->survey, position, points, plan->settings.r_increment, batch, error) ||
        !backend->start(backend, batch, error))
        return false;
    work_ahead(evaluator);
    // The first increment is over too soon to hide this.
    bool checks = evaluator->cross_check && grid_is_started(position);
    if ((checks && !cross_check_work(evaluator->cross_check, error)) ||
        !backend->finish(backend, batch, error))
        return false;
    grid_advance(&plan->survey, position, batch);
    pacer_observe(&evaluator->grid_points, batch->points, system_seconds() - started);
    return true;
}

static bool step_grid(struct evaluator *evaluator, struct grid_position *position,
                      struct starsift_error *error)
{
    const struct plan *plan = evaluator->plan;
    if (!grid_is_finished(&plan->survey, position))
        return sum_grid_increment(evaluator, position, error);
    struct cross_check *check = evaluator->cross_check;
    if (check && !cross_check_is_ready(check))
        return cross_check_work(check, error);
    if (check && !cross_check_judge(check, position, error))
        return false;
    if (!grid_is_started(position))
        return true;
    struct set_sums sums = {.points = survey_point_count(&plan->survey) * plan->width};
    for (int k = 0; k < plan->width; k++)
        sums.moments[k][MOMENT_VALUE] = kahan_total(position->sums[k]);
    set_integrals(evaluator, current_member(evaluator), &sums);
    return true;
}

static void finish_member(const struct plan *plan, struct member *member, struct run_state *state)
{
    result_set_likelihoods(&member->result, member->log2_sums, plan->width,
                           plan->stars->star_count);
    results_append(&state->finished, &member->result);
    state->position = (struct grid_position){0};
}

static bool step_stars(struct evaluator *evaluator, struct run_state *state,
                       struct starsift_error *error)
{
    struct plan *plan = evaluator->plan;
    struct group *group = &evaluator->group;
    size_t block_count = plan->stars->block_count, end = current_member(evaluator);
    while (end < group->count && group->members[end].integrated)
        end++;

    bool known = group->units_done < group->blocks_ahead;
    double started = system_seconds();
    struct star_batch stars =
        next_stars(evaluator, group->units_done, known ? group->blocks_ahead : end * block_count);
    if (known)
        cpu_star_logarithms(plan->cpu, &stars, evaluator->probabilities);
    else if (plan->star_backend->sum_stars(plan->star_backend, &stars, error))
        pacer_observe(&evaluator->star_units, (double)stars.unit_count, system_seconds() - started);
    else
        return false;

    const double *sum = stars.sums;
    for (size_t unit = 0; unit < stars.unit_count; unit++) {
        struct member *member = &group->members[current_member(evaluator)];
        for (int k = 0; k <= plan->width; k++)
            kahan_add(&member->log2_sums[k], *sum++);
        if (++group->units_done % block_count == 0)
            finish_member(plan, member, state);
    }
    return true;
}

static void fill_stars(struct evaluator *evaluator)
{
    struct plan *plan = evaluator->plan;
    double started = system_seconds();
    size_t blocks = pacer_count(&evaluator->star_fills, 1, plan->stars->block_count);
    plan_fill_stars(plan, blocks);
    double seconds = system_seconds() - started;
    pacer_observe(&evaluator->star_fills, (double)blocks, seconds);
    evaluator->times.likelihood_seconds += seconds;
}

bool evaluator_step(struct evaluator *evaluator, const double *sets, size_t set_count,
                    struct run_state *state, struct starsift_error *error)
{
    if (evaluator->plan->filled_blocks < evaluator->plan->stars->block_count) {
        fill_stars(evaluator);
        return true;
    }
    struct group *group = &evaluator->group;
    double started = system_seconds();
    if (current_member(evaluator) == group->count &&
        !begin_group(evaluator, sets, set_count, state, error))
        return false;

    bool stepped = false;
    double *account = &evaluator->times.integral_seconds;
    if (group->reducing) {
        stepped = step_reduced(evaluator, error);
    } else if (!group->members[current_member(evaluator)].integrated) {
        stepped = step_grid(evaluator, &state->position, error);
    } else {
        stepped = step_stars(evaluator, state, error);
        account = &evaluator->times.likelihood_seconds;
    }
    double seconds = system_seconds() - started;
    *account += seconds;
    group->seconds += seconds;
    return stepped;
}
