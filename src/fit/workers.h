// Threads that each work through long tasks with an engine of their own, while the caller's thread
// polls the host.
#ifndef STARSIFT_FIT_WORKERS_H
#define STARSIFT_FIT_WORKERS_H

#include "engine/engine.h"

struct workers;
struct worker;

struct tasks {
    size_t count;

    // Tasks begin in order, and task i only once all before i - lag are done. If it reads no
    // others, its result cannot depend on the number of threads.
    size_t lag;

    // A task that a poll cuts short is no failure.
    bool (*perform)(void *context, struct worker *worker, size_t task,
                    struct starsift_error *error);

    // Called on the caller's thread, first and then ten times a second, while every worker waits.
    // False ends the work.
    bool (*poll)(void *context);
    void *context;
};

// Shares the engine's tables and threads among at most `most`, which vary the bundle's free
// parameters. The arguments must outlive them. Warnings are emitted on the caller's thread.
struct workers *workers_create(struct engine *engine, const struct bundle *varied, size_t most,
                               const struct warnings *warnings, struct starsift_error *error);
void workers_free(struct workers *workers);

// False if a task failed.
bool workers_run(struct workers *workers, const struct tasks *tasks, struct starsift_error *error);

// A task asks this before each evaluation. It may wait; false means that the work has ended.
bool worker_may_proceed(struct worker *worker);

// As engine_try.
bool worker_try(struct worker *worker, const union parameters *parameters,
                struct set_result *result, union parameters *gradient,
                struct starsift_error *error);

#endif
