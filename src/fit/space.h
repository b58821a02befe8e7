// Where a fit may go: which parameters move, between which bounds, and which go round instead.
#ifndef STARSIFT_FIT_SPACE_H
#define STARSIFT_FIT_SPACE_H

#include "base/interval.h"
#include "model/coordinates.h"
#include "model/scale.h"

#ifdef ON_HOST // a GPU compiles the rest too
#include "model/bundle.h"
#include "model/parameters.h"
#include "model/problem.h"
#include "run/archive.h"
#endif

// What a climb needs of a parameter's row.
struct trait {
    enum parameter_role role;
    bool has_effect;
    struct interval likely;
    struct scale scale;
};

struct coordinate {
    int index;
    bool jumps;
    int distance; // for a stream's width, the index of its r; otherwise 0
};

// Arrays are indexed as `union parameters` is. Only free parameters have bounds.
struct space {
    struct model model;
    struct stripe_frame frame;
    struct trait traits[MAX_PARAMETERS];
    struct interval bounds[MAX_PARAMETERS];
    bool is_free[MAX_PARAMETERS];
    bool wraps[MAX_PARAMETERS]; // every value has an equivalent within the bounds
    int kinds[MAX_STREAMS];     // the first stream that has the same fixed values, and no others

    // Those that can move: the coordinates of a climb.
    int dimension;
    struct coordinate coordinates[MAX_PARAMETERS];

    // A GPU is given all but these.
    const struct problem *problem;
    const struct bundle *bundle;
};

// False for a parameter that this model ignores.
DEVICE bool space_has_effect(GLOBAL const struct space *space, int index)
{
    return space->traits[index].has_effect;
}

// Free, with an effect, and with room between its bounds.
DEVICE bool space_can_move(GLOBAL const struct space *space, int index)
{
    return space->bounds[index].low < space->bounds[index].high && space_has_effect(space, index);
}

struct archive;
struct starsift_error;

// Bounds that the file leaves out get defaults, widened to hold `start` unless that is NULL.
bool space_init(struct space *space, const struct problem *problem, const struct bundle *bundle,
                const union parameters *start, struct starsift_error *error);

// Whether the fitness jumps as this parameter moves.
bool space_jumps_along(const struct space *space, int index);

// How far apart two sets' streams lie in all, as streams_match gives it.
double space_gap(const struct space *space, const union parameters *a, const union parameters *b);

// Writes or reads the free parameters. False if one that was read is not finite.
bool space_transfer(const struct space *space, struct archive *archive,
                    union parameters *parameters);

#endif
