#include "fit/crew.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/system.h"
#include "fit/space.h"

enum {
    MAX_TABLED_STARS = 4000000, // over all workers' tables, which take about 120 bytes a star
    NANOSECONDS = 1000000000,
    ATTENDANCE_NANOSECONDS = NANOSECONDS / 10,
};

struct worker {
    struct crew *crew;
    pthread_t thread;
    struct objective *objective; // made by its first task, so that all are made at once
    struct warnings warnings;
    struct starsift_error warning; // the latest, kept for the caller's thread
    size_t task;                   // SIZE_MAX between tasks
};

struct crew {
    const struct workunit *workunit;
    struct settings settings; // of one objective
    const struct warnings *warnings;

    pthread_mutex_t lock;
    pthread_cond_t may_proceed, quieter;
    const struct shift *shift;
    size_t next_task;
    int present, waiting; // workers
    bool paused, ended, failed;
    struct starsift_error error;

    int worker_count;
    struct worker workers[];
};

static void keep_warning(void *context, const char *message)
{
    struct worker *worker = context;
    error_set(&worker->warning, STARSIFT_OK, "%s", message);
}

struct crew *crew_create(const struct workunit *workunit, const struct settings *settings,
                         size_t most_workers, const struct warnings *warnings,
                         struct starsift_error *error)
{
    size_t threads = (size_t)(settings->threads ? settings->threads : system_core_count());
    size_t count = MIN(MIN(threads, most_workers), 1 + MAX_TABLED_STARS / workunit->star_count);
    struct crew *crew = allocate(1, sizeof *crew + count * sizeof(struct worker), error);
    if (!crew)
        return NULL;
    *crew = (struct crew){.workunit = workunit,
                          .settings = *settings,
                          .warnings = warnings,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .may_proceed = PTHREAD_COND_INITIALIZER,
                          .quieter = PTHREAD_COND_INITIALIZER,
                          .worker_count = (int)count};
    crew->settings.threads = (int)(threads / count);
    for (struct worker *worker = crew->workers; worker < crew->workers + count; worker++)
        *worker =
            (struct worker){.crew = crew, .warnings = {keep_warning, worker}, .task = SIZE_MAX};
    return crew;
}

void crew_free(struct crew *crew)
{
    if (!crew)
        return;
    for (int i = 0; i < crew->worker_count; i++)
        objective_free(crew->workers[i].objective);
    pthread_cond_destroy(&crew->may_proceed);
    pthread_cond_destroy(&crew->quieter);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

static void wait_for_change(struct crew *crew)
{
    crew->waiting++;
    pthread_cond_signal(&crew->quieter);
    pthread_cond_wait(&crew->may_proceed, &crew->lock);
    crew->waiting--;
}

bool worker_may_proceed(struct worker *worker)
{
    struct crew *crew = worker->crew;
    pthread_mutex_lock(&crew->lock);
    while (crew->paused && !crew->ended)
        wait_for_change(crew);
    bool ended = crew->ended;
    pthread_mutex_unlock(&crew->lock);
    return !ended;
}

bool worker_evaluate(struct worker *worker, const union parameters *parameters, double *fitness,
                     union parameters *gradient, struct starsift_error *error)
{
    const struct crew *crew = worker->crew;
    const struct workunit *workunit = crew->workunit;
    if (!worker->objective)
        worker->objective = objective_create(workunit, &crew->settings, &worker->warnings, error);
    double set[MAX_PARAMETERS], slopes[MAX_PARAMETERS];
    workunit_extract_set(workunit, parameters, set);
    if (!worker->objective ||
        !objective_evaluate(worker->objective, set, fitness, gradient ? slopes : NULL, error))
        return false;
    if (gradient)
        *gradient = workunit_parameters(workunit, slopes);
    return true;
}

static bool next_task_must_wait(const struct crew *crew)
{
    for (int i = 0; i < crew->worker_count; i++) {
        size_t task = crew->workers[i].task;
        if (task != SIZE_MAX && crew->next_task - task > crew->shift->lag)
            return true;
    }
    return crew->paused;
}

static void end_in_failure(struct crew *crew, const struct starsift_error *error)
{
    if (!crew->failed)
        crew->error = *error;
    crew->failed = crew->ended = true;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct crew *crew = worker->crew;
    const struct shift *shift = crew->shift;
    pthread_mutex_lock(&crew->lock);
    while (!crew->ended && crew->next_task < shift->task_count) {
        if (next_task_must_wait(crew)) {
            wait_for_change(crew);
            continue;
        }
        worker->task = crew->next_task++;
        pthread_mutex_unlock(&crew->lock);
        struct starsift_error error;
        bool performed = shift->perform(shift->context, worker, worker->task, &error);
        pthread_mutex_lock(&crew->lock);
        worker->task = SIZE_MAX;
        if (!performed)
            end_in_failure(crew, &error);
        pthread_cond_broadcast(&crew->may_proceed);
    }
    crew->present--;
    pthread_cond_signal(&crew->quieter);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static void emit_warnings(struct crew *crew)
{
    for (int i = 0; i < crew->worker_count; i++) {
        char *message = crew->workers[i].warning.message;
        if (*message)
            warn(crew->warnings, "%s", message);
        *message = '\0';
    }
}

static void attend(struct crew *crew)
{
    crew->paused = true;
    while (crew->waiting < crew->present)
        pthread_cond_wait(&crew->quieter, &crew->lock);
    emit_warnings(crew);
    crew->ended |= !crew->shift->attend(crew->shift->context);
    crew->paused = false;
    pthread_cond_broadcast(&crew->may_proceed);
}

static void let_them_work(struct crew *crew)
{
    struct timespec until = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += ATTENDANCE_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    while (crew->present > 0)
        if (pthread_cond_clockwait(&crew->quieter, &crew->lock, CLOCK_MONOTONIC, &until) != 0)
            return;
}

static void start_workers(struct crew *crew)
{
    while (!crew->ended && crew->present < crew->worker_count) {
        struct worker *worker = &crew->workers[crew->present];
        int failure = pthread_create(&worker->thread, NULL, work, worker);
        if (failure) {
            struct starsift_error error;
            error_set(&error, STARSIFT_OUT_OF_MEMORY, "cannot start %d threads: %s",
                      crew->worker_count, strerror(failure));
            end_in_failure(crew, &error);
        } else {
            crew->present++;
        }
    }
}

bool crew_work(struct crew *crew, const struct shift *shift, struct starsift_error *error)
{
    pthread_mutex_lock(&crew->lock);
    crew->shift = shift;
    crew->next_task = 0;
    crew->ended = crew->failed = false;
    attend(crew);
    start_workers(crew);
    int started = crew->present;
    while (crew->present > 0 && !crew->ended) {
        let_them_work(crew);
        attend(crew);
    }
    pthread_mutex_unlock(&crew->lock);
    for (int i = 0; i < started; i++)
        pthread_join(crew->workers[i].thread, NULL);
    emit_warnings(crew);
    if (crew->failed)
        *error = crew->error;
    return !crew->failed;
}
