// A sweep: equal steps along one or two parameters with the others held, made into a bundle.
#ifndef STARSIFT_PLOT_SWEEP_H
#define STARSIFT_PLOT_SWEEP_H

#include "engine/results.h"
#include "input/workunit.h"
#include "model/sector.h"

enum { MAX_SWEEP_AXES = 2 };

struct sweep_axis {
    int index; // in `union parameters`
    struct interval range;
    int count;
};

struct sweep {
    int axis_count;
    struct sweep_axis axes[MAX_SWEEP_AXES];

    const struct problem *problem;
    struct bundle bundle; // a set for each point, the last axis running fastest
};

// Sweeps about the workunit's first set. Each request reads NAME[=FROM:TO[:POINTS]], and there are
// one or two. On failure nothing is left to free.
bool sweep_init(struct sweep *sweep, const struct workunit *workunit, const char *const *requests,
                int request_count, struct starsift_error *error);
void sweep_free(struct sweep *sweep);

// A parameter's value at one of the sweep's points.
double sweep_value(const struct sweep *sweep, int axis, size_t point);

// A point whose model is unsound counts as failed.
static inline double sweep_fitness(const struct results *results, size_t point)
{
    struct set_result result = results_at(results, point);
    return flaw_is_of_model(result.flaw) ? FAILED_FITNESS : result.fitness;
}

// From the least fitness to the greatest, failed points left out; low exceeds high if all failed.
struct interval sweep_fitness_range(const struct results *results);

#endif
