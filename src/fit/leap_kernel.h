// The host's part in a step of the climbs, done on a GPU. A crew takes a climb from the last
// sums on the lattice to the components for the next.
#ifndef STARSIFT_FIT_LEAP_KERNEL_H
#define STARSIFT_FIT_LEAP_KERNEL_H

#include "fit/leap_layout.h"
#include "gpu/float_set.h"

typedef char bool_is_one_byte[sizeof(bool) == 1 ? 1 : -1];

KERNEL step_climbs(const struct climb_launch launch, GLOBAL const struct leap_plan *plan,
                   GLOBAL double *records, GLOBAL double *scratches,
                   GLOBAL struct float_component *all_components, GLOBAL double *sums)
{
    int set = block_column() * BLOCK_WARPS + thread_in_block() / WARP_LANES;
    if (set >= launch.count || crew_member() >= crew_size())
        return;
    GLOBAL const struct space *space = &plan->space;
    GLOBAL const struct estimation *estimation = &plan->estimation;
    GLOBAL double *block = records + (long)(launch.first + set) * launch.record_length;
    GLOBAL struct leaper *leaper = (GLOBAL struct leaper *)(block + block_length(space));
    GLOBAL struct leap_scratch *scratch =
        (GLOBAL struct leap_scratch *)(scratches + (long)set * launch.scratch_length);
    GLOBAL struct climb *climb = &leaper->climb;
    int width = model_component_count(&space->model);
    GLOBAL struct float_component *components = all_components + (long)set * width;
    const struct climb_rules rules = {
        space,          plan->resolution,      plan->least_gain,   plan->target,
        plan->patience, plan->never_hops != 0, plan->is_brief != 0};
    ALONE () {
        attach_block(climb, space, block);
        climb->scratch = &scratch->climb;
    }

    if (launch.has_sums && climb->phase != CLIMB_FINISHED) {
        GLOBAL double *row = sums + (size_t)set * lattice_row(width);
        widen_row(row, width, &scratch->mixture, estimation->total_volume, launch.lattice_stars);
        double fitness = conclude_set(estimation, &scratch->trial, &scratch->galaxy, row,
                                      &scratch->set, &scratch->gradient);
        advance(climb, &rules, &scratch->trial, fitness, (struct flaw){.kind = FLAW_NONE},
                &scratch->gradient);
    }
    ALONE () {
        heights_note(&leaper->heights, climb);
        components->formula = NO_SET;
    }
    if (launch.wants_sets && climb->phase != CLIMB_FINISHED) {
        make_trial(climb, &rules, &scratch->trial);
        describe_set(estimation, &scratch->trial, &scratch->set, &scratch->galaxy);
        ALONE ()
            mixture_init(&scratch->mixture, &scratch->galaxy);
        narrow_set(components, scratch->galaxy.components, &scratch->mixture, width);
    }
}

#endif
