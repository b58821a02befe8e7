#include "fit/climb.h"

#include <math.h>
#include <stdlib.h>

#include "engine/results.h"
#include "fit/climb_steps.h"

// Jumps stall a climb, which then goes on with the next span. At last the other coordinates settle
// alone. This is Kelley's implicit filtering.
static const double jump_spans[] = {0.05, 0.012, 0.003, 0.0007, 0};
_Static_assert(COUNT_OF(jump_spans) == LAST_NARROWING + 1, "a span for each narrowing");

double climb_jump_span(const struct climb *climb)
{
    return jump_spans[climb->narrowings];
}

bool climb_init(struct climb *climb, const struct space *space, struct starsift_error *error)
{
    double *block = allocate(block_length(space), sizeof *block, error);
    if (!block)
        return false;
    *climb = (struct climb){.parameters = space->bundle->start};
    attach_block(climb, space, block);
    return true;
}

void climb_free(struct climb *climb)
{
    free(climb->gradient);
}

void climb_continue(struct climb *climb)
{
    climb->fitness = FAILED_FITNESS;
    climb->phase = CLIMB_STARTING;
    climb->evaluations = 0;
    climb->narrowings /= 2;
    clear_flaws(climb);
}

void climb_start(struct climb *climb, const union parameters *start)
{
    climb_continue(climb);
    climb->parameters = *start;
    climb->updates = climb->narrowings = 0;
}

union parameters climb_trial(const struct climb *climb, const struct climb_rules *rules)
{
    union parameters trial = climb->parameters;
    make_trial(climb, rules, &trial);
    return trial;
}

void climb_advance(struct climb *climb, const struct climb_rules *rules,
                   const union parameters *trial, const struct set_result *result,
                   const union parameters *gradient)
{
    struct climb_scratch scratch;
    climb->scratch = &scratch;
    advance(climb, rules, trial, result->fitness, result->flaw, gradient);
    climb->scratch = NULL;
}

bool climb_is_intact(const struct climb *climb, const struct space *space)
{
    return (unsigned)climb->phase <= CLIMB_FINISHED &&
           (unsigned)climb->flaw.kind <= FLAW_COARSE_GRID &&
           (unsigned)climb->flaw.component <= (unsigned)space->model.stream_count &&
           (unsigned)climb->narrowings <= LAST_NARROWING && climb->hop >= 0 &&
           climb->hop < hop_count(space) + (climb->phase != CLIMB_HOPPING) &&
           isfinite(climb->fitness);
}

double climb_pressure(const struct climb *climb, const struct climb_rules *rules)
{
    return climb->fitness == FAILED_FITNESS ? 0 : pressure_of(climb, rules);
}

bool flaw_transfer(struct flaw *flaw, const struct space *space, struct archive *archive)
{
    int kind = (int)flaw->kind;
    bool fits =
        archive_transfer_count(archive, &kind, FLAW_COARSE_GRID) &&
        archive_transfer_count(archive, &flaw->component, space->problem->model.stream_count);
    flaw->kind = (enum flaw_kind)kind;
    return fits;
}

bool climb_transfer(struct climb *climb, const struct space *space, struct archive *archive)
{
    int phase = (int)climb->phase;
    bool fits = archive_transfer_count(archive, &phase, CLIMB_FINISHED) &&
                flaw_transfer(&climb->flaw, space, archive) &&
                archive_transfer_count(archive, &climb->narrowings, LAST_NARROWING) &&
                archive_transfer_count(archive, &climb->hop, hop_count(space)) &&
                (phase != CLIMB_HOPPING || climb->hop < hop_count(space));
    int *counts[] = {&climb->evaluations, &climb->updates, &climb->shortenings, &climb->quiet,
                     &climb->unbarred};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        fits = fits && archive_transfer_count(archive, counts[i], 1 << 30);
    for (int k = 0; k <= space->problem->model.stream_count; k++)
        fits = fits && archive_transfer_count(archive, &climb->holds[k], 1);
    climb->phase = (enum climb_phase)phase;
    return fits && archive_transfer_finite(archive, &climb->fitness, 1) &&
           archive_transfer_finite(archive, &climb->step, 1) &&
           archive_transfer_finite(archive, &climb->mark, 1) &&
           space_transfer(space, archive, &climb->parameters) &&
           archive_transfer_finite(archive, climb->gradient, (int)block_length(space));
}
