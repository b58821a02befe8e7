#include "sample/sample.h"

#include <stdlib.h>

#include "base/system.h"
#include "sample/conclusions.h"
#include "sample/rounds.h"

enum {
    CHECK_SWEEPS = 32,   // between two looks at the draws, at least
    FEWEST_SWEEPS = 128, // that R-hat can vouch for
    PATIENT_ROUNDS = 5,  // past the warm-up, in one call
};

static const double fit_share = 0.1, warm_up_share = 0.3; // of the progress, when each is done

struct sample {
    const struct host *host;
    struct sample_request request;
    struct settings settings;
    struct priors priors;
    struct record record;
    struct checkpoint_place place;
    int saved_sweeps; // negative without a checkpoint
    bool may_save, save_failed;
    bool is_over; // it has converged, or is a part that has had its last round
    double start_time, fraction_done;
    struct sample_result result;
};

static bool has_begun(const struct sample *sample)
{
    return sample->record.ladder.rung_count > 0;
}

static void note_progress(struct sample *sample, double fraction)
{
    sample->fraction_done = fmax(sample->fraction_done, fraction);
}

double sample_fraction_done(const struct sample *sample)
{
    return sample->fraction_done;
}

static bool is_behind(const struct sample *sample)
{
    return sample->may_save && has_begun(sample) &&
           sample->record.all_sweeps > sample->saved_sweeps;
}

// A failure costs one warning, not the draws.
static void save(struct sample *sample)
{
    struct starsift_error error;
    if (!is_behind(sample))
        return;
    bool saved = record_save(&sample->record, &sample->place, &error);
    if (saved)
        sample->saved_sweeps = sample->record.all_sweeps;
    else if (!sample->save_failed)
        warn(&sample->host->warnings, "no checkpoint was written: %s", error.message);
    sample->save_failed = !saved;
}

// These four stand for the host during the fit too.
static bool should_stop(void *context)
{
    struct sample *sample = context;
    const struct host *host = sample->host;
    double limit = sample->request.time_limit;
    if (host->should_stop && host->should_stop(host->context))
        sample->result.ending = SAMPLE_STOPPED;
    else if (limit > 0 && system_seconds() - sample->start_time > limit)
        sample->result.ending = SAMPLE_OUT_OF_TIME;
    return sample->result.ending != SAMPLE_UNCONVERGED;
}

static bool checkpoint_due(void *context)
{
    const struct host *host = ((struct sample *)context)->host;
    return host->checkpoint_due && host->checkpoint_due(host->context);
}

static void checkpoint_done(void *context)
{
    const struct host *host = ((struct sample *)context)->host;
    if (host->checkpoint_done)
        host->checkpoint_done(host->context);
}

static void show_progress(void *context, double fit_fraction)
{
    struct sample *sample = context;
    note_progress(sample, fit_share * fit_fraction);
    if (sample->host->progress)
        sample->host->progress(sample->host->context, sample->fraction_done);
}

static bool poll_host(void *context)
{
    struct sample *sample = context;
    show_progress(sample, 1);
    if (is_behind(sample) && checkpoint_due(sample)) {
        save(sample);
        checkpoint_done(sample);
    }
    return !should_stop(sample);
}

static bool prepare(struct sample *sample, const struct problem *problem,
                    const struct bundle *bundle, struct starsift_error *error)
{
    struct record *record = &sample->record;
    const struct space *space = &sample->priors.space;
    if (!priors_init(&sample->priors, problem, bundle, sample->request.priors, error))
        return false;
    if (space->dimension == 0 || problem->star_count == 0)
        return fail(error, STARSIFT_BAD_INPUT, "there is nothing to sample: the workunit has no %s",
                    problem->star_count ? "free parameter" : "stars");
    record->posterior.chart.priors = sample->result.priors = &sample->priors;
    record->posterior.objective =
        (struct objective){NULL, space, poll_host, sample, .poll_seconds = 0.05};
    if (!reference_init(&record->reference, space->dimension, error) ||
        !ladder_init(&record->ladder, &record->posterior, &record->reference, error))
        return false;
    sample->may_save = sample->settings.checkpoint_directory != NULL;
    sample->place = record_place(&sample->priors, &sample->settings, sample->request.seed,
                                 sample->request.wanted_draws);
    if (sample->may_save && !sample->settings.ignore_checkpoint &&
        record_load(record, &sample->place, &sample->host->warnings)) {
        sample->saved_sweeps = record->all_sweeps;
        note_progress(sample, round_is_warm_up(record) ? fit_share : warm_up_share);
    }
    sample->result.resumed_fraction = sample->fraction_done;
    return true;
}

struct sample *sample_create(const struct problem *problem, const struct bundle *bundle,
                             const struct sample_request *request, const struct settings *settings,
                             const struct host *host, struct starsift_error *error)
{
    struct sample *sample = allocate(1, sizeof *sample, error);
    if (!sample)
        return NULL;
    sample->host = host;
    sample->request = *request;
    if (request->wanted_draws == 0)
        sample->request.wanted_draws = DEFAULT_DRAWS;
    sample->settings = *settings;
    sample->settings.method = METHOD_REDUCED;
    sample->saved_sweeps = -1;
    sample->start_time = system_seconds();
    sample->result.ending = SAMPLE_UNCONVERGED;
    if (prepare(sample, problem, bundle, error))
        return sample;
    sample_free(sample);
    return NULL;
}

void sample_free(struct sample *sample)
{
    if (!sample)
        return;
    struct engine *engine = sample->record.posterior.objective.engine;
    record_free(&sample->record);
    engine_free(engine);
    free(sample->result.draws);
    free(sample->result.part.draws);
    free(sample);
}

static bool open_engine(struct sample *sample, struct starsift_error *error)
{
    struct engine *engine = engine_create(sample->priors.space.problem, &sample->settings,
                                          (struct workload){.climbs = 1, .searches = true},
                                          &sample->host->warnings, error);
    if (!engine)
        return false;
    sample->record.posterior.objective.engine = engine;
    sample->settings.backend = sample->result.backend = engine_backends(engine)->settings.backend;
    sample->result.simd = engine_backends(engine)->settings.simd;
    sample->result.tolerance = engine_backends(engine)->settings.tolerance;
    sample->may_save &=
        !(backend_is_gpu(sample->result.backend) && sample->settings.no_gpu_checkpoints);
    return true;
}

// The fit keeps its own checkpoint until the sampler has one.
static bool begin(struct sample *sample, struct starsift_error *error)
{
    const struct host host = {
        sample,      sample->host->warnings,           show_progress,
        should_stop, .checkpoint_due = checkpoint_due, .checkpoint_done = checkpoint_done};
    const struct fit_request request = {.seed = sample->request.seed, .searches = true};
    struct fit *fit = fit_create(sample->priors.space.problem, &sample->priors.bundle, &request,
                                 &sample->settings, &host, error);
    const struct fit_result *best = fit ? fit_perform(fit, error) : NULL;
    bool going = best ? best->ending != FIT_COMPLETE || rounds_begin(&sample->record, best, error)
                      : error->status == STARSIFT_STOPPED;
    if (best) {
        if (best->resumable)
            save(sample);
        fit_settle_checkpoint(fit, has_begun(sample));
    }
    fit_free(fit);
    return going;
}

static bool has_enough_sweeps(const struct sample *sample)
{
    size_t part_draws = part_chain_count(sample->request.wanted_draws) * PART_CHAIN_LENGTH;
    return (size_t)sample->record.sweeps >=
           (sample->request.is_part ? part_draws / CHAINS : FEWEST_SWEEPS);
}

static bool has_converged(const struct sample *sample)
{
    return has_enough_sweeps(sample) && sample->result.worst_r_hat < MOST_R_HAT &&
           sample->result.fewest_draws >= sample->request.wanted_draws;
}

// A round that is on course may take twice its length. What this decides follows from the record
// alone, so a resumed sampler decides the same.
static bool review(struct sample *sample, bool *is_spent, struct starsift_error *error)
{
    const double on_course = 0.6;
    const struct record *record = &sample->record;
    int wanted = sample->request.wanted_draws, length = round_length(record, wanted);
    *is_spent = record->sweeps >= length;
    if (round_is_warm_up(record)) {
        note_progress(sample, warm_up_share -
                                  (warm_up_share - fit_share) * exp(-record->all_sweeps / 100.0));
        return true;
    }
    *is_spent = false;
    if (record->sweeps == 0 || record->sweeps % (CHECK_SWEEPS * (1 + length / 512)) != 0)
        return true;
    if (!conclude_draws(&sample->result, record, error) ||
        !conclude_parameters(&sample->result, record->posterior.objective.engine, error))
        return false;
    double share = fmin(sample->result.fewest_draws / wanted,
                        (MOST_R_HAT - 1) / fabs(sample->result.worst_r_hat - 1));
    note_progress(sample, warm_up_share + (1 - warm_up_share) * fmin(share, 0.98) * (share >= 0));
    *is_spent = record->sweeps >= (share > on_course ? 2 * length : length);
    if (has_converged(sample))
        sample->result.ending = SAMPLE_CONVERGED;
    sample->is_over = has_converged(sample) || (sample->request.is_part && *is_spent &&
                                                round_number(record) >= PATIENT_ROUNDS);
    return true;
}

static bool draw(struct sample *sample, struct starsift_error *error)
{
    struct record *record = &sample->record;
    int wanted = sample->request.wanted_draws;
    for (int rounds = 0; sample->result.ending == SAMPLE_UNCONVERGED && rounds < PATIENT_ROUNDS;) {
        bool is_spent = false;
        if (!review(sample, &is_spent, error))
            return false;
        if (sample->is_over)
            break;
        rounds += is_spent && !round_is_warm_up(record);
        if ((is_spent && !round_end(record, wanted, error)) ||
            !round_sweep(record, sample->request.seed, wanted, error))
            return false;
    }
    return true;
}

static bool conclude(struct sample *sample, struct starsift_error *error)
{
    struct sample_result *result = &sample->result;
    struct record *record = &sample->record;
    struct objective *objective = &record->posterior.objective;
    conclude_evidence(result, record);
    if (!conclude_streams(result, objective->engine, error) ||
        !conclude_best_fit(result, objective, error) ||
        (sample->request.is_part &&
         !conclude_part(result, record, part_chain_count(sample->request.wanted_draws), error)))
        return false;
    if (sample->host->progress)
        sample->host->progress(sample->host->context, 1);
    return true;
}

const struct sample_result *sample_perform(struct sample *sample, struct starsift_error *error)
{
    struct sample_result *result = &sample->result;
    struct record *record = &sample->record;
    bool going = open_engine(sample, error) && (has_begun(sample) || begin(sample, error)) &&
                 draw(sample, error);
    if (going && sample->is_over)
        going = conclude(sample, error);
    if (!going || result->ending != SAMPLE_CONVERGED) {
        conclude_nothing(result);
        save(sample);
    }
    result->resumable = sample->may_save && !sample->save_failed;
    result->evaluations = record->posterior.evaluations;
    result->seconds = system_seconds() - sample->start_time;
    return going ? result : NULL;
}

void sample_settle_checkpoint(struct sample *sample, bool delivered)
{
    if (!delivered || !sample->is_over) {
        save(sample);
        return;
    }
    if (sample->host->delivered)
        sample->host->delivered(sample->host->context);
    if (sample->place.directory)
        archive_remove(&sample->place, &sample->host->warnings);
}

// Its last round may take twice its length, and keeps the rungs' places for some sweeps.
double sample_most_bytes(int wanted_draws, int width)
{
    const double most_lessons = 1024;
    double sweeps = 2 * round_length_at(PATIENT_ROUNDS, wanted_draws);
    double point = width * (double)sizeof(double);
    return wanted_draws ? CHAINS * (sweeps * (sizeof(struct sighting) + point) +
                                    most_lessons * MAX_RUNGS * point)
                        : 0;
}

const char *const sample_faults[] = {
    [SAMPLE_UNCONVERGED] =
        "the draws have not converged; narrower priors or fewer streams may help",
    [SAMPLE_OUT_OF_TIME] = "the time limit came before the draws had converged",
    [SAMPLE_STOPPED] = "stopped before the draws had converged",
};

const char *sample_fault(const struct sample_result *result)
{
    return sample_faults[result->ending];
}
