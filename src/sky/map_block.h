// Square blocks of a map's pixels, and a walk over those near a cap.
#ifndef STARSIFT_SKY_MAP_BLOCK_H
#define STARSIFT_SKY_MAP_BLOCK_H

#include "sky/sky_map.h"

// One of the twelve base pixels, quartered any number of times: many pixels, or a part of one.
struct map_block {
    enum sky_frame frame;
    int face;
    double x, y, size; // a base pixel's is 1, which is about a radian
};

// x and y run from 0 to 1 across a block.
struct vector block_direction(struct map_block block, double x, double y);

// Roughly the most radians that one of its sides turns through.
double block_bend(struct map_block block);

// Of one frame, so that a block is in the same place in all.
struct map_stack {
    const struct sky_map *const *maps;
    int count;
};

// Covers a cap with blocks that are no larger than it, and within which no map changes. Calls
// `visit` for each, with whether any map has rows there, and ends early with false if that does.
bool blocks_visit(struct map_stack stack, struct cap cap,
                  bool (*visit)(void *context, struct map_block block, bool has_rows),
                  void *context);

// Whether all the pixels that reach into the cap have like rows, and whether any has rows at all.
// Pixels near the cap may count too.
bool sky_map_is_even(const struct sky_map *map, struct cap cap);
bool sky_map_reaches(const struct sky_map *map, struct cap cap);

#endif
