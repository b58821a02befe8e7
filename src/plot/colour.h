// From values to colours, and the bar that explains them.
#ifndef STARSIFT_PLOT_COLOUR_H
#define STARSIFT_PLOT_COLOUR_H

#include "plot/ticks.h"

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

#endif
