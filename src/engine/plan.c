#include "engine/plan.h"

#include <stdlib.h>

struct plan *plan_create(const struct problem *problem, struct starsift_error *error)
{
    struct plan *plan = allocate(1, sizeof *plan, error);
    if (!plan)
        return NULL;
    plan->problem = problem;
    plan->width = model_component_count(&problem->model);
    selection_init(&plan->selection, &problem->model);
    plan->grid = (struct grid){stripe_frame(&problem->model), &plan->selection, problem->areas,
                               problem->area_count};
    if (problem->model.aux_term)
        plan->aux_moments = grid_aux_moments(&plan->grid);
    plan->can_reduce = axis_trees_are_possible(&plan->grid);
    plan->block_count = (problem->star_count + BLOCK_STARS - 1) / BLOCK_STARS;
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    axis_trees_free(plan->trees);
    star_table_free(plan->stars);
    free(plan);
}

bool plan_make_trees(struct plan *plan, struct starsift_error *error)
{
    if (!plan->trees)
        plan->trees = axis_trees_create(&plan->grid, error);
    return plan->trees != NULL;
}

double plan_stripe_volume(struct plan *plan)
{
    struct grid stripe = plan->grid;
    stripe.area_count = 1;
    if (plan->stripe_volume == 0)
        plan->stripe_volume = grid_aux_moments(&stripe).of_1;
    return plan->stripe_volume;
}

struct filling {
    struct plan *plan;
    const struct cpu_kernels *kernels;
};

static void fill_block(void *context, size_t index)
{
    const struct filling *filling = context;
    struct plan *plan = filling->plan;
    size_t block = plan->filled_blocks + index;
    star_table_fill(plan->stars, block, plan->problem->stars, &plan->selection);
    if (model_has_disk(&plan->problem->model))
        filling->kernels->fill_disk(&plan->stars->rules, &plan->stars->blocks[block]);
}

bool plan_fill_stars(struct plan *plan, size_t blocks, const struct settings *settings,
                     struct cpu *cpu, struct starsift_error *error)
{
    const struct problem *problem = plan->problem;
    if (!plan->stars)
        plan->stars = star_table_create(problem->stars, problem->star_count, &plan->selection,
                                        problem->model.aux_term, settings->tolerance, error);
    if (!plan->stars)
        return false;
    size_t left = plan->block_count - plan->filled_blocks;
    blocks = blocks < left ? blocks : left;
    pool_run(cpu->pool, fill_block, &(struct filling){plan, cpu->kernels}, blocks, 2);
    plan->filled_blocks += blocks;
    return true;
}
