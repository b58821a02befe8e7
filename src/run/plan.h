// What is prepared once for a workunit and serves all its parameter sets: the nodes, the star
// table, the reduced method's rules, the threads and the GPU.
#ifndef STARSIFT_RUN_PLAN_H
#define STARSIFT_RUN_PLAN_H

#include "cpu/cpu.h"
#include "cuda/gpu.h"
#include "input/workunit.h"
#include "integral/reduced.h"
#include "run/settings.h"

struct plan {
    const struct workunit *workunit;
    struct settings settings; // as really used, with no default or `auto` left
    const struct warnings *warnings;
    int width; // components

    struct selection selection;
    struct survey survey;
    struct aux_moments aux_moments; // zero without an aux term
    struct star_table *stars;
    size_t filled_blocks;    // of the star table
    struct reduced *reduced; // NULL if every set goes to the grid

    struct cpu *cpu;
    struct gpu *gpu;
    struct backend *checked_gpu;
    struct backend *integral_backend, *star_backend;
};

// The workunit and the warnings must outlive the plan.
struct plan *plan_create(const struct workunit *workunit, const struct settings *settings,
                         const struct warnings *warnings, struct starsift_error *error);
void plan_free(struct plan *plan);

// Fills up to so many more blocks of the star table. With millions of stars that takes seconds, so
// it is left to the caller, before it sums any.
void plan_fill_stars(struct plan *plan, size_t blocks);

#endif
