#include "fit/workers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum { NANOSECONDS = 1000000000, POLL_NANOSECONDS = NANOSECONDS / 10 };

struct worker {
    struct workers *all;
    pthread_t thread;
    struct engine *engine; // made by its first task, so that all are made at once
    struct warnings warnings;
    struct starsift_error warning; // the latest, kept for the caller's thread
    size_t task;                   // SIZE_MAX between tasks
};

struct workers {
    struct engine *engine;
    const struct bundle *varied;
    int threads_each;
    const struct warnings *warnings;

    pthread_mutex_t lock;
    pthread_cond_t may_proceed, quieter;
    const struct tasks *tasks;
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

static bool start_engine(struct worker *worker, struct starsift_error *error)
{
    const struct workers *all = worker->all;
    if (!worker->engine)
        worker->engine = engine_share(all->engine, all->threads_each, &worker->warnings, error);
    return worker->engine != NULL;
}

struct workers *workers_create(struct engine *engine, const struct bundle *varied, size_t most,
                               const struct warnings *warnings, struct starsift_error *error)
{
    size_t threads = (size_t)engine_backends(engine)->settings.threads, count = MIN(threads, most);
    struct workers *all = allocate(1, sizeof *all + count * sizeof(struct worker), error);
    if (!all)
        return NULL;
    *all = (struct workers){.engine = engine,
                            .varied = varied,
                            .threads_each = (int)(threads / count),
                            .warnings = warnings,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .may_proceed = PTHREAD_COND_INITIALIZER,
                            .quieter = PTHREAD_COND_INITIALIZER,
                            .worker_count = (int)count};
    for (struct worker *worker = all->workers; worker < all->workers + count; worker++)
        *worker = (struct worker){.all = all, .warnings = {keep_warning, worker}, .task = SIZE_MAX};
    // The first completes the tables, which the others then only read.
    if (start_engine(all->workers, error))
        return all;
    workers_free(all);
    return NULL;
}

void workers_free(struct workers *all)
{
    if (!all)
        return;
    for (int i = 0; i < all->worker_count; i++)
        engine_free(all->workers[i].engine);
    pthread_cond_destroy(&all->may_proceed);
    pthread_cond_destroy(&all->quieter);
    pthread_mutex_destroy(&all->lock);
    free(all);
}

static void wait_for_change(struct workers *all)
{
    all->waiting++;
    pthread_cond_signal(&all->quieter);
    pthread_cond_wait(&all->may_proceed, &all->lock);
    all->waiting--;
}

bool worker_may_proceed(struct worker *worker)
{
    struct workers *all = worker->all;
    pthread_mutex_lock(&all->lock);
    while (all->paused && !all->ended)
        wait_for_change(all);
    bool ended = all->ended;
    pthread_mutex_unlock(&all->lock);
    return !ended;
}

bool worker_try(struct worker *worker, const union parameters *parameters,
                struct set_result *result, union parameters *gradient, struct starsift_error *error)
{
    return start_engine(worker, error) &&
           engine_try(worker->engine, worker->all->varied, parameters, result, gradient, error);
}

static bool next_task_must_wait(const struct workers *all)
{
    for (int i = 0; i < all->worker_count; i++) {
        size_t task = all->workers[i].task;
        if (task != SIZE_MAX && all->next_task - task > all->tasks->lag)
            return true;
    }
    return all->paused;
}

static void end_in_failure(struct workers *all, const struct starsift_error *error)
{
    if (!all->failed)
        all->error = *error;
    all->failed = all->ended = true;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct workers *all = worker->all;
    const struct tasks *tasks = all->tasks;
    pthread_mutex_lock(&all->lock);
    while (!all->ended && all->next_task < tasks->count) {
        if (next_task_must_wait(all)) {
            wait_for_change(all);
            continue;
        }
        worker->task = all->next_task++;
        pthread_mutex_unlock(&all->lock);
        struct starsift_error error;
        bool performed = tasks->perform(tasks->context, worker, worker->task, &error);
        pthread_mutex_lock(&all->lock);
        worker->task = SIZE_MAX;
        if (!performed)
            end_in_failure(all, &error);
        pthread_cond_broadcast(&all->may_proceed);
    }
    all->present--;
    pthread_cond_signal(&all->quieter);
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

static void emit_warnings(struct workers *all)
{
    for (int i = 0; i < all->worker_count; i++) {
        char *message = all->workers[i].warning.message;
        if (*message)
            warn(all->warnings, "%s", message);
        *message = '\0';
    }
}

static void pause_and_poll(struct workers *all)
{
    all->paused = true;
    while (all->waiting < all->present)
        pthread_cond_wait(&all->quieter, &all->lock);
    emit_warnings(all);
    all->ended |= !all->tasks->poll(all->tasks->context);
    all->paused = false;
    pthread_cond_broadcast(&all->may_proceed);
}

static void wait_for_poll(struct workers *all)
{
    struct timespec until = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += POLL_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    while (all->present > 0)
        if (pthread_cond_clockwait(&all->quieter, &all->lock, CLOCK_MONOTONIC, &until) != 0)
            return;
}

static void start_workers(struct workers *all)
{
    while (!all->ended && all->present < all->worker_count) {
        struct worker *worker = &all->workers[all->present];
        int failure = pthread_create(&worker->thread, NULL, work, worker);
        if (failure) {
            struct starsift_error error;
            error_set(&error, STARSIFT_OUT_OF_MEMORY, "cannot start %d threads: %s",
                      all->worker_count, strerror(failure));
            end_in_failure(all, &error);
        } else {
            all->present++;
        }
    }
}

bool workers_run(struct workers *all, const struct tasks *tasks, struct starsift_error *error)
{
    pthread_mutex_lock(&all->lock);
    all->tasks = tasks;
    all->next_task = 0;
    all->ended = all->failed = false;
    pause_and_poll(all);
    start_workers(all);
    int started = all->present;
    while (all->present > 0 && !all->ended) {
        wait_for_poll(all);
        pause_and_poll(all);
    }
    pthread_mutex_unlock(&all->lock);
    for (int i = 0; i < started; i++)
        pthread_join(all->workers[i].thread, NULL);
    emit_warnings(all);
    if (all->failed)
        *error = all->error;
    return !all->failed;
}
