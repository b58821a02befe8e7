// What a fit has to show when its search has ended, or why it has nothing.
#include "fit/fit_state.h"

#include <math.h>
#include <sys/param.h>

#include "fit/admission.h"

static bool refuse_flaw(struct flaw flaw, struct starsift_error *error)
{
    return fail(error, STARSIFT_BAD_INPUT, "cannot fit: %s", flaw_text(flaw).text);
}

static bool fail_early(const struct fit *fit, struct starsift_error *error)
{
    return fail(error, STARSIFT_STOPPED, "%s before it had a fit to show%s",
                fit->result.ending == FIT_STOPPED ? "the search was stopped"
                                                  : "the time limit ended the search",
                fit->result.ending == FIT_STOPPED ? "" : "; give it longer");
}

static bool refuse_failed_climbs(const struct search *search, struct starsift_error *error)
{
    for (int i = 0; i < search->optima.count; i++)
        if (search->optima.list[i].flaw.kind > FLAW_NOT_FINITE)
            return refuse_flaw(search->optima.list[i].flaw, error);
    return fail(error, STARSIFT_BAD_INPUT, "%s",
                !search->has_rounds ? "the workunit's own values have no finite fitness to climb "
                                      "from; try --start random"
                : search->optima.count > search->uses_start
                    ? "the best starts have no finite fitness on the workunit's own grid; give it "
                      "more steps, or the search more starts"
                    : "none of the starts has a finite fitness");
}

// Keeps these parameters if they are sound, and better than *best.
static bool consider(struct fit *fit, const union parameters *parameters, double *best,
                     struct starsift_error *error)
{
    double fitness = FAILED_FITNESS;
    union parameters admitted = *parameters;
    (void)space_admit(&fit->search.space, &admitted);
    if (!fit_sound_fitness(fit, &admitted, &fitness, error))
        return false;
    if (fitness > *best) {
        *best = fitness;
        fit->result.parameters = admitted;
    }
    return true;
}

// Of a search that was cut short: the best of its optima, its climbs in hand and its start. A time
// limit must have let some climb end, or a mere starting point would pass for a fit.
static bool settle_early(struct fit *fit, struct starsift_error *error)
{
    enum { MOST_TRIES = 8 };
    const struct search *search = &fit->search;
    const struct optimum *ranked[MAX_OPTIMA], *best = optima_best(&search->optima);
    const struct climb *highest = NULL;
    for (const struct climb *at = search->climbs; at < search->climbs + search->climb_count; at++)
        if (at->fitness > (highest ? highest->fitness : FAILED_FITNESS))
            highest = at;
    int count = optima_rank(&search->optima, ranked);
    if (!best && !(fit->result.ending == FIT_STOPPED ? search_evaluations(search) > 0
                                                     : fit->has_ended_round))
        return fail_early(fit, error);
    double fitness = FAILED_FITNESS;
    bool going = true;
    for (int i = 0; going && i < MIN(count, MOST_TRIES) && fitness == FAILED_FITNESS; i++)
        going = consider(fit, &ranked[i]->parameters, &fitness, error);
    return going && (!best || consider(fit, &best->parameters, &fitness, error)) &&
           (!highest || consider(fit, &highest->parameters, &fitness, error)) &&
           (!search->uses_start || consider(fit, &search->start, &fitness, error)) &&
           (fitness != FAILED_FITNESS || fail_early(fit, error));
}

// Whether the stream adds less to ln L than the BIC charges for its parameters.
static bool judge_stream(struct fit *fit, const struct optimum *best, int stream, bool *by_chance,
                         struct starsift_error *error)
{
    const double no_weight = -100;
    double star_count = (double)fit->problem->star_count, fitness = FAILED_FITNESS;
    union parameters without = best->parameters;
    without.streams[stream].epsilon = no_weight;
    if (!fit_sound_fitness(fit, &without, &fitness, error))
        return false;
    *by_chance = (best->fitness[STAGE_EXACT] - fitness) * M_LN10 * star_count <
                 STREAM_PARAMETER_COUNT * log(star_count) / 2;
    return true;
}

// Unsound points bar a climb's way, so it may have ended short of its optimum. But a search with
// streams to spare spends them on chance clumps, which no grid is fine enough for.
static bool check_barrier(struct fit *fit, const struct optimum *best, struct starsift_error *error)
{
    const double fewest_stars = 25;
    struct galaxy galaxy;
    galaxy_init(&galaxy, &fit->problem->model, &best->parameters);
    double stars = galaxy.weights[best->flaw.component] * (double)fit->problem->star_count;
    if (fit->result.request.is_task || best->flaw.kind <= FLAW_NOT_FINITE)
        return true;
    bool by_chance = stars < fewest_stars;
    if (!by_chance && best->flaw.kind == FLAW_COARSE_GRID && best->flaw.component > 0 &&
        !judge_stream(fit, best, best->flaw.component - 1, &by_chance, error))
        return false;
    if (best->flaw.kind == FLAW_NEGATIVE)
        warn(&fit->host->warnings,
             "the fit ends where the background's density would turn "
             "negative, so its errors mean little; fix or bound the aux term");
    else if (!by_chance)
        return refuse_flaw(best->flaw, error);
    else if (stars >= 1)
        warn(&fit->host->warnings,
             "stream %d, of %.0f stars, is as thin as the grid can normalise, and may be thinner; "
             "more steps would tell",
             best->flaw.component, stars);
    return true;
}

// Errors mean nothing short of an optimum. At one, they are worth a moment past the time limit.
bool fit_settle(struct fit *fit, struct starsift_error *error)
{
    struct fit_result *result = &fit->result;
    const struct optimum *best = optima_best(&fit->search.optima);
    bool has_optimum = best && !fit->objective.is_stopped;
    if (has_optimum) {
        fit->objective.last_poll = -INFINITY; // the finished search is worth a checkpoint
        result->parameters = best->parameters;
    } else if (result->ending == FIT_COMPLETE) {
        result->is_empty = result->request.is_task && fit->search.has_rounds;
        result->parameters = fit->search.start;
        if (!result->is_empty)
            return refuse_failed_climbs(&fit->search, error);
    } else if (!settle_early(fit, error)) {
        return false;
    }
    uncertainty_init(&result->uncertainty, &fit->search.space, &result->parameters);
    if (!has_optimum)
        return true;
    if (!check_barrier(fit, best, error))
        return false;
    fit->deadline = INFINITY;
    return uncertainty_measure(&result->uncertainty, &result->rivals, &fit->objective, error) &&
           (fit->objective.is_stopped || result->request.is_task ||
            goodness_measure(&result->goodness, fit->objective.engine, &result->parameters,
                             fit->bundle, error));
}
