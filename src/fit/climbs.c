#include "fit/climbs.h"

#include "fit/leap.h"

enum { GRAIN_CLIMBS = 16 };

struct step {
    struct objective *objective;
    const struct climb_rules *rules;
    struct climb *climbs[MAX_CLIMBS];
};

static void ask_climb(void *context, size_t i)
{
    const struct step *step = context;
    step->objective->sets[i] = climb_trial(step->climbs[i], step->rules);
    step->objective->spans[i] = climb_jump_span(step->climbs[i]);
}

static void tell_climb(void *context, size_t i)
{
    const struct step *step = context;
    const struct objective *objective = step->objective;
    climb_advance(step->climbs[i], step->rules, &objective->sets[i], &objective->results[i],
                  &objective->gradients[i]);
}

bool climbs_step(struct climb *climbs, int count, const struct climb_rules *rules,
                 struct objective *objective, enum stage stage, size_t *stepped,
                 struct starsift_error *error)
{
    struct step step = {objective, rules, {NULL}};
    *stepped = 0;
    for (int i = 0; i < count; i++)
        if (climbs[i].phase != CLIMB_FINISHED)
            step.climbs[(*stepped)++] = &climbs[i];
    if (*stepped == 0)
        return true;
    if (!objective_prepare(objective, stage, *stepped, error))
        return false;
    struct pool *pool = engine_backends(objective->engine)->cpu->pool;
    pool_run(pool, ask_climb, &step, *stepped, GRAIN_CLIMBS);
    if (!objective_evaluate(objective, stage, *stepped, error))
        return false;
    if (objective->is_stopped)
        return true;
    // Only a point that would be kept is worth judging.
    for (size_t i = 0; i < *stepped; i++) {
        objective->results[i].flaw = (struct flaw){.kind = FLAW_NONE};
        if (stage == STAGE_EXACT && objective->results[i].fitness >= step.climbs[i]->fitness &&
            !objective_judge(objective, i, error))
            return false;
    }
    pool_run(pool, tell_climb, &step, *stepped, GRAIN_CLIMBS);
    return true;
}

bool climbs_advance(struct climb *climbs, struct heights *heights, int count,
                    const struct climb_rules *rules, struct objective *objective, enum stage stage,
                    size_t *evaluations, struct starsift_error *error)
{
    if (!climbs_leap(climbs, heights, count, rules, objective, stage, evaluations, error))
        return false;
    if (*evaluations > 0)
        return true;
    if (!climbs_step(climbs, count, rules, objective, stage, evaluations, error))
        return false;
    for (int i = 0; heights && i < count; i++)
        heights_note(&heights[i], &climbs[i]);
    *evaluations = objective->is_stopped ? 0 : *evaluations;
    return true;
}
