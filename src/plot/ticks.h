// Round numbers to mark along an axis.
#ifndef STARSIFT_PLOT_TICKS_H
#define STARSIFT_PLOT_TICKS_H

#include "plot/svg.h"
#include "simulate/sector.h"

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

#endif
