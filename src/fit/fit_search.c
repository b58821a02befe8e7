// The course of a fit's search: its first starts, its rounds and its rivals, within a time limit.
#include "fit/fit_state.h"

#include <math.h>

// Of a time limit. The rest is for making the best exact, and for the errors.
static const double rounds_share = 0.7;

bool fit_sound_fitness(struct fit *fit, const union parameters *parameters, double *fitness,
                       struct starsift_error *error)
{
    struct objective *objective = &fit->objective;
    if (!objective_prepare(objective, STAGE_EXACT, 1, error))
        return false;
    objective->sets[0] = *parameters;
    if (!engine_try(objective->engine, fit->bundle, parameters, objective->results, NULL, error) ||
        !objective_judge(objective, 0, error))
        return false;
    *fitness =
        flaw_is_of_model(objective->results->flaw) ? FAILED_FITNESS : objective->results->fitness;
    return true;
}

// The workunit's values, and an old checkpoint's climbs. The fine lattice brings them most of the
// way for a fraction of the cost, unless the stars are few or it would widen a stream.
static bool adopt_starts(struct fit *fit, struct starsift_error *error)
{
    const size_t few_stars = 5000;
    const struct search_checkpoint *checkpoint = &fit->checkpoint;
    const union parameters *starts[1 + COUNT_OF(checkpoint->old_climbs)];
    int count = 0;
    if (fit->search.uses_start)
        starts[count++] = &fit->search.start;
    for (int i = 0; i < checkpoint->old_count; i++)
        starts[count++] = &checkpoint->old_climbs[i].parameters;
    enum stage stage = fit->problem->star_count > few_stars ? STAGE_FINE : STAGE_EXACT;
    if (count > 0 && !objective_prepare(&fit->objective, stage, 1, error))
        return false;
    for (int i = 0; i < count; i++)
        stage = stage == STAGE_FINE && objective_resolves(&fit->objective, starts[i]) ? STAGE_FINE
                                                                                      : STAGE_EXACT;
    for (int i = 0; i < count; i++)
        if (!search_adopt(&fit->search, starts[i], stage, error))
            return false;
    return true;
}

// A lattice may have led away from the workunit's values to something worse.
static bool climb_start_if_better(struct fit *fit, struct starsift_error *error)
{
    struct search *search = &fit->search;
    const struct optimum *best = optima_best(&search->optima);
    double fitness = FAILED_FITNESS;
    if (!search->uses_start || fit->objective.is_stopped || search->evaluations[STAGE_FINE] == 0)
        return true;
    return fit_sound_fitness(fit, &search->start, &fitness, error) &&
           (fitness <= (best ? best->fitness[STAGE_EXACT] : FAILED_FITNESS) ||
            (search_adopt(search, &search->start, STAGE_EXACT, error) &&
             search_perform(search, &fit->objective, error)));
}

static void allow_share(struct fit *fit, double share)
{
    double limit = fit->result.request.time_limit;
    fit->deadline = limit > 0 ? share * limit : INFINITY;
}

// Nobody reads a task's.
static bool find_rivals(struct fit *fit, struct starsift_error *error)
{
    const struct search *search = &fit->search;
    if (fit->result.request.is_task || fit->objective.is_stopped || !optima_best(&search->optima))
        return true;
    fit->objective.last_poll = -INFINITY; // the search so far is worth a checkpoint
    allow_share(fit, 1);
    return rivals_find(&fit->result.rivals, search, &fit->objective,
                       !search->wanted_starts && !search->has_rounds, error);
}

// The rivals are found anew, as the best may have changed.
static bool reopen_search(struct fit *fit, struct starsift_error *error)
{
    fit->search.evaluations[STAGE_COARSE] += (double)fit->result.rivals.evaluations;
    fit->result.rivals = (struct rivals){0};
    fit->search.is_closing = false;
    allow_share(fit, rounds_share);
    return search_perform(&fit->search, &fit->objective, error) && find_rivals(fit, error);
}

// Only from where a search ends by itself, and one with more starts pauses there to do the same.
// So each holds all the work of any shorter one, the default among them.
static bool follow_rivals(struct fit *fit, struct starsift_error *error)
{
    const double least_lead = 1e-3; // in ln L
    struct search *search = &fit->search;
    const struct rivals *rivals = &fit->result.rivals;
    double before = FAILED_FITNESS;
    while (search->has_rounds && search_ends_by_itself(search) && rivals->count > 0 &&
           rivals->list->margin <= -least_lead &&
           optima_best(&search->optima)->fitness[STAGE_EXACT] > before) {
        before = optima_best(&search->optima)->fitness[STAGE_EXACT];
        if (!search_adopt(search, &rivals->list->parameters, STAGE_EXACT, error) ||
            !reopen_search(fit, error))
            return false;
    }
    if (fit->objective.is_stopped || !search->pauses || search->starts >= search->wanted_starts)
        return true;
    search->pauses = false;
    return reopen_search(fit, error);
}

// This is no part of the whole search, which a later call is to go on with.
static bool close_early(struct fit *fit, struct starsift_error *error)
{
    struct search *search = &fit->search;
    fit->result.ending = FIT_OUT_OF_TIME;
    search_checkpoint_save(&fit->checkpoint);
    fit->checkpoint.may_save = fit->objective.is_stopped = false;
    int ended = 0;
    for (int i = 0; search->stage == STAGE_COARSE && i < search->climb_count; i++)
        ended += search->climbs[i].phase == CLIMB_FINISHED;
    fit->has_ended_round = search->starts > 0 || 2 * ended > search->climb_count;
    search_close(search);
    allow_share(fit, 1);
    return search_perform(search, &fit->objective, error);
}

bool fit_search(struct fit *fit, struct starsift_error *error)
{
    struct search *search = &fit->search;
    if (!fit->is_resumed)
        search->pauses =
            search->has_rounds && search->wanted_starts && !fit->result.request.is_task;
    allow_share(fit, search->has_rounds ? rounds_share : 1);
    return (fit->is_resumed || adopt_starts(fit, error)) &&
           search_perform(search, &fit->objective, error) && climb_start_if_better(fit, error) &&
           find_rivals(fit, error) && follow_rivals(fit, error) &&
           (!fit->objective.is_stopped || fit->result.ending == FIT_STOPPED ||
            close_early(fit, error));
}
