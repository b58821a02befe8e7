// What a search keeps of its coarse climbs, so that a validator can climb any of them again and
// compare. docs/validation.md explains it.
#ifndef STARSIFT_FIT_TRAIL_H
#define STARSIFT_FIT_TRAIL_H

#include <stdint.h>

#include "fit/heights.h"

// Raise it whenever a start, or its climb on the coarse lattice, changes by more than rounding.
// Only a program of the same version can retrace a trail.
enum { CLIMB_VERSION = 2 };

enum {
    MAX_STARTS = 4000000, // minutes of the fastest GPU; their marks fill most of a result file
    MAX_PARENTS = 16,
    MARK_VALUES = 64,
};

// For each stretch of a climb, the low digits of the logarithm of its gain. Zero for no gain.
struct marks {
    uint8_t values[MARKS];
};

// All that a round's climbs owe to earlier ones.
struct trail_round {
    int start_count, parent_count;
    double target; // as in climb_rules
};

// It begins zeroed.
struct trail {
    bool is_lost; // some starts are from a checkpoint that had no trail

    int round_count, parent_count, start_count;
    struct trail_round *rounds;
    double *parents;     // a set for each, round by round
    struct marks *marks; // for each start

    // The highest end of a coarse climb, which no target can pass. Its fitness is 0 at first.
    double peak[MAX_PARAMETERS], peak_fitness;

    struct heights *heights; // of the climbs in hand
    size_t round_capacity, parent_capacity, mark_capacity, height_capacity;
};

void trail_free(struct trail *trail);

// Makes room for its counts, with `width` values in a set, and for so many climbs in hand.
bool trail_reserve(struct trail *trail, int width, int climb_count, struct starsift_error *error);

bool trail_begin_round(struct trail *trail, const struct space *space, struct trail_round round,
                       const union parameters *parents, struct starsift_error *error);

// When the round's climbs have all ended.
void trail_end_round(struct trail *trail, const struct space *space, const struct climb *climbs,
                     int count);

// The mark before it is rounded, and loses its high digits. The climb has passed it, or has ended.
double heights_level(const struct heights *heights, const struct space *space,
                     const struct climb *climb, int mark);

// Writes or reads. False if what was read cannot be the trail of so many starts, with so many more
// in hand.
bool trail_transfer(struct trail *trail, const struct space *space, int starts, int climb_count,
                    struct archive *archive);

#endif
