#include "run/run.h"

#include <stdio.h>
#include <stdlib.h>

#include "integral/grid.h"
#include "run/checked_backend.h"
#include "run/evaluator.h"
#include "run/memberships.h"

struct run {
    const struct workunit *workunit;
    const struct host *host;
    struct plan *plan;
    struct evaluator *evaluator;
    struct run_state state;

    struct checkpoint_key key; // without a directory if the run keeps no checkpoints
    bool may_save, save_failed;
    double resumed_fraction, saved_fraction;
};

static double fraction_done(const struct run *run)
{
    double of_next = grid_fraction_done(&run->plan->survey, &run->state.position);
    return ((double)run->state.finished.count + of_next) / (double)run->workunit->set_count;
}

static void resume(struct run *run)
{
    const struct settings *settings = &run->plan->settings;
    if (!settings->checkpoint_directory)
        return;
    run->key = (struct checkpoint_key){
        .directory = settings->checkpoint_directory,
        .fingerprint = fingerprint_of(&run->workunit->problem, &run->workunit->bundle),
        .method = settings->method,
        .precision = settings->precision,
        .tolerance = settings->tolerance};
    run->may_save = !(run->plan->gpu && settings->no_gpu_checkpoints);
    if (!settings->ignore_checkpoint &&
        checkpoint_load(&run->key, run->workunit, &run->state, &run->host->warnings))
        run->resumed_fraction = run->saved_fraction = fraction_done(run);
}

struct run *run_create(const struct workunit *workunit, const struct settings *settings,
                       const struct host *host, struct starsift_error *error)
{
    struct run *run = allocate(1, sizeof *run, error);
    if (!run)
        return NULL;
    run->workunit = workunit;
    run->host = host;
    run->plan = plan_create(workunit, settings, &host->warnings, error);
    run->evaluator = run->plan ? evaluator_create(run->plan, error) : NULL;
    if (!run->evaluator ||
        !results_init(&run->state.finished, run->plan->width, workunit->set_count, error)) {
        run_free(run);
        return NULL;
    }
    resume(run);
    return run;
}

void run_free(struct run *run)
{
    if (!run)
        return;
    results_free(&run->state.finished);
    evaluator_free(run->evaluator);
    plan_free(run->plan);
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

static bool is_finished(const struct run *run)
{
    return run->state.finished.count == run->workunit->set_count;
}

static void offer_checkpoint(struct run *run)
{
    const struct host *host = run->host;
    const struct grid_position *position = &run->state.position;
    int increment = run->plan->settings.r_increment;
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
    const struct backend *gpu = run->plan->checked_gpu;
    if (!gpu || !checked_backend_is_condemned(gpu))
        save(run);
    else if (run->key.directory)
        checkpoint_remove(&run->key, &run->host->warnings);
}

bool run_evaluate(struct run *run, struct starsift_error *error)
{
    const struct host *host = run->host;
    const struct workunit *workunit = run->workunit;
    for (;;) {
        if (host->progress)
            host->progress(host->context, fraction_done(run));
        if (is_finished(run))
            return true;
        offer_checkpoint(run);
        if (host->should_stop && host->should_stop(host->context))
            return stop(run, error);
        if (!evaluator_step(run->evaluator, workunit->sets, workunit->set_count, &run->state,
                            error)) {
            settle_failure(run);
            return false;
        }
    }
}

const struct results *run_results(const struct run *run)
{
    return &run->state.finished;
}

struct run_summary run_summary(const struct run *run)
{
    const struct settings *settings = &run->plan->settings;
    const struct gpu *gpu = run->plan->gpu;
    struct evaluator_times times = evaluator_times(run->evaluator);
    struct run_summary summary = {
        .method = settings->method,
        .backend = settings->backend,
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
        summary.device = settings->device;
        snprintf(summary.device_name, sizeof summary.device_name, "%s", gpu->name);
        summary.longest_launch_seconds = gpu->longest_launch_seconds;
    }
    return summary;
}

double *run_memberships(struct run *run, size_t set_index, struct starsift_error *error)
{
    struct set_result result = results_at(&run->state.finished, set_index);
    return memberships(run->plan, workunit_set(run->workunit, set_index), &result, error);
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
