#include "fit/fit.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/system.h"
#include "fit/admission.h"
#include "fit/search_checkpoint.h"
#include "fit/seeding.h"

// Of a time limit. The rest is for making the best exact, and for the errors.
static const double rounds_share = 0.7;

static const double search_share = 0.9, errors_share = 0.98; // of the progress, when each is done

struct fit {
    const struct problem *problem;
    const struct bundle *bundle;
    const struct host *host;
    struct settings settings;
    double start_time, deadline; // seconds since; the deadline is infinite if there is none
    double fraction_done;
    bool is_resumed;
    bool has_ended_round; // or most of one, when the time limit came
    struct search search;
    struct objective objective;
    struct search_checkpoint checkpoint;
    struct fit_result result;
};

static bool prepare_search(struct fit *fit, const struct fit_request *request,
                           struct starsift_error *error)
{
    const struct problem *problem = fit->problem;
    const struct bundle *bundle = fit->bundle;
    struct search *search = &fit->search;
    search->seed = request->seed;
    search->uses_start = !request->random_start;
    search->start = bundle_parameters(bundle, 0);
    if (!space_init(&search->space, problem, bundle, search->uses_start ? &search->start : NULL,
                    error))
        return false;
    int clipped = space_admit(&search->space, &search->start);
    if (clipped >= 0 && search->uses_start)
        warn(&fit->host->warnings,
             "%s lies outside its bounds, so it starts at %.15g; every value that does is moved "
             "onto its bound",
             parameter_name(&problem->model, clipped).text, search->start.values[clipped]);

    if (!problem_check_coverage(problem, &search->start, error))
        return false;

    search->wanted_starts = (int)request->start_count;
    search->has_rounds = request->random_start || request->searches || request->start_count > 1;
    for (int k = 0; k < problem->model.stream_count; k++)
        search->has_rounds |= stream_needs_seed(&search->space, k, &search->start);
    fit->result.request = *request;
    return true;
}

// How many starts a search will take is not known, so its own estimate may fall.
double fit_fraction_done(struct fit *fit)
{
    return fit->fraction_done =
               fmax(fit->fraction_done, search_share * search_fraction_done(&fit->search));
}

struct fit *fit_create(const struct problem *problem, const struct bundle *bundle,
                       const struct fit_request *request, const struct settings *settings,
                       const struct host *host, struct starsift_error *error)
{
    if (bundle->free_count == 0 || problem->star_count == 0) {
        error_set(error, STARSIFT_BAD_INPUT, "there is nothing to fit: the workunit has no %s",
                  problem->star_count ? "free parameter" : "stars");
        return NULL;
    }
    struct fit *fit = allocate(1, sizeof *fit, error);
    if (!fit)
        return NULL;
    fit->problem = problem;
    fit->bundle = bundle;
    fit->host = host;
    fit->settings = *settings;
    fit->start_time = system_seconds();
    if (!prepare_search(fit, request, error)) {
        fit_free(fit);
        return NULL;
    }
    fit->is_resumed =
        search_checkpoint_open(&fit->checkpoint, &fit->search, settings, &host->warnings);
    if (fit->search.has_rounds && fit->checkpoint.old_starts > 0) {
        fit->search.starts = fit->checkpoint.old_starts;
        fit->search.trail.is_lost = true;
    }
    fit->result.resumed_fraction = fit_fraction_done(fit);
    return fit;
}

void fit_free(struct fit *fit)
{
    if (fit)
        search_free(&fit->search);
    free(fit);
}

static double seconds_spent(const struct fit *fit)
{
    return system_seconds() - fit->start_time;
}

static bool poll_host(void *context)
{
    struct fit *fit = context;
    const struct host *host = fit->host;
    if (host->progress)
        host->progress(host->context, fit_fraction_done(fit));
    if (search_checkpoint_is_behind(&fit->checkpoint) && host->checkpoint_due &&
        host->checkpoint_due(host->context)) {
        search_checkpoint_save(&fit->checkpoint);
        if (host->checkpoint_done)
            host->checkpoint_done(host->context);
    }
    if (host->should_stop && host->should_stop(host->context))
        fit->result.ending = FIT_STOPPED;
    return fit->result.ending != FIT_STOPPED && seconds_spent(fit) < fit->deadline;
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

// The exact fitness, or FAILED_FITNESS if the model is unsound. Nothing stops this.
static bool sound_fitness(struct fit *fit, const union parameters *parameters, double *fitness,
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

// A lattice may have led away from the workunit's values to something worse.
static bool climb_start_if_better(struct fit *fit, struct starsift_error *error)
{
    struct search *search = &fit->search;
    const struct optimum *best = search_best(search);
    double fitness = FAILED_FITNESS;
    if (!search->uses_start || fit->objective.is_stopped || search->evaluations[STAGE_FINE] == 0)
        return true;
    return sound_fitness(fit, &search->start, &fitness, error) &&
           (fitness <= (best ? best->fitness[STAGE_EXACT] : FAILED_FITNESS) ||
            (search_adopt(search, &search->start, STAGE_EXACT, error) &&
             search_perform(search, &fit->objective, error)));
}

static bool perform_search(struct fit *fit, struct starsift_error *error)
{
    struct search *search = &fit->search;
    struct objective *objective = &fit->objective;
    double limit = fit->result.request.time_limit > 0 ? fit->result.request.time_limit : INFINITY;
    fit->deadline = search->has_rounds ? rounds_share * limit : limit;
    if ((!fit->is_resumed && !adopt_starts(fit, error)) ||
        !search_perform(search, objective, error) || !climb_start_if_better(fit, error))
        return false;
    fit->deadline = limit;
    if (!objective->is_stopped || fit->result.ending == FIT_STOPPED)
        return true;
    // What follows is no part of the whole search, which a later call is to go on with.
    fit->result.ending = FIT_OUT_OF_TIME;
    search_checkpoint_save(&fit->checkpoint);
    fit->checkpoint.may_save = objective->is_stopped = false;
    int ended = 0;
    for (int i = 0; search->stage == STAGE_COARSE && i < search->climb_count; i++)
        ended += search->climbs[i].phase == CLIMB_FINISHED;
    fit->has_ended_round = search->starts > 0 || 2 * ended > search->climb_count;
    search_close(search);
    return search_perform(search, objective, error);
}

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
    for (int i = 0; i < search->optimum_count; i++)
        if (search->optima[i].flaw.kind > FLAW_NOT_FINITE)
            return refuse_flaw(search->optima[i].flaw, error);
    return fail(error, STARSIFT_BAD_INPUT, "%s",
                !search->has_rounds ? "the workunit's own values have no finite fitness to climb "
                                      "from; try --start random"
                : search->optimum_count > search->uses_start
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
    if (!sound_fitness(fit, &admitted, &fitness, error))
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
    const struct optimum *ranked[MAX_OPTIMA], *best = search_best(search);
    const struct climb *highest = NULL;
    for (const struct climb *at = search->climbs; at < search->climbs + search->climb_count; at++)
        if (at->fitness > (highest ? highest->fitness : FAILED_FITNESS))
            highest = at;
    int count = search_rank(search, ranked);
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
    if (best->flaw.kind == FLAW_NEGATIVE)
        warn(&fit->host->warnings,
             "the fit ends where the background's density would turn "
             "negative, so its errors mean little; fix or bound the aux term");
    else if (stars >= fewest_stars)
        return refuse_flaw(best->flaw, error);
    else if (stars >= 1)
        warn(&fit->host->warnings,
             "stream %d, of %.0f stars, is as thin as the grid can normalise, and may be thinner; "
             "more steps would tell",
             best->flaw.component, stars);
    return true;
}

// Nobody reads a task's, and a time limit may leave no room for them. A search that is to find the
// best goes on from a rival that is better.
static bool find_rivals(struct fit *fit, struct starsift_error *error)
{
    const double least_lead = 1e-3; // in ln L
    struct search *search = &fit->search;
    struct rivals *rivals = &fit->result.rivals;
    if (fit->result.request.is_task || fit->result.ending != FIT_COMPLETE)
        return true;
    bool is_open = search->wanted_starts == 0;
    for (double before = FAILED_FITNESS; !fit->objective.is_stopped;) {
        double fitness = search_best(search)->fitness[STAGE_EXACT];
        if (!rivals_find(rivals, search, &fit->objective, is_open && !search->has_rounds, error))
            return false;
        if (!is_open || !search->has_rounds || fitness <= before || rivals->count == 0 ||
            rivals->list->margin > -least_lead)
            break;
        before = fitness;
        search->is_closing = false;
        if (!search_adopt(search, &rivals->list->parameters, STAGE_EXACT, error) ||
            !search_perform(search, &fit->objective, error))
            return false;
        rivals->are_known = false;
        rivals->count = 0;
    }
    fit->objective.is_stopped = fit->result.ending == FIT_STOPPED;
    return true;
}

// Errors mean nothing short of an optimum. At one, they are worth a moment past the time limit.
static bool settle(struct fit *fit, struct starsift_error *error)
{
    struct fit_result *result = &fit->result;
    const struct optimum *best = search_best(&fit->search);
    bool has_optimum = best && !fit->objective.is_stopped;
    if (has_optimum) {
        fit->objective.last_poll = -INFINITY; // the finished search is worth a checkpoint
        if (!find_rivals(fit, error))
            return false;
        best = search_best(&fit->search);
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

// If this fails, so will the search's own call.
static bool prepare_early(void *context)
{
    struct fit *fit = context;
    struct starsift_error error;
    return fit->search.has_rounds && !fit->objective.has_stars &&
           objective_build(&fit->objective, &error);
}

static bool find_best(struct fit *fit, struct starsift_error *error)
{
    struct settings settings = fit->settings;
    settings.method = METHOD_REDUCED;
    fit->objective =
        (struct objective){NULL, &fit->search.space, poll_host, fit, .poll_seconds = 0.05};
    struct workload workload = {
        .climbs = 1, .searches = fit->search.has_rounds, .prepare = prepare_early, .context = fit};
    struct engine *engine =
        engine_create(fit->problem, &settings, workload, &fit->host->warnings, error);
    if (!engine) {
        objective_free(&fit->objective);
        return false;
    }
    fit->result.backend = engine_backends(engine)->settings.backend;
    fit->checkpoint.may_save &=
        !(backend_is_gpu(fit->result.backend) && settings.no_gpu_checkpoints);
    fit->objective.engine = engine;
    bool found = perform_search(fit, error) && settle(fit, error);
    fit->result.coarse_seconds = fit->objective.coarse_seconds;
    objective_free(&fit->objective);
    engine_free(engine);
    return found;
}

static bool should_stop_run(void *context)
{
    struct fit *fit = context;
    (void)poll_host(fit);
    return fit->result.ending == FIT_STOPPED;
}

// Only the grid takes long enough to be worth stopping, and a fit that was stopped avoids it.
static bool evaluate_in_full(struct fit *fit, struct starsift_error *error)
{
    struct fit_result *result = &fit->result;
    struct bundle bundle = bundle_of(&result->parameters);
    struct settings settings = fit->settings;
    settings.checkpoint_directory = NULL;
    struct host host = {.context = fit, .warnings = fit->host->warnings};
    if (result->ending != FIT_COMPLETE)
        settings.method = METHOD_REDUCED;
    if (settings.method == METHOD_GRID)
        host.should_stop = should_stop_run;
    struct run *run = run_create(fit->problem, &bundle, &settings, &host, error);
    bool evaluated = run && run_evaluate(run, error) && run_judge(run, error);
    if (evaluated) {
        result->evaluation = results_at(run_results(run), 0);
        result->summary = run_summary(run);
    }
    run_free(run);
    return evaluated;
}

static bool evaluate_best(struct fit *fit, struct starsift_error *error)
{
    if (fit->result.ending == FIT_COMPLETE)
        fit->fraction_done = errors_share;
    return evaluate_in_full(fit, error) ||
           (error->status == STARSIFT_STOPPED && evaluate_in_full(fit, error));
}

static void summarise(struct fit *fit)
{
    const struct problem *problem = fit->problem;
    const struct space *space = &fit->search.space;
    struct fit_result *result = &fit->result;
    if (result->is_empty)
        result->evaluation.fitness = FAILED_FITNESS;
    result->problem = problem;
    result->bundle = fit->bundle;
    result->tally = search_tally(&fit->search);
    result->tally.evaluations += result->rivals.evaluations + result->uncertainty.evaluations + 1;
    if (fit->search.has_rounds && !fit->search.trail.is_lost)
        result->trail = &fit->search.trail;
    result->seconds = seconds_spent(fit);
    result->request.start_count = result->tally.starts;

    double star_count = (double)problem->star_count;
    struct galaxy galaxy;
    galaxy_init(&galaxy, &problem->model, &result->parameters);
    for (int k = 0; k < model_component_count(&problem->model); k++)
        result->stars[k] = star_count * galaxy.weights[k];
    int fitted = 0;
    for (int index = 0; index < MAX_PARAMETERS; index++)
        fitted += space_can_move(space, index);
    result->log_likelihood = star_count * M_LN10 * result->evaluation.fitness;
    result->bic = fitted * log(star_count) - 2 * result->log_likelihood;
}

const struct fit_result *fit_perform(struct fit *fit, struct starsift_error *error)
{
    bool performed = find_best(fit, error) && evaluate_best(fit, error);
    if (!performed || fit->result.ending != FIT_COMPLETE)
        search_checkpoint_save(&fit->checkpoint);
    if (!performed)
        return NULL;
    fit->result.resumable = fit->checkpoint.saved_evaluations > 0;
    summarise(fit);
    fit->result.is_in_doubt = fit->result.ending == FIT_COMPLETE && fit->search.has_rounds &&
                              !fit->search.wanted_starts && !fit->result.tally.is_confirmed;
    if (fit->host->progress && fit->result.ending == FIT_COMPLETE)
        fit->host->progress(fit->host->context, 1);
    return &fit->result;
}

void fit_settle_checkpoint(struct fit *fit, bool delivered)
{
    if (!delivered || fit->result.ending != FIT_COMPLETE) {
        search_checkpoint_save(&fit->checkpoint);
        return;
    }
    if (fit->host->delivered)
        fit->host->delivered(fit->host->context);
    search_checkpoint_remove(&fit->checkpoint);
}
