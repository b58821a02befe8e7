#include "run/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "engine/checked_backend.h"
#include "engine/soundness.h"
#include "run/checkpoint.h"

enum { WINDOW_SETS = 1024 }; // put to the engine at a time

struct run {
    const struct bundle *bundle;
    const struct host *host;
    struct engine *engine;
    const struct settings *settings; // as the engine uses them
    struct run_state state;
    struct engine_request request; // for the next sets
    union parameters window[WINDOW_SETS];
    struct set_result window_results[WINDOW_SETS];

    struct checkpoint_key key; // without a directory if the run keeps no checkpoints
    bool may_save, save_failed;
    double resumed_fraction, saved_fraction;
};

static double fraction_done(const struct run *run)
{
    double of_next = engine_grid_fraction(run->engine, &run->state.position);
    return ((double)run->state.finished.count + of_next) / (double)run->bundle->set_count;
}

static void resume(struct run *run, const struct problem *problem)
{
    const struct settings *settings = run->settings;
    run->key = (struct checkpoint_key){.directory = settings->checkpoint_directory,
                                       .fingerprint = fingerprint_of(problem, run->bundle),
                                       .method = settings->method,
                                       .precision = settings->precision,
                                       .tolerance = settings->tolerance};
    run->may_save = !(backend_is_gpu(settings->backend) && settings->no_gpu_checkpoints);
    if (!settings->ignore_checkpoint &&
        checkpoint_load(&run->key, problem, &run->state, &run->host->warnings))
        run->resumed_fraction = run->saved_fraction = fraction_done(run);
}

struct run *run_create(const struct problem *problem, const struct bundle *bundle,
                       const struct settings *settings, const struct host *host,
                       struct starsift_error *error)
{
    struct run *run = allocate(1, sizeof *run, error);
    if (!run)
        return NULL;
    run->bundle = bundle;
    run->host = host;
    struct workload workload = {.sets = bundle->set_count};
    run->engine = engine_create(problem, settings, workload, &host->warnings, error);
    if (!run->engine || !results_init(&run->state.finished, model_component_count(&problem->model),
                                      bundle->set_count, error)) {
        run_free(run);
        return NULL;
    }
    run->settings = &engine_backends(run->engine)->settings;
    if (settings->checkpoint_directory)
        resume(run, problem);
    return run;
}

void run_free(struct run *run)
{
    if (!run)
        return;
    results_free(&run->state.finished);
    engine_free(run->engine);
    free(run);
}

static bool has_unsaved_work(const struct run *run)
{
    return run->may_save && fraction_done(run) > run->saved_fraction;
}

// A checkpoint that cannot be written costs one warning, not the result.
static void save(struct run *run)
{
    if (!has_unsaved_work(run))
        return;
    struct starsift_error error;
    bool saved = checkpoint_save(&run->key, &run->state, &error);
    if (saved)
        run->saved_fraction = fraction_done(run);
    else if (!run->save_failed)
        warn(&run->host->warnings, "no checkpoint was written: %s", error.message);
    run->save_failed = !saved;
}

static void offer_checkpoint(struct run *run)
{
    const struct host *host = run->host;
    const struct grid_position *position = &run->state.position;
    int increment = run->settings->r_increment;
    bool is_chance = increment == 0 || (position->ray == 0 && position->r_step % increment == 0) ||
                     (host->is_pausing && host->is_pausing(host->context));
    if (!is_chance || !has_unsaved_work(run) || !host->checkpoint_due ||
        !host->checkpoint_due(host->context))
        return;
    save(run);
    if (host->checkpoint_done)
        host->checkpoint_done(host->context);
}

static bool stop(struct run *run, struct starsift_error *error)
{
    save(run);
    double percent = 100 * fraction_done(run);
    if (run->saved_fraction == 0)
        return fail(error, STARSIFT_STOPPED, "stopped at %.1f%%, with no checkpoint", percent);
    return fail(error, STARSIFT_STOPPED, "stopped at %.1f%%; the same command resumes from %.1f%%",
                percent, 100 * run->saved_fraction);
}

// What a faulty GPU has summed must not be resumed.
static void settle_failure(struct run *run)
{
    const struct backend *gpu = engine_backends(run->engine)->checked_gpu;
    if (!gpu || !checked_backend_is_condemned(gpu))
        save(run);
    else if (run->key.directory)
        checkpoint_remove(&run->key, &run->host->warnings);
}

static bool step(struct run *run, struct starsift_error *error)
{
    struct engine_request *request = &run->request;
    struct results *finished = &run->state.finished;
    if (request->done == request->count) {
        *request = (struct engine_request){MIN(WINDOW_SETS, finished->capacity - finished->count),
                                           run->window, run->window_results,
                                           .position = run->state.position};
        for (size_t i = 0; i < request->count; i++)
            run->window[i] = bundle_parameters(run->bundle, finished->count + i);
    }
    size_t first = request->done;
    bool stepped = engine_step(run->engine, request, error);
    for (size_t i = first; i < request->done; i++)
        results_append(finished, &request->results[i]);
    run->state.position = request->position;
    return stepped;
}

bool run_evaluate(struct run *run, struct starsift_error *error)
{
    const struct host *host = run->host;
    for (;;) {
        if (host->progress)
            host->progress(host->context, fraction_done(run));
        if (run->state.finished.count == run->bundle->set_count)
            return true;
        offer_checkpoint(run);
        if (host->should_stop && host->should_stop(host->context))
            return stop(run, error);
        if (!step(run, error)) {
            settle_failure(run);
            return false;
        }
    }
}

bool run_judge(struct run *run, struct starsift_error *error)
{
    const struct host *host = run->host;
    struct results *results = &run->state.finished;
    struct soundness *soundness = soundness_create(run->engine, error);
    bool going = soundness != NULL;
    for (size_t i = 0; going && i < results->count; i++) {
        union parameters parameters = bundle_parameters(run->bundle, i);
        struct set_result result = results_at(results, i);
        going = i > 0 && host->should_stop && host->should_stop(host->context)
                    ? stop(run, error)
                    : soundness_judge(soundness, &parameters, &result, error);
        results->flaws[i] = result.flaw;
    }
    soundness_free(soundness);
    return going;
}

const struct results *run_results(const struct run *run)
{
    return &run->state.finished;
}

struct run_summary run_summary(const struct run *run)
{
    const struct settings *settings = run->settings;
    const struct gpu *gpu = engine_backends(run->engine)->gpu;
    struct engine_times times = engine_times(run->engine);
    struct run_summary summary = {
        .method = settings->method,
        .backend = gpu ? settings->backend : BACKEND_CPU, // which sums for a card without doubles
        // The CPU sums in double, but may have resumed what a GPU began in single.
        .precision = gpu || run->resumed_fraction > 0 ? settings->precision : PRECISION_DOUBLE,
        .simd = settings->simd,
        .threads = settings->threads,
        .tolerance = settings->tolerance,
        .gpu_likelihood = settings->gpu_likelihood,
        .resumed_fraction = run->resumed_fraction,
        .integral_seconds = times.integral_seconds,
        .likelihood_seconds = times.likelihood_seconds,
    };
    if (gpu) {
        summary.device = settings->devices.numbers[0];
        snprintf(summary.device_name, sizeof summary.device_name, "%s", gpu->name);
        summary.longest_launch_seconds = gpu->longest_launch_seconds;
    }
    return summary;
}

double *run_memberships(struct run *run, size_t set_index, struct starsift_error *error)
{
    struct set_result result = results_at(&run->state.finished, set_index);
    union parameters parameters = bundle_parameters(run->bundle, set_index);
    return engine_memberships(run->engine, &parameters, &result, error);
}

void run_settle_checkpoint(struct run *run, bool delivered)
{
    const struct host *host = run->host;
    if (!delivered) {
        save(run);
        return;
    }
    if (host->delivered)
        host->delivered(host->context);
    if (run->key.directory)
        checkpoint_remove(&run->key, &host->warnings);
}
