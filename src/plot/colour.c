#include "plot/colour.h"

enum { BAR_THICKNESS = 11 }; // pixels
enum { KNOT_COUNT = 17, LEVELS_PER_KNOT = (COLOUR_LEVELS - 1) / (KNOT_COUNT - 1) };

static const unsigned palette_knots[][KNOT_COUNT] = {
    // Viridis, by Nathaniel J. Smith, Stefan van der Walt and Eric Firing; CC0.
    [PALETTE_SEQUENTIAL] = {0x440154, 0x48186a, 0x472d7b, 0x424086, 0x3b528b, 0x33638d, 0x2c728e,
                            0x26828e, 0x21918c, 0x1fa088, 0x28ae80, 0x3fbc73, 0x5ec962, 0x84d44b,
                            0xaddc30, 0xd8e219, 0xfde725},
    // Equal steps of t from -1 to 1 in Oklab (Ottosson 2020): lightness 0.97 - 0.55 |t|, chroma
    // 0.14 sin(|t| pi / 2), and a hue of 257 degrees below zero and 27 above.
    [PALETTE_DIVERGING] = {0x0b4a97, 0x255fac, 0x3e74be, 0x5989cd, 0x759fda, 0x93b4e4, 0xb2caeb,
                           0xd3e0f1, 0xf5f5f5, 0xf0d8d5, 0xe9bcb6, 0xe0a098, 0xd3847b, 0xc46a61,
                           0xb35149, 0x9f3932, 0x89211e},
};

int colour_level(const struct colour_scale *scale, double value)
{
    double level = fraction_of(scale->range, value) * COLOUR_LEVELS;
    return (int)fmin(fmax(level, 0), COLOUR_LEVELS - 1);
}

unsigned colour_of_level(const struct colour_scale *scale, int level)
{
    const unsigned *knot = &palette_knots[scale->palette][level / LEVELS_PER_KNOT];
    unsigned past = (unsigned)level % LEVELS_PER_KNOT, colour = 0;
    if (past == 0)
        return *knot;
    for (int shift = 0; shift < 24; shift += 8) {
        unsigned from = knot[0] >> shift & 0xffU, to = knot[1] >> shift & 0xffU;
        colour |= (from * (LEVELS_PER_KNOT - past) + to * past) / LEVELS_PER_KNOT << shift;
    }
    return colour;
}

// `length` is negative for one that points left.
static void draw_point(FILE *stream, struct point top, double length, unsigned colour)
{
    fprintf(stream, "<path fill=\"#%06x\" stroke=\"#000\" d=\"", colour);
    svg_step(stream, 'M', top);
    svg_step(stream, 'l', (struct point){length, BAR_THICKNESS / 2.0});
    svg_step(stream, 'l', (struct point){-length, BAR_THICKNESS / 2.0});
    fputs("\"/>\n", stream);
}

void colour_bar_draw(FILE *stream, const struct colour_scale *scale, struct point top, double width)
{
    double left = top.x - width / 2, bottom = top.y + BAR_THICKNESS, step = width / COLOUR_LEVELS;
    for (int level = 0; level < COLOUR_LEVELS; level++)
        svg_box(stream, (struct point){left + level * step, top.y},
                (struct point){left + (level + 1) * step, bottom}, colour_of_level(scale, level));
    if (scale->open_below)
        draw_point(stream, (struct point){left, top.y}, -BAR_THICKNESS, colour_of_level(scale, 0));
    if (scale->open_above)
        draw_point(stream, (struct point){left + width, top.y}, BAR_THICKNESS,
                   colour_of_level(scale, COLOUR_LEVELS - 1));
    svg_frame(stream, (struct point){left, top.y}, (struct point){left + width, bottom});

    struct ticks ticks = ticks_within(scale->range, 6);
    for (const struct tick *tick = ticks.at; tick < ticks.at + ticks.count; tick++)
        tick_draw(stream,
                  (struct point){left + width * fraction_of(scale->range, tick->value), bottom},
                  (struct point){0, 1}, tick->label);
    svg_text(stream, (struct point){top.x, bottom + 34}, (struct lettering){0}, "%s", scale->label);
}
