// Where a fit may go: which parameters move, between which bounds, and which go round instead.
#ifndef STARSIFT_FIT_SPACE_H
#define STARSIFT_FIT_SPACE_H

#include "base/interval.h"
#include "input/names.h"
#include "input/workunit.h"

// What a parameter is, whichever stream it belongs to. In the order of `union parameters`.
enum role {
    ROLE_BACKGROUND_EPSILON,
    ROLE_ALPHA,
    ROLE_Q,
    ROLE_R0,
    ROLE_DELTA,
    ROLE_AUX_A,
    ROLE_AUX_B,
    ROLE_AUX_C,
    ROLE_EPSILON,
    ROLE_MU,
    ROLE_R,
    ROLE_THETA,
    ROLE_PHI,
    ROLE_SIGMA,
    ROLE_COUNT,
};

// Streams count from 0; the background is -1.
static inline int stream_of_index(int index)
{
    return index < stream_index(0) ? -1 : (index - stream_index(0)) / STREAM_PARAMETER_COUNT;
}

static inline enum role role_of_index(int index)
{
    int stream = stream_of_index(index);
    return (enum role)(stream < 0 ? index : ROLE_EPSILON + index - stream_index(stream));
}

static inline int index_of(int stream, enum role role)
{
    return stream_index(stream) + (int)role - ROLE_EPSILON;
}

// Arrays are indexed as `union parameters` is, and only free parameters have entries.
struct space {
    const struct workunit *workunit;
    struct interval bounds[MAX_PARAMETERS];
    bool is_free[MAX_PARAMETERS];
    bool wraps[MAX_PARAMETERS]; // every value has an equivalent within the bounds
};

// Bounds that the file leaves out get defaults, widened to hold `start` unless that is NULL.
bool space_init(struct space *space, const struct workunit *workunit, const union parameters *start,
                struct starsift_error *error);

// Brings the free parameters within bounds: as the same Galaxy if there is a way, else by clipping.
// Returns the index of one that was clipped, or -1.
int space_admit(const struct space *space, union parameters *parameters);

// False for a parameter that this model ignores.
bool space_has_effect(const struct space *space, int index);

// Free, with an effect, and with room between its bounds.
bool space_can_move(const struct space *space, int index);

// Whether the fitness jumps as this parameter moves.
bool space_jumps_along(const struct space *space, int index);

// Drops the last streams, or adds some that are wholly free, without bounds and all but weightless.
// The workunit's first set becomes its values, and its only set.
bool workunit_set_stream_count(struct workunit *workunit, int count, struct starsift_error *error);

#endif
