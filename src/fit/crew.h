// Threads that each work through long tasks with an objective of their own, while the caller's
// thread attends to the host.
#ifndef STARSIFT_FIT_CREW_H
#define STARSIFT_FIT_CREW_H

#include "run/objective.h"

struct crew;
struct worker;

struct shift {
    size_t task_count;

    // Tasks begin in order, and task i only once all before i - lag are done. If it reads no
    // others, its result cannot depend on the number of threads.
    size_t lag;

    // A task that the shift's end cuts short is no failure.
    bool (*perform)(void *context, struct worker *worker, size_t task,
                    struct starsift_error *error);

    // Called on the caller's thread, first and then ten times a second, while every worker waits.
    // False ends the shift.
    bool (*attend)(void *context);
    void *context;
};

// Shares the settings' threads among at most `most_workers`. The workunit and the warnings, which
// are emitted on the caller's thread, must outlive the crew.
struct crew *crew_create(const struct workunit *workunit, const struct settings *settings,
                         size_t most_workers, const struct warnings *warnings,
                         struct starsift_error *error);
void crew_free(struct crew *crew);

// False if a task failed. A shift that was ended early is no failure.
bool crew_work(struct crew *crew, const struct shift *shift, struct starsift_error *error);

// A task asks this before each evaluation. It may wait; false means that the shift has ended.
bool worker_may_proceed(struct worker *worker);

// The fitness, and unless `gradient` is NULL its derivatives by the free parameters.
bool worker_evaluate(struct worker *worker, const union parameters *parameters, double *fitness,
                     union parameters *gradient, struct starsift_error *error);

#endif
