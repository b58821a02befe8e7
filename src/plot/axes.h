// The scales of a picture: round ticks, colour bars and the polar axes of a wedge.
#ifndef STARSIFT_PLOT_AXES_H
#define STARSIFT_PLOT_AXES_H

#include "model/sector.h"
#include "plot/svg.h"

enum { MAX_TICKS = 16 };

struct tick {
    double value;
    char label[32];
};

struct ticks {
    int count;
    struct tick at[MAX_TICKS];
};

// Multiples of 1, 2 or 5 times a power of ten, with at most `steps` steps across the range.
struct ticks ticks_within(struct interval range, int steps);

// 0 at the range's low end and 1 at its high end; a half if the two are the same.
double fraction_of(struct interval range, double value);

// A tick mark that stands on `foot`, with its label beyond it. `outward` is a unit vector.
void tick_draw(FILE *stream, struct point foot, struct point outward, const char *label);

enum { COLOUR_LEVELS = 65 }; // odd, so that a diverging palette has a middle
enum { COLOUR_BAR_HEIGHT = 56 };

enum palette { PALETTE_SEQUENTIAL, PALETTE_DIVERGING };

struct colour_scale {
    enum palette palette;
    struct interval range; // a value beyond it takes the colour of the nearer end
    const char *label;
    bool open_below, open_above; // whether there may be such values; the bar then ends in a point
};

int colour_level(const struct colour_scale *scale, double value);
unsigned colour_of_level(const struct colour_scale *scale, int level); // 0xRRGGBB

// A level bar whose top edge is centred on `top`, with ticks and the label below.
void colour_bar_draw(FILE *stream, const struct colour_scale *scale, struct point top,
                     double width);

// The Sun is at the apex, the middle of the stripe points up, and mu grows anticlockwise.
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
