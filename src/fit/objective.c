#include "fit/objective.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/system.h"

// The first lattice is good to a few units of an SDSS stripe's log-likelihood, and the second, at
// five times the cost, to a tenth.
static const double resolution = 1.2; // degrees
static const double coarsenesses[STAGE_EXACT] = {2.5, 1};

static const double step_seconds = 0.05, leap_seconds = 0.2;

void objective_free(struct objective *objective)
{
    for (int stage = 0; stage < STAGE_EXACT; stage++)
        lattice_free(objective->lattices[stage]);
    estimator_free(&objective->estimator);
    soundness_free(objective->soundness);
    free(objective->records);
    free(objective->spans);
    free(objective->sets);
    free(objective->gradients);
    free(objective->results);
}

bool objective_may_go_on(struct objective *objective)
{
    if (!objective->is_stopped &&
        system_seconds() - objective->last_poll >= objective->poll_seconds) {
        objective->is_stopped = !objective->poll(objective->context);
        objective->last_poll = system_seconds();
    }
    return !objective->is_stopped;
}

bool objective_build(struct objective *objective, struct starsift_error *error)
{
    struct lattice **lattices = objective->lattices;
    for (int stage = 0; stage < STAGE_EXACT; stage++) {
        if (!lattices[stage])
            lattices[stage] =
                lattice_create(objective->space->problem, resolution * RADIANS_PER_DEGREE,
                               coarsenesses[stage], error);
        if (!lattices[stage])
            return false;
        objective->pacers[stage] = (struct pacer){.target_seconds = step_seconds, .size = 8};
        objective->leap_pacers[stage] = (struct pacer){.target_seconds = leap_seconds};
    }
    objective->has_stars = lattice_spread_stars(lattices[STAGE_FINE]);
    if (objective->has_stars)
        lattice_take_stars(lattices[STAGE_COARSE], lattices[STAGE_FINE]);
    return true;
}

static bool make_lattices(struct objective *objective, struct starsift_error *error)
{
    bool going = objective_build(objective, error);
    while (going && !objective->has_stars && objective_may_go_on(objective))
        going = objective_build(objective, error);
    return going;
}

bool objective_prepare(struct objective *objective, enum stage stage, size_t count,
                       struct starsift_error *error)
{
    const struct space *space = objective->space;
    size_t room = count;
    for (int i = 0; i < space->dimension; i++)
        room += space->coordinates[i].jumps ? 2 * count : 0;
    if (!RESERVE(objective->spans, objective->span_capacity, count, error))
        return false;
    for (size_t set = 0; set < count; set++)
        objective->spans[set] = 0;
    return RESERVE(objective->sets, objective->set_capacity, room, error) &&
           RESERVE(objective->gradients, objective->gradient_capacity, room, error) &&
           RESERVE(objective->results, objective->result_capacity, room, error) &&
           (stage == STAGE_EXACT || objective->has_stars || make_lattices(objective, error));
}

double objective_resolution(const struct objective *objective, enum stage stage)
{
    return stage == STAGE_EXACT ? 0 : objective->lattices[stage]->resolution;
}

bool objective_resolves(const struct objective *objective, const union parameters *parameters)
{
    for (int k = 0; k < objective->space->problem->model.stream_count; k++)
        if (fabs(parameters->streams[k].sigma) <
            objective_resolution(objective, STAGE_FINE) * fabs(parameters->streams[k].r))
            return false;
    return true;
}

static struct engine_request request_for(const struct objective *objective, size_t first,
                                         size_t count)
{
    return (struct engine_request){
        count, objective->sets + first, objective->results + first, objective->space->bundle,
        .gradients = objective->skips_gradients ? NULL : objective->gradients + first};
}

static bool evaluate_exactly(struct objective *objective, size_t count,
                             struct starsift_error *error)
{
    struct engine_request request = request_for(objective, 0, count);
    while (request.done < count && objective_may_go_on(objective))
        if (!engine_step(objective->engine, &request, error))
            return false;
    if (request.done < count)
        engine_abandon(objective->engine);
    return true;
}

static bool evaluate_on_lattice(struct objective *objective, enum stage stage, size_t count,
                                struct starsift_error *error)
{
    struct pacer *pacer = &objective->pacers[stage];
    for (size_t done = 0; done < count && objective_may_go_on(objective);) {
        struct engine_request request =
            request_for(objective, done, pacer_count(pacer, 1, count - done));
        double started = system_seconds();
        if (!estimate(&objective->estimator, objective->engine, objective->lattices[stage],
                      &request, error))
            return false;
        double seconds = system_seconds() - started;
        pacer_observe(pacer, (double)request.count, seconds);
        objective->coarse_seconds += stage == STAGE_COARSE ? seconds : 0;
        done += request.count;
    }
    return true;
}

bool objective_evaluate(struct objective *objective, enum stage stage, size_t count,
                        struct starsift_error *error)
{
    const struct space *space = objective->space;
    union parameters *sets = objective->sets;
    size_t end = count;
    for (size_t set = 0; set < count; set++)
        for (int i = 0; objective->spans[set] > 0 && i < space->dimension; i++) {
            int index = space->coordinates[i].index;
            if (!space->coordinates[i].jumps)
                continue;
            struct scale scale = parameter_scale(&space->problem->model, &sets[set], index);
            double step = objective->spans[set] * scale_slope(&scale, sets[set].values[index]);
            sets[end] = sets[end + 1] = sets[set];
            sets[end++].values[index] -= step;
            sets[end++].values[index] += step;
        }
    if (!(stage == STAGE_EXACT ? evaluate_exactly(objective, end, error)
                               : evaluate_on_lattice(objective, stage, end, error)))
        return false;
    end = count;
    for (size_t set = 0; !objective->is_stopped && set < count; set++)
        for (int i = 0; objective->spans[set] > 0 && i < space->dimension; i++) {
            int index = space->coordinates[i].index;
            if (!space->coordinates[i].jumps)
                continue;
            double below = objective->results[end].fitness,
                   above = objective->results[end + 1].fitness;
            if (below != FAILED_FITNESS && above != FAILED_FITNESS)
                objective->gradients[set].values[index] =
                    (above - below) / (sets[end + 1].values[index] - sets[end].values[index]);
            end += 2;
        }
    return true;
}

bool objective_judge(struct objective *objective, size_t set, struct starsift_error *error)
{
    if (!objective->soundness)
        objective->soundness = soundness_create(objective->engine, error);
    return objective->soundness && soundness_judge(objective->soundness, &objective->sets[set],
                                                   &objective->results[set], error);
}
