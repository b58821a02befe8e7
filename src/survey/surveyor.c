#include "survey/surveyor.h"

#include "base/digest.h"
#include "base/system.h"

bool surveyor_open(struct surveyor *surveyor, const struct survey *survey,
                   const struct settings *settings, const struct host *host, bool climbs,
                   struct starsift_error *error)
{
    *surveyor = (struct surveyor){.survey = survey, .host = host};
    struct settings wanted = *settings;
    wanted.gpu_likelihood |= climbs;
    if (!wanted.gpu_likelihood && wanted.backend == BACKEND_AUTO)
        wanted.backend = BACKEND_CPU;
    return backends_open(&surveyor->backends, NULL, wanted, (struct workload){0}, &host->warnings,
                         error);
}

void surveyor_close(struct surveyor *surveyor)
{
    backends_close(&surveyor->backends);
}

static bool may_save(const struct surveyor *surveyor, const struct survey_checkpoint *checkpoint)
{
    return checkpoint && checkpoint->place.directory &&
           !(surveyor->backends.gpu && surveyor->backends.settings.no_gpu_checkpoints);
}

static void save(struct surveyor *surveyor, const struct survey_checkpoint *checkpoint)
{
    struct starsift_error error;
    if (!may_save(surveyor, checkpoint))
        return;
    if (archive_save(&checkpoint->place, checkpoint->writer, checkpoint->state, &error))
        surveyor->has_saved = true;
    else
        warn(&surveyor->host->warnings, "no checkpoint: %s", error.message);
}

bool surveyor_poll(struct surveyor *surveyor, struct starsift_error *error)
{
    const double interval = 0.05; // seconds
    const struct host *host = surveyor->host;
    double now = system_seconds();
    if (now < surveyor->last_poll + interval && !surveyor->is_stopped)
        return true;
    surveyor->last_poll = now;
    if (host->progress)
        host->progress(host->context, surveyor->fraction);
    if (may_save(surveyor, surveyor->checkpoint) && host->checkpoint_due &&
        host->checkpoint_due(host->context)) {
        save(surveyor, surveyor->checkpoint);
        if (host->checkpoint_done)
            host->checkpoint_done(host->context);
    }
    surveyor->is_out_of_time = surveyor->deadline > 0 && now > surveyor->deadline;
    surveyor->is_stopped |= host->should_stop && host->should_stop(host->context);
    if (!surveyor->is_stopped && !surveyor->is_out_of_time)
        return true;
    save(surveyor, surveyor->checkpoint);
    return fail(error, STARSIFT_STOPPED, "%s; %s",
                surveyor->is_stopped ? "stopped" : "the time limit was reached",
                surveyor->has_saved ? "the same command goes on from its checkpoint"
                                    : "there is no checkpoint");
}

struct step {
    void (*task)(void *context, size_t index);
    void *context;
    size_t first;
};

static void step_task(void *context, size_t index)
{
    const struct step *step = context;
    step->task(step->context, step->first + index);
}

bool surveyor_run(struct surveyor *surveyor, void (*task)(void *context, size_t index),
                  void *context, size_t count, struct starsift_error *error)
{
    double threads = surveyor->backends.settings.threads;
    struct pacer pacer = {.target_seconds = 0.1, .size = threads};
    for (struct step step = {task, context, 0}; step.first < count;) {
        pacer.size = interval_clamp((struct interval){threads, 256 * threads}, pacer.size);
        size_t size = pacer_count(&pacer, 1, count - step.first);
        double start = system_seconds();
        pool_run(surveyor->backends.cpu->pool, step_task, &step, size, 1);
        pacer_observe(&pacer, (double)size, system_seconds() - start);
        step.first += size;
        if (!surveyor_poll(surveyor, error))
            return false;
    }
    return true;
}

bool surveyor_resume(struct surveyor *surveyor, struct survey_checkpoint *checkpoint,
                     const char *word, const double *numbers, size_t count)
{
    const struct settings *settings = &surveyor->backends.settings;
    surveyor->checkpoint = checkpoint;
    checkpoint->place.directory = settings->checkpoint_directory;
    if (!checkpoint->place.directory)
        return false;
    if (!*surveyor->fingerprint.hex)
        surveyor->fingerprint = survey_fingerprint(surveyor->survey);
    struct digest digest;
    char hex[DIGEST_TEXT_SIZE];
    digest_begin(&digest);
    digest_add_all(&digest, numbers, count);
    digest_finish(&digest, hex);
    (void)snprintf(checkpoint->place.name.text, sizeof checkpoint->place.name.text,
                   "%s-survey-%.16s-%.16s", surveyor->fingerprint.hex, word, hex);
    bool is_resumed =
        !settings->ignore_checkpoint && archive_load(&checkpoint->place, checkpoint->reader,
                                                     checkpoint->state, &surveyor->host->warnings);
    surveyor->has_saved |= is_resumed;
    return is_resumed;
}

void surveyor_settle(struct surveyor *surveyor, const struct survey_checkpoint *checkpoint,
                     bool delivered)
{
    if (delivered && surveyor->host->delivered)
        surveyor->host->delivered(surveyor->host->context);
    if (!delivered)
        save(surveyor, checkpoint);
    else if (checkpoint->place.directory)
        archive_remove(&checkpoint->place, &surveyor->host->warnings);
}
