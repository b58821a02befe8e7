#include "fit/trail.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fit/climbs.h"

// A gain is told to about 1%, and a small one to 0.05 in ln L. That is far above a float lattice's
// rounding, and far below what can be guessed.
static const double level_step = 0.01;
static const double small_gain = 5; // in ln L, as objective_slack scales it

void trail_free(struct trail *trail)
{
    free(trail->rounds);
    free(trail->parents);
    free(trail->marks);
    free(trail->heights);
    *trail = (struct trail){0};
}

bool trail_reserve(struct trail *trail, int width, int climb_count, struct starsift_error *error)
{
    return RESERVE(trail->rounds, trail->round_capacity, (size_t)trail->round_count, error) &&
           RESERVE(trail->parents, trail->parent_capacity,
                   1 + (size_t)trail->parent_count * (size_t)width, error) &&
           RESERVE(trail->marks, trail->mark_capacity,
                   (size_t)trail->start_count + (size_t)climb_count, error) &&
           RESERVE(trail->heights, trail->height_capacity, (size_t)climb_count, error);
}

bool trail_begin_round(struct trail *trail, const struct space *space, struct trail_round round,
                       const union parameters *parents, struct starsift_error *error)
{
    if (trail->is_lost)
        return true;
    ptrdiff_t width = space->bundle->free_count, first = trail->parent_count;
    trail->round_count++;
    trail->parent_count += round.parent_count;
    if (!trail_reserve(trail, (int)width, round.start_count, error)) {
        trail->is_lost = true;
        return false;
    }
    trail->rounds[trail->round_count - 1] = round;
    for (int i = 0; i < round.parent_count; i++)
        extract_set(space->bundle, &parents[i], trail->parents + (first + i) * width);
    memset(trail->heights, 0, (size_t)round.start_count * sizeof *trail->heights);
    return true;
}

double heights_level(const struct heights *heights, const struct space *space,
                     const struct climb *climb, int mark)
{
    const double *values = heights->values + mark;
    double gain = values[0] == 0 ? 0 : (values[1] == 0 ? climb->fitness : values[1]) - values[0];
    return log1p(fmax(gain, 0) / objective_slack(space, small_gain)) / level_step;
}

void trail_end_round(struct trail *trail, const struct space *space, const struct climb *climbs,
                     int count)
{
    for (int i = 0; !trail->is_lost && i < count; i++) {
        struct marks *marks = &trail->marks[trail->start_count++];
        for (int mark = 0; mark < MARKS; mark++)
            marks->values[mark] = (uint8_t)fmod(
                round(heights_level(&trail->heights[i], space, &climbs[i], mark)), MARK_VALUES);
        if (trail->peak_fitness == 0 || climbs[i].fitness > trail->peak_fitness) {
            trail->peak_fitness = climbs[i].fitness;
            extract_set(space->bundle, &climbs[i].parameters, trail->peak);
        }
    }
}

// Eight to a number.
static bool transfer_marks(struct marks *marks, struct archive *archive)
{
    enum { PACKED = 8, BITS = 6 };
    for (uint8_t *at = marks->values; at < marks->values + MARKS; at += PACKED) {
        double packed = 0;
        for (int i = PACKED - 1; i >= 0; i--)
            packed = packed * MARK_VALUES + at[i];
        archive_transfer(archive, &packed, 1);
        if (!(packed >= 0 && packed < ldexp(1, BITS * PACKED)))
            return false;
        for (int i = 0; i < PACKED; i++)
            at[i] = (uint8_t)(((uint64_t)packed >> BITS * i) % MARK_VALUES);
    }
    return true;
}

bool trail_transfer(struct trail *trail, const struct space *space, int starts, int climb_count,
                    struct archive *archive)
{
    int width = space->bundle->free_count;
    long start_sum = 0, parent_sum = 0;
    struct starsift_error error;
    trail->start_count = starts;
    bool fits = starts <= MAX_STARTS &&
                archive_transfer_count(archive, &trail->round_count, starts / MAX_PARENTS + 2) &&
                archive_transfer_count(archive, &trail->parent_count, starts + 2 * MAX_PARENTS) &&
                trail_reserve(trail, width, climb_count, &error) &&
                archive_transfer_finite(archive, &trail->peak_fitness, 1) &&
                archive_transfer_finite(archive, trail->peak, width) &&
                archive_transfer_finite(archive, trail->parents, trail->parent_count * width);
    for (int i = 0; fits && i < trail->round_count; i++) {
        struct trail_round *round = &trail->rounds[i];
        fits = archive_transfer_count(archive, &round->start_count, MAX_CLIMBS) &&
               archive_transfer_count(archive, &round->parent_count, MAX_PARENTS) &&
               archive_transfer_finite(archive, &round->target, 1);
        start_sum += fits ? round->start_count : 0;
        parent_sum += fits ? round->parent_count : 0;
    }
    for (int i = 0; fits && i < starts; i++)
        fits = transfer_marks(&trail->marks[i], archive);
    for (int i = 0; fits && i < climb_count; i++)
        fits = archive_transfer_finite(archive, trail->heights[i].values, 1 + MARKS);
    return fits && start_sum == starts + climb_count && parent_sum == trail->parent_count;
}
