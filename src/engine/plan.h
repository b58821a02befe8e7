// What is prepared once for a problem, and serves all its sets on all threads: the nodes, the star
// table and the reduced method's rules.
#ifndef STARSIFT_ENGINE_PLAN_H
#define STARSIFT_ENGINE_PLAN_H

#include "cpu/cpu.h"
#include "engine/settings.h"
#include "integral/axis_tree.h"
#include "model/problem.h"

struct plan {
    const struct problem *problem;
    int width; // components
    struct selection selection;
    struct grid grid;
    struct aux_moments aux_moments; // zero without an aux term
    double stripe_volume;           // weighted by the selection; zero until it is needed
    bool can_reduce;

    struct axis_trees *trees; // NULL until they are needed, as is the table
    struct star_table *stars;
    size_t block_count, filled_blocks; // of the table
};

struct plan *plan_create(const struct problem *problem, struct starsift_error *error);
void plan_free(struct plan *plan);

// Only if it can reduce.
bool plan_make_trees(struct plan *plan, struct starsift_error *error);

double plan_stripe_volume(struct plan *plan);

// Fills up to so many more blocks of the star table, which for millions of stars takes seconds.
bool plan_fill_stars(struct plan *plan, size_t blocks, const struct settings *settings,
                     struct cpu *cpu, struct starsift_error *error);

#endif
