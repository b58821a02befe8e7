// Integrates a tile's basis over the part of a window that lies in a block of pixels.
#ifndef STARSIFT_SURVEY_OUTLINE_H
#define STARSIFT_SURVEY_OUTLINE_H

#include "sky/map_block.h"
#include "survey/tile.h"

struct outliner {
    struct window window;
    double means[TILE_SIDE][TILE_SIDE]; // of the tile's basis, from the window's side to each node
};

void outliner_init(struct outliner *outliner, struct window window);

// Returns whether there is such a part. The weights are for a unit of the tile's x and y.
bool outliner_weigh(const struct outliner *outliner, struct map_block block,
                    double weights[MOSAIC_RAYS]);

#endif
