// The SVG pictures; docs/pictures.md explains how to read them. These only write to a stream:
// whoever flushes it finds out whether that worked. A NULL title gets a default.
#ifndef STARSIFT_PLOT_PICTURES_H
#define STARSIFT_PLOT_PICTURES_H

#include <stdio.h>

#include "input/workunit.h"
#include "plot/sweep.h"
#include "plot/wedge_map.h"

// The data, the model, the residual and each component, as polar maps; and the residual of `worst`,
// unless that is NULL.
void wedge_picture(FILE *stream, const struct wedge_map *map, const struct wedge_map *worst,
                   const struct workunit *workunit, const char *title);

// A curve for one parameter, and a map for two.
void sweep_picture(FILE *stream, const struct sweep *sweep, const struct results *results,
                   const char *title);

#endif
