// What the engine's own files share. Its callers see engine.h alone.
#ifndef STARSIFT_ENGINE_STATE_H
#define STARSIFT_ENGINE_STATE_H

#include <stdatomic.h>

#include "base/pacer.h"
#include "engine/cross_check.h"
#include "engine/engine.h"

enum { MAX_GROUP_SETS = 256, MAX_WORKERS = 8 };

enum set_stage { STAGE_GRID_DUE, STAGE_ON_GRID, STAGE_INTEGRATED, STAGE_FAILED };

struct group {
    size_t count;
    int depth;
    bool reducing;
    size_t current;                        // the first set that is not finished
    size_t blocks_done;                    // of its stars
    float negligible_bits[MAX_COMPONENTS]; // of its grid
    double seconds;
    enum set_stage stages[MAX_GROUP_SETS];
    struct kahan star_totals[MAX_GROUP_SETS][MAX_STAR_ROW];
    struct galaxy galaxies[MAX_GROUP_SETS];
    struct mixture mixtures[MAX_GROUP_SETS];
    struct component components[MAX_REDUCED_INTEGRALS];
};

struct engine {
    struct plan *plan;
    struct workload workload;
    struct backends backends;
    const struct warnings *warnings;
    struct pacer group_sets, grid_points, reduced_points, star_units, star_fills;
    struct engine_times times;
    bool warned_of_grid;

    struct reduced *reduced; // NULL until it is needed, as are the arrays
    struct cross_check check;
    struct batch batch;
    double *star_sums;
    size_t star_sum_capacity;
    struct group group;

    int worker_count; // zero once they have met anything unusual
    struct engine *workers[MAX_WORKERS];
    struct pacer worker_sets;
    struct warnings worker_warnings;
    atomic_bool worker_warned;
};

static inline struct pacer step_pacer(double first_size)
{
    return (struct pacer){.target_seconds = 0.1, .size = first_size};
}

bool engine_prepare_reduced(struct engine *engine, struct starsift_error *error);

// Frees all but the plan.
void engine_close(struct engine *engine);

void group_describe_set(struct engine *engine, size_t index, const union parameters *parameters,
                        const struct bundle *varied);
bool group_begin(struct engine *engine, const struct engine_request *request,
                 struct starsift_error *error);
bool group_step_reduced(struct engine *engine, const struct engine_request *request,
                        struct starsift_error *error);

// One step of the present group or the next, without workers.
bool engine_step_alone(struct engine *engine, struct engine_request *request,
                       struct starsift_error *error);

// Decides how many there will be, which may be none.
void workers_plan(struct engine *engine);
bool workers_step(struct engine *engine, struct engine_request *request,
                  struct starsift_error *error);

#endif
