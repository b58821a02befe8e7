// Integrates a tile's basis over each patch of a window, whatever their shapes, line by line.
#ifndef STARSIFT_SURVEY_SCAN_H
#define STARSIFT_SURVEY_SCAN_H

#include "sky/survey.h"
#include "survey/tile.h"

// All that may part one patch of a window from another.
struct borders {
    const struct sky_map *grids[MAP_FRAMES]; // the finest map that is uneven there; or NULL
    int edge_count;
    struct edge edges[3 * REGION_EDGES * MAX_REGIONS]; // with room for the scan to add to them
};

// A patch may come in several parts. The weights are for a unit of the tile's x and y.
typedef void patch_taker(void *context, struct bearing bearing, const double weights[MOSAIC_RAYS]);

void window_scan(struct window window, struct borders *borders, patch_taker *take, void *context);

#endif
