// Where a fit may go: which parameters move, between which bounds, and which go round instead.
#ifndef STARSIFT_FIT_SPACE_H
#define STARSIFT_FIT_SPACE_H

#include "base/interval.h"
#include "model/bundle.h"
#include "model/parameters.h"
#include "model/problem.h"
#include "run/archive.h"

// Arrays are indexed as `union parameters` is, and only free parameters have entries.
struct space {
    const struct problem *problem;
    const struct bundle *bundle;
    struct interval bounds[MAX_PARAMETERS];
    bool is_free[MAX_PARAMETERS];
    bool wraps[MAX_PARAMETERS]; // every value has an equivalent within the bounds
    int kinds[MAX_STREAMS];     // the first stream that has the same fixed values, and no others

    // Those that can move: the coordinates of a climb.
    int dimension;
    struct coordinate {
        int index;
        bool jumps;
        int distance; // for a stream's width, the index of its r; otherwise 0
    } coordinates[MAX_PARAMETERS];
};

// Bounds that the file leaves out get defaults, widened to hold `start` unless that is NULL.
bool space_init(struct space *space, const struct problem *problem, const struct bundle *bundle,
                const union parameters *start, struct starsift_error *error);

// Brings the free parameters within bounds: as the same Galaxy if there is a way, else by clipping.
// Returns the index of one that was clipped, or -1.
int space_admit(const struct space *space, union parameters *parameters);

// False for a parameter that this model ignores.
bool space_has_effect(const struct space *space, int index);

// Free, with an effect, and with room between its bounds.
bool space_can_move(const struct space *space, int index);

// Whether the fitness jumps as this parameter moves.
bool space_jumps_along(const struct space *space, int index);

// Writes or reads the free parameters. False if one that was read is not finite.
bool space_transfer(const struct space *space, struct archive *archive,
                    union parameters *parameters);

#endif
