#include "fit/fit_state.h"

#include <math.h>
#include <stdlib.h>

#include "fit/admission.h"
#include "fit/seeding.h"

static const double search_share = 0.9, errors_share = 0.98; // of the progress, when each is done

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
    return fit->result.ending != FIT_STOPPED && fit_seconds_spent(fit) < fit->deadline;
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
    bool found = fit_search(fit, error) && fit_settle(fit, error);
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
    result->seconds = fit_seconds_spent(fit);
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
