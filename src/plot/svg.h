// Writes SVG. Lengths are in pixels, with y downwards; the file holds them as whole tenths, which
// is short and the same in every locale.
#ifndef STARSIFT_PLOT_SVG_H
#define STARSIFT_PLOT_SVG_H

#include <math.h>
#include <stdio.h>

#include "base/error.h"

enum { SVG_BLACK = 0x000000, SVG_GREY = 0xbbbbbb, SVG_WHITE = 0xffffff };
enum { FONT_SIZE = 14, TICK_LENGTH = 5, HEADING_HEIGHT = 70 };

struct point {
    double x, y;
};

enum anchor { ANCHOR_MIDDLE, ANCHOR_START, ANCHOR_END };

// Zero is the default of every field.
struct lettering {
    enum anchor anchor;
    double size;
    double angle; // degrees clockwise
    bool bold;
};

static inline long svg_units(double pixels)
{
    return lround(10 * pixels);
}

// Opens a white page with a title and a caption at its head, within HEADING_HEIGHT.
void svg_begin(FILE *stream, struct point size, const char *title, const char *caption);
void svg_end(FILE *stream);

// Centred vertically on `place`. Whatever its bytes are, the text stays text.
void svg_text(FILE *stream, struct point place, struct lettering lettering, const char *format, ...)
    PRINTF_LIKE(4, 5);

void svg_line(FILE *stream, struct point from, struct point to);
void svg_box(FILE *stream, struct point corner, struct point opposite, unsigned colour);
void svg_frame(FILE *stream, struct point corner, struct point opposite);
void svg_dot(FILE *stream, struct point centre, double radius, unsigned colour);

// A step of a path's data: the command's letter, then the point.
void svg_step(FILE *stream, char command, struct point point);

#endif
