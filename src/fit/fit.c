#include "fit/fit.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/system.h"
#include "fit/search_checkpoint.h"
#include "fit/seeding.h"
#include "fit/thinning.h"
#include "model/density.h"

enum { STARTS_PER_STREAM = 20, STARTS_WITHOUT_STREAMS = 8 };

// Of a time limit, and at least of the progress. The rest is for the finalists and the errors.
static const double scouting_share = 0.7;

struct fit {
    const struct problem *problem;
    const struct bundle *bundle;
    const struct host *host;
    struct settings settings;
    double start_time, time_limit,
        stage_limit; // seconds; the limits are infinite if there are none
    struct search search;
    struct search_checkpoint checkpoint;
    struct fit_result result;
};

size_t fit_full_effort(int stream_count)
{
    return stream_count ? STARTS_PER_STREAM * (size_t)stream_count : STARTS_WITHOUT_STREAMS;
}

static bool prepare_search(struct fit *fit, const struct fit_request *request,
                           struct starsift_error *error)
{
    const struct problem *problem = fit->problem;
    const struct bundle *bundle = fit->bundle;
    struct search *search = &fit->search;
    search->seed = request->seed;
    search->uses_start = !request->random_start;
    search->start = bundle_parameters(bundle, 0);
    if (!optimiser_load(&search->optimiser, error) ||
        !space_init(&search->space, problem, bundle, search->uses_start ? &search->start : NULL,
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

    bool needs_scouts = request->random_start;
    for (int k = 0; k < problem->model.stream_count; k++)
        needs_scouts |= stream_needs_seed(&search->space, k, &search->start);
    search->scout_count = request->start_count;
    if (request->start_count == 0 && needs_scouts)
        search->scout_count = fit_full_effort(problem->model.stream_count);
    if (request->start_count == 1 && !needs_scouts)
        search->scout_count = 0;
    fit->result.request = *request;
    fit->result.request.start_count = search->scout_count ? search->scout_count : 1;
    search->scouts = allocate(search->scout_count, sizeof *search->scouts, error);
    return search->scouts != NULL;
}

static double share_finished(const struct climb *climbs, size_t count)
{
    return count ? (double)climbs_finished(climbs, count) / (double)count : 0;
}

// However many scouts there are, what follows them takes about as long as 25 of them.
static double fraction_done(const struct search *search)
{
    const double scouts_as_long = 25, errors_share = 0.07; // of what follows
    double scouts = (double)search->scout_count;
    double scouting = scouts > 0 ? fmax(scouting_share, scouts / (scouts + scouts_as_long)) : 0;
    return scouting * share_finished(search->scouts, search->scout_count) +
           (1 - scouting) * (1 - errors_share) *
               share_finished(search->finalists, search->finalist_count);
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
    fit->time_limit = request->time_limit > 0 ? request->time_limit : INFINITY;
    if (!prepare_search(fit, request, error)) {
        fit_free(fit);
        return NULL;
    }
    search_checkpoint_open(&fit->checkpoint, &fit->search, settings, &host->warnings);
    fit->result.resumed_fraction = fraction_done(&fit->search);
    return fit;
}

void fit_free(struct fit *fit)
{
    if (fit)
        free(fit->search.scouts);
    free(fit);
}

double fit_fraction_done(const struct fit *fit)
{
    return fraction_done(&fit->search);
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
        host->progress(host->context, fraction_done(&fit->search));
    if (search_checkpoint_is_behind(&fit->checkpoint) && host->checkpoint_due &&
        host->checkpoint_due(host->context)) {
        search_checkpoint_save(&fit->checkpoint);
        if (host->checkpoint_done)
            host->checkpoint_done(host->context);
    }
    if (host->should_stop && host->should_stop(host->context))
        fit->result.ending = FIT_STOPPED;
    return fit->result.ending != FIT_STOPPED && seconds_spent(fit) < fit->stage_limit;
}

static bool scout(void *context, struct worker *worker, size_t task, struct starsift_error *error)
{
    return search_scout(&((struct fit *)context)->search, worker, task, error);
}

static bool refine(void *context, struct worker *worker, size_t task, struct starsift_error *error)
{
    return search_refine(&((struct fit *)context)->search, worker, task, error);
}

static bool measure(void *context, struct worker *worker, size_t task, struct starsift_error *error)
{
    return uncertainty_measure(&((struct fit *)context)->result.uncertainty, worker, task, error);
}

static void note_unfinished(struct fit *fit, const struct climb *climbs, size_t count)
{
    if (fit->result.ending == FIT_COMPLETE && climbs_finished(climbs, count) < count)
        fit->result.ending = FIT_OUT_OF_TIME;
}

// On so few stars, a core answers as soon as a GPU would.
static bool scout_on(struct fit *fit, const struct problem *sample, struct starsift_error *error)
{
    const double tolerance = 1e-6; // any looser, and its noise stalls climbs
    struct search *search = &fit->search;
    struct settings settings = {.backend = BACKEND_CPU,
                                .simd = fit->settings.simd,
                                .threads = fit->settings.threads,
                                .tolerance = fmax(fit->settings.tolerance, tolerance)};
    struct tasks tasks = {search->scout_count, search_lag(search), scout, poll_host, fit};
    fit->stage_limit = scouting_share * fit->time_limit;
    struct workers *workers = NULL;
    struct engine *engine = engine_create(sample, &settings, (struct workload){0}, NULL, error);
    if (engine)
        workers = workers_create(engine, fit->bundle, tasks.lag + 1, &fit->host->warnings, error);
    bool worked = workers && workers_run(workers, &tasks, error);
    workers_free(workers);
    engine_free(engine);
    note_unfinished(fit, search->scouts, search->scout_count);
    return worked;
}

static bool send_scouts(struct fit *fit, struct starsift_error *error)
{
    const struct search *search = &fit->search;
    if (climbs_finished(search->scouts, search->scout_count) == search->scout_count)
        return true;
    struct problem sample;
    bool scouted = problem_thinned(&sample, fit->problem, error) && scout_on(fit, &sample, error);
    problem_free(&sample);
    fit->result.scouting_seconds = seconds_spent(fit);
    return scouted;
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
    for (size_t i = 0; i < search->finalist_count; i++)
        if (search->finalists[i].flaw.kind > FLAW_NOT_FINITE)
            return refuse_flaw(search->finalists[i].flaw, error);
    return fail(error, STARSIFT_BAD_INPUT, "%s",
                search_best(search)
                    ? "the best starts have no finite fitness on the workunit's own "
                      "grid; give it more steps, or the search more starts"
                : search->scout_count ? "none of the starts has a finite fitness"
                                      : "the workunit's own values have no finite fitness to climb "
                                        "from; try --start random");
}

// Keeps these parameters if they are sound, and better on all the stars than *fitness.
static bool consider(struct fit *fit, struct engine *engine, const union parameters *parameters,
                     double *fitness, struct starsift_error *error)
{
    struct set_result result;
    if (!engine_try(engine, fit->bundle, parameters, &result, NULL, error) ||
        !soundness_judge(fit->search.soundness, parameters, &result, error))
        return false;
    if (!flaw_is_of_model(result.flaw) && result.fitness > *fitness) {
        *fitness = result.fitness;
        fit->result.parameters = *parameters;
    }
    return true;
}

// A scout has climbed on a sample and a grid of its own, so it may be unsound or trail the start.
static bool settle_early(struct fit *fit, struct engine *engine, struct starsift_error *error)
{
    const struct search *search = &fit->search;
    const struct model *model = &fit->problem->model;
    struct ranking scouts = climbs_ranked(model, search->scouts, search->scout_count);
    const struct climb *finalist =
        climbs_ranked(model, search->finalists, search->finalist_count).best[0];
    if (fit->result.ending == FIT_STOPPED
            ? !search_best(search)
            : !climbs_finished(search->scouts, search->scout_count) &&
                  !climbs_finished(search->finalists, search->finalist_count))
        return fail_early(fit, error);
    double fitness = FAILED_FITNESS;
    bool going = true;
    for (int i = 0; going && i < scouts.count && fitness == FAILED_FITNESS; i++)
        going = consider(fit, engine, &scouts.best[i]->parameters, &fitness, error);
    return going && (!finalist || consider(fit, engine, &finalist->parameters, &fitness, error)) &&
           (!search->uses_start || consider(fit, engine, &search->start, &fitness, error)) &&
           (fitness != FAILED_FITNESS || fail_early(fit, error));
}

static bool settle_on_best(struct fit *fit, struct engine *engine, struct starsift_error *error)
{
    const struct search *search = &fit->search;
    struct fit_result *result = &fit->result;
    if (search_has_optimum(search))
        result->parameters = search_best(search)->parameters;
    else if (result->ending == FIT_COMPLETE)
        return refuse_failed_climbs(search, error);
    else if (!settle_early(fit, engine, error))
        return false;
    uncertainty_init(&result->uncertainty, &search->space, &result->parameters);
    return true;
}

// Unsound points bar a climb's way, so it may end short of a stream that is thinner than the grid
// allows. A grid that is so near its limit shows it a little thinner, there or a quarter cell on.
static bool probe_stream(struct fit *fit, struct engine *engine, int stream, struct flaw *flaw,
                         struct starsift_error *error)
{
    const struct axis *mu = &fit->problem->areas[0].mu;
    const struct space *space = &fit->search.space;
    union parameters probe = fit->result.parameters;
    int sigma = STREAM_INDEX(stream, sigma);
    if (space_can_move(space, sigma))
        probe.values[sigma] = interval_clamp(space->bounds[sigma], 0.9 * probe.values[sigma]);
    bool wanted[MAX_COMPONENTS] = {false};
    wanted[1 + stream] = true;
    for (int shift = 0; shift < 2 && !flaw->kind; shift++) {
        struct set_result result = {0};
        if (!engine_integrate(engine, &probe, wanted, result.integrals, error) ||
            !soundness_judge_grid(fit->search.soundness, &probe, wanted, &result, error))
            return false;
        *flaw = result.flaw;
        probe.streams[stream].mu += (mu->max - mu->min) / mu->steps / 4;
    }
    return true;
}

// A search with streams to spare spends them on chance clumps, which no grid is fine enough for.
static bool check_room(struct fit *fit, struct engine *engine, struct starsift_error *error)
{
    const double fewest_stars = 25;
    const struct problem *problem = fit->problem;
    struct galaxy galaxy;
    galaxy_init(&galaxy, &problem->model, &fit->result.parameters);
    for (int k = 0; search_has_optimum(&fit->search) && k < problem->model.stream_count; k++) {
        struct flaw flaw = {.kind = FLAW_NONE};
        double stars = galaxy.weights[1 + k] * (double)problem->star_count;
        if (stars >= 1 && !probe_stream(fit, engine, k, &flaw, error))
            return false;
        if (flaw.kind && stars >= fewest_stars)
            return refuse_flaw(flaw, error);
        if (flaw.kind)
            warn(&fit->host->warnings,
                 "stream %d, of %.0f stars, is as thin as the grid can normalise, and may be "
                 "thinner; more steps would tell",
                 k + 1, stars);
    }
    return true;
}

// Errors mean nothing short of an optimum. At one, they are worth a moment past the time limit.
static bool find_errors(struct fit *fit, struct workers *workers, struct starsift_error *error)
{
    if (fit->result.ending == FIT_STOPPED || !search_has_optimum(&fit->search))
        return true;
    struct tasks tasks = {(size_t)fit->bundle->free_count, SIZE_MAX, measure, poll_host, fit};
    fit->stage_limit = INFINITY;
    if (!workers_run(workers, &tasks, error))
        return false;
    if (fit->result.ending != FIT_STOPPED)
        uncertainty_conclude(&fit->result.uncertainty);
    return true;
}

static bool refine_on(struct fit *fit, struct engine *engine, struct starsift_error *error)
{
    struct search *search = &fit->search;
    fit->result.backend = engine_backends(engine)->settings.backend;
    if (fit->result.backend == BACKEND_CUDA && fit->settings.no_gpu_checkpoints) {
        search_checkpoint_save(&fit->checkpoint);
        fit->checkpoint.may_save = false;
    }
    struct tasks tasks = {search->finalist_count, SIZE_MAX, refine, poll_host, fit};
    fit->stage_limit = fit->time_limit;
    struct workers *workers =
        workers_create(engine, fit->bundle, MAX(tasks.count, 1), &fit->host->warnings, error);
    bool worked = workers && workers_run(workers, &tasks, error);
    note_unfinished(fit, search->finalists, search->finalist_count);
    worked = worked && settle_on_best(fit, engine, error) && check_room(fit, engine, error) &&
             find_errors(fit, workers, error);
    workers_free(workers);
    return worked;
}

static bool refine_best(struct fit *fit, struct starsift_error *error)
{
    search_choose_finalists(&fit->search);
    struct settings settings = fit->settings;
    settings.method = METHOD_REDUCED;
    struct workload workload = {.climbs = fit->search.finalist_count};
    struct engine *engine =
        engine_create(fit->problem, &settings, workload, &fit->host->warnings, error);
    fit->search.soundness = engine ? soundness_create(engine, error) : NULL;
    bool refined = fit->search.soundness && refine_on(fit, engine, error);
    soundness_free(fit->search.soundness);
    engine_free(engine);
    return refined;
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

// A checkpoint's finished climbs were not judged here, so the answer is.
static bool evaluate_best(struct fit *fit, struct starsift_error *error)
{
    const struct flaw *flaw = &fit->result.evaluation.flaw;
    return (evaluate_in_full(fit, error) ||
            (error->status == STARSIFT_STOPPED && evaluate_in_full(fit, error))) &&
           (!flaw_is_of_model(*flaw) || refuse_flaw(*flaw, error));
}

static void summarise(struct fit *fit)
{
    const struct problem *problem = fit->problem;
    const struct space *space = &fit->search.space;
    struct fit_result *result = &fit->result;
    result->problem = problem;
    result->bundle = fit->bundle;
    result->tally = search_tally(&fit->search);
    result->tally.evaluations += result->uncertainty.evaluations + 1;
    result->seconds = seconds_spent(fit);
    result->finalist_count = fit->search.finalist_count;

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
    bool performed =
        send_scouts(fit, error) && refine_best(fit, error) && evaluate_best(fit, error);
    if (!performed || fit->result.ending != FIT_COMPLETE)
        search_checkpoint_save(&fit->checkpoint);
    if (!performed)
        return NULL;
    fit->result.resumable = fit->checkpoint.saved_count > 0;
    summarise(fit);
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
