#include "fit/leap.h"

#include <string.h>
#include <sys/param.h>

#include "base/system.h"
#include "engine/checked_backend.h"
#include "fit/climbs.h"
#include "fit/leap_layout.h"

// Between two of the CPU's checks. Each takes it as long as a fast GPU needs for 300.
enum { EVALUATIONS_PER_SAMPLE = 16384 };

enum { LEAST_CLIMBS = 32 }; // in a leap; fewer take as long

static const size_t climb_bytes = offsetof(struct climb, gradient); // all but its pointers

struct leap {
    struct objective *objective;
    struct climb *climbs;
    struct heights *heights;
    int places[MAX_CLIMBS]; // of those that take part
    struct climb_batch batch;
};

static bool can_leap(const struct objective *objective)
{
    const struct backends *backends = engine_backends(objective->engine);
    return backends->opened && backends->opened->climb &&
           !checked_backend_is_distrusted(backends->checked_gpu) &&
           model_is_portable(&objective->space->model);
}

static double *block_at(const struct leap *leap, size_t i)
{
    return leap->batch.records + i * leap->batch.record_length;
}

static struct leaper *leaper_at(const struct leap *leap, size_t i)
{
    return (struct leaper *)(block_at(leap, i) + block_length(leap->objective->space));
}

static void pack(const struct leap *leap)
{
    for (size_t i = 0; i < leap->batch.count; i++) {
        const struct climb *climb = &leap->climbs[leap->places[i]];
        struct leaper *leaper = leaper_at(leap, i);
        memcpy(block_at(leap, i), climb->gradient,
               block_length(leap->objective->space) * sizeof(double));
        leaper->climb = *climb;
        leaper->heights = leap->heights ? leap->heights[leap->places[i]] : (struct heights){0};
    }
}

static void unpack(const struct leap *leap)
{
    for (size_t i = 0; i < leap->batch.count; i++) {
        struct climb *climb = &leap->climbs[leap->places[i]];
        const struct leaper *leaper = leaper_at(leap, i);
        memcpy(climb->gradient, block_at(leap, i),
               block_length(leap->objective->space) * sizeof(double));
        memcpy(climb, &leaper->climb, climb_bytes);
        if (leap->heights)
            leap->heights[leap->places[i]] = leaper->heights;
    }
}

// Every climb must have made its steps, and the CPU works out one's fitness again for each
// EVALUATIONS_PER_SAMPLE evaluations. Gives those, or 0 after a mismatch.
static bool check(const struct leap *leap, size_t *evaluations, struct starsift_error *error)
{
    struct objective *objective = leap->objective;
    bool agrees = true;
    for (size_t i = 0; agrees && i < leap->batch.count; i++) {
        const struct climb *climb = &leaper_at(leap, i)->climb;
        long steps = (long)climb->evaluations - leap->climbs[leap->places[i]].evaluations;
        agrees = climb_is_intact(climb, objective->space) && steps > 0 &&
                 (climb->phase == CLIMB_FINISHED ? steps <= LEAP_STEPS : steps == LEAP_STEPS);
        *evaluations += (size_t)steps;
        objective->sets_to_sample -= steps;
        if (!agrees || objective->sets_to_sample >= 0)
            continue;
        objective->sets_to_sample = EVALUATIONS_PER_SAMPLE;
        if (climb->fitness != FAILED_FITNESS &&
            !estimate_check(&objective->estimator, objective->engine, leap->batch.lattice,
                            objective->space->bundle, &climb->parameters, climb->fitness, &agrees,
                            error))
            return false;
    }
    if (!agrees)
        *evaluations = 0;
    return agrees ||
           checked_backend_blame(engine_backends(objective->engine)->checked_gpu, 1, error);
}

static bool run(struct leap *leap, const struct climb_rules *rules, struct starsift_error *error)
{
    struct objective *objective = leap->objective;
    const struct space *space = objective->space;
    struct climb_batch *batch = &leap->batch;
    struct leap_plan plan = {.resolution = rules->resolution,
                             .least_gain = rules->least_gain,
                             .target = rules->target,
                             .patience = rules->patience,
                             .never_hops = rules->never_hops,
                             .is_brief = rules->is_brief,
                             .space = *space};
    estimation_init(&plan.estimation, space->problem, batch->lattice, space->bundle);
    struct galaxy galaxy;
    struct set_scratch scratch = {0};
    describe_set(&plan.estimation, &leap->climbs[leap->places[0]].parameters, &scratch, &galaxy);
    batch->record_length = block_length(space) + sizeof(struct leaper) / sizeof(double);
    batch->scratch_length = sizeof(struct leap_scratch) / sizeof(double);
    if (!RESERVE(objective->records, objective->record_capacity,
                 batch->count * batch->record_length, error))
        return false;
    batch->records = objective->records;
    pack(leap);
    struct climb_batch planned = *batch;
    planned.components = galaxy.components;
    planned.width = model_component_count(&space->model);
    planned.plan = &plan;
    planned.plan_size = sizeof plan;
    struct gpu *gpu = engine_backends(objective->engine)->opened;
    return gpu->climb(gpu, &planned, error);
}

bool climbs_leap(struct climb *climbs, struct heights *heights, int count,
                 const struct climb_rules *rules, struct objective *objective, enum stage stage,
                 size_t *evaluations, struct starsift_error *error)
{
    *evaluations = 0;
    if (stage == STAGE_EXACT || !can_leap(objective) || !objective_may_go_on(objective))
        return true;
    struct leap leap = {objective, climbs, heights, .batch.lattice = objective->lattices[stage]};
    size_t most =
        MAX(LEAST_CLIMBS, pacer_count(&objective->leap_pacers[stage], LEAP_STEPS, MAX_CLIMBS));
    for (int i = 0; i < count && leap.batch.count < most; i++)
        if (climbs[i].phase != CLIMB_FINISHED)
            leap.places[leap.batch.count++] = i;
    if (leap.batch.count == 0)
        return true;
    double started = system_seconds();
    if (!run(&leap, rules, error)) {
        if (can_leap(objective))
            return false;
        warn(engine_warnings(objective->engine), "%s; the host steps the climbs instead",
             error->message);
        return true;
    }
    if (!check(&leap, evaluations, error))
        return false;
    if (*evaluations > 0)
        unpack(&leap);
    double seconds = system_seconds() - started;
    pacer_observe(&objective->leap_pacers[stage], (double)*evaluations, seconds);
    objective->coarse_seconds += stage == STAGE_COARSE ? seconds : 0;
    return true;
}
