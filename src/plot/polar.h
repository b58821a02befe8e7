// The axes of one wedge on the page. The Sun is at the apex, the middle of the stripe points up,
// and mu grows anticlockwise.
#ifndef STARSIFT_PLOT_POLAR_H
#define STARSIFT_PLOT_POLAR_H

#include "plot/ticks.h"

struct polar {
    struct sector stripe;
    struct point sun;
    double scale;  // pixels a kpc
    double height; // of the wedge with its labels
};

// The largest that fits in `width`, labels included, below the point `top`.
struct polar polar_fit(const struct sector *stripe, struct point top, double width);

// Path data. The first is a sector's middle arc, which a stroke as wide as the sector is deep
// turns into the sector; `overlap` lengthens each end by so many pixels.
void polar_arc(FILE *stream, const struct polar *polar, const struct sector *sector,
               double overlap);
void polar_outline(FILE *stream, const struct polar *polar, const struct sector *sector);

// The frame, the Sun, and axes of mu, distance and magnitude.
void polar_draw_axes(FILE *stream, const struct polar *polar);

#endif
