// The stars that the model expects in each cell of a map.
#ifndef STARSIFT_PLOT_EXPECTATION_H
#define STARSIFT_PLOT_EXPECTATION_H

#include "plot/wedge_map.h"

// Integrates each component over each cell on the CPU, and shares the map's stars out accordingly.
// The points follow each component's own width.
bool expectation_fill(struct wedge_map *map, const struct workunit *workunit,
                      const struct settings *settings, struct starsift_error *error);

#endif
