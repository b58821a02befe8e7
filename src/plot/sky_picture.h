// Maps of the sky in slices of distance: the data, the model, and what the data have over the
// background and over the whole model.
#ifndef STARSIFT_PLOT_SKY_PICTURE_H
#define STARSIFT_PLOT_SKY_PICTURE_H

#include "survey/atlas.h"

// There is an atlas for each of the survey's populations. The title may be NULL.
void sky_picture(FILE *stream, const struct atlas *atlases, const struct milky_way *galaxy,
                 const char *title);

// The same cells and slices as CSV; for drawing, with the ra and dec of each cell's four corners.
void sky_table(FILE *stream, const struct atlas *atlases, bool with_corners);

#endif
