#include "plot/axes.h"

#include <string.h>

#include "base/number.h"

static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    if (least <= 2 * power)
        return least <= power ? power : 2 * power;
    return least <= 5 * power ? 5 * power : 10 * power;
}

static struct tick tick_at(double value, double step)
{
    int decimals = (int)fmax(0, ceil(-log10(step) - 1e-9));
    double size = fabs(value);
    struct number_text number = size < 1e6 && size > 1e-4 && decimals <= 15
                                    ? number_fixed(size, decimals)
                                    : number_rounded(size, 12);
    struct tick tick = {.value = value};
    snprintf(tick.label, sizeof tick.label, "%s%.24s", value < 0 ? "−" : "", number.text);
    return tick;
}

struct ticks ticks_within(struct interval range, int steps)
{
    struct ticks ticks = {0};
    double step = round_step((range.high - range.low) / steps);
    if (!isnormal(step)) {
        ticks.at[ticks.count++] = tick_at(range.low, 1e-9);
        return ticks;
    }
    double slack = 1e-9; // steps; so that rounding drops no tick from an end
    double first = ceil(range.low / step - slack), last = floor(range.high / step + slack);
    for (; ticks.count < MAX_TICKS && first + ticks.count <= last; ticks.count++)
        ticks.at[ticks.count] = tick_at((first + ticks.count) * step, step);
    return ticks;
}

double fraction_of(struct interval range, double value)
{
    return range.high > range.low ? (value - range.low) / (range.high - range.low) : 0.5;
}

void tick_draw(FILE *stream, struct point foot, struct point outward, const char *label)
{
    struct point tip = {foot.x + TICK_LENGTH * outward.x, foot.y + TICK_LENGTH * outward.y};
    svg_line(stream, foot, tip);

    // A short label is centred beyond the tip. A long one on a level tick is set flush with it.
    struct lettering lettering = {0};
    double gap = 3, half_width = 0.25 * FONT_SIZE * (double)strlen(label);
    if (outward.y == 0) {
        lettering.anchor = outward.x > 0 ? ANCHOR_START : ANCHOR_END;
        half_width = 0;
    }
    struct point place = {tip.x + (gap + half_width) * outward.x,
                          tip.y + (gap + 0.5 * FONT_SIZE) * outward.y};
    svg_text(stream, place, lettering, "%s", label);
}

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

// Room for the labels, in pixels.
static const double side_margin = 45, top_margin = 46, bottom_margin = 16;

// An edge's title: its distance from the edge and half its length, in pixels, and how far along.
static const double title_offset = 41, title_reach = 48, title_place = 0.6;

static double span_of_mu(const struct sector *sector)
{
    return sector->sides[SIDE_MU].high - sector->sides[SIDE_MU].low;
}

struct polar polar_fit(const struct sector *stripe, struct point top, double width)
{
    double half = span_of_mu(stripe) / 2 * RADIANS_PER_DEGREE;
    double radius = (width / 2 - side_margin) / fmax(sin(fmin(half, PI / 2)), 0.45);
    // The lowest thing is the Sun, the title of an edge, or the rim with its labels.
    double title_drop = title_offset * sin(half) - (title_place * radius - title_reach) * cos(half);
    double below = bottom_margin + fmax(0, title_drop);
    if (half > PI / 2)
        below = bottom_margin + title_offset - radius * cos(half);
    return (struct polar){.stripe = *stripe,
                          .sun = {top.x, top.y + top_margin + radius},
                          .scale = radius / stripe->sides[SIDE_DISTANCE].high,
                          .height = top_margin + radius + below};
}

// The unit vector on the page towards a longitude.
static struct point heading_of(const struct polar *polar, double mu)
{
    double angle = (mu - interval_middle(polar->stripe.sides[SIDE_MU])) * RADIANS_PER_DEGREE;
    return (struct point){-sin(angle), -cos(angle)};
}

static struct point moved(struct point from, double pixels, struct point heading)
{
    return (struct point){from.x + pixels * heading.x, from.y + pixels * heading.y};
}

static struct point place_of(const struct polar *polar, double r, double mu)
{
    return moved(polar->sun, r * polar->scale, heading_of(polar, mu));
}

// Continues a path round the Sun, in parts, since one arc cannot make a full turn.
static void arc_to(FILE *stream, const struct polar *polar, double r, double from, double to)
{
    int parts = (int)ceil(fabs(to - from) / 120);
    long radius = svg_units(r * polar->scale);
    struct point start = place_of(polar, r, from);
    for (int part = 1; part <= parts; part++) {
        struct point end = place_of(polar, r, from + (to - from) * part / parts);
        fprintf(stream, "a%ld %ld 0 0 %d %ld %ld", radius, radius, to < from,
                svg_units(end.x) - svg_units(start.x), svg_units(end.y) - svg_units(start.y));
        start = end;
    }
}

void polar_arc(FILE *stream, const struct polar *polar, const struct sector *sector, double overlap)
{
    double r = interval_middle(sector->sides[SIDE_DISTANCE]);
    double extra = fmin(overlap / (r * polar->scale) / RADIANS_PER_DEGREE, span_of_mu(sector));
    double from = sector->sides[SIDE_MU].low - extra;
    svg_step(stream, 'M', place_of(polar, r, from));
    arc_to(stream, polar, r, from, sector->sides[SIDE_MU].high + extra);
}

void polar_outline(FILE *stream, const struct polar *polar, const struct sector *sector)
{
    struct interval r = sector->sides[SIDE_DISTANCE], mu = sector->sides[SIDE_MU];
    svg_step(stream, 'M', place_of(polar, r.low, mu.low));
    arc_to(stream, polar, r.low, mu.low, mu.high);
    svg_step(stream, 'L', place_of(polar, r.high, mu.high));
    arc_to(stream, polar, r.high, mu.high, mu.low);
    fputc('z', stream);
}

static void draw_mu_axis(FILE *stream, const struct polar *polar)
{
    struct interval limits = polar->stripe.sides[SIDE_MU];
    double rim = polar->stripe.sides[SIDE_DISTANCE].high;
    double length = rim * polar->scale * span_of_mu(&polar->stripe) * RADIANS_PER_DEGREE;
    struct ticks ticks = ticks_within(limits, (int)fmin(1 + length / 48, MAX_TICKS - 1));
    for (const struct tick *tick = ticks.at; tick < ticks.at + ticks.count; tick++) {
        if (tick->value - limits.low > 355) // it would fall on the first
            break;
        char label[sizeof tick->label + sizeof "°"];
        snprintf(label, sizeof label, "%s°", tick->label);
        tick_draw(stream, place_of(polar, rim, tick->value), heading_of(polar, tick->value), label);
    }
    svg_text(stream, (struct point){polar->sun.x, polar->sun.y - rim * polar->scale - 34},
             (struct lettering){0}, "μ");
}

// Names the straight edge at `mu`, along it and the right way up.
static void draw_edge_title(FILE *stream, const struct polar *polar, double mu,
                            struct point outward, const char *title)
{
    struct point along = heading_of(polar, mu);
    struct point middle =
        place_of(polar, title_place * polar->stripe.sides[SIDE_DISTANCE].high, mu);
    double angle = remainder(atan2(along.y, along.x) / RADIANS_PER_DEGREE, 180);
    svg_text(stream, moved(middle, title_offset, outward), (struct lettering){.angle = angle}, "%s",
             title);
}

static void draw_distance_axis(FILE *stream, const struct polar *polar)
{
    struct interval r = polar->stripe.sides[SIDE_DISTANCE];
    double mu = polar->stripe.sides[SIDE_MU].low;
    struct point outward = heading_of(polar, mu - 90);
    struct ticks ticks = ticks_within(r, (int)(1 + (r.high - r.low) * polar->scale / 32));
    for (const struct tick *tick = ticks.at; tick < ticks.at + ticks.count; tick++)
        tick_draw(stream, place_of(polar, tick->value, mu), outward, tick->label);
    draw_edge_title(stream, polar, mu, outward, "distance (kpc)");
}

// Magnitudes crowd together near the Sun, so they are marked inwards for as long as they fit.
static void draw_magnitude_axis(FILE *stream, const struct polar *polar)
{
    struct interval r = polar->stripe.sides[SIDE_DISTANCE];
    double mu = polar->stripe.sides[SIDE_MU].high, previous = INFINITY;
    struct point outward = heading_of(polar, mu + 90);
    struct ticks ticks = ticks_within(
        (struct interval){magnitude_of_distance(r.low), magnitude_of_distance(r.high)}, 9);
    for (int i = ticks.count - 1; i >= 0; i--) {
        double distance = distance_of_magnitude(ticks.at[i].value);
        if ((previous - distance) * polar->scale < 1.4 * FONT_SIZE)
            break;
        tick_draw(stream, place_of(polar, distance, mu), outward, ticks.at[i].label);
        previous = distance;
    }
    draw_edge_title(stream, polar, mu, outward, "g (mag)");
}

void polar_draw_axes(FILE *stream, const struct polar *polar)
{
    fputs("<path fill=\"none\" stroke=\"#000\" d=\"", stream);
    polar_outline(stream, polar, &polar->stripe);
    fputs("\"/>\n", stream);
    svg_dot(stream, polar->sun, 3.5, SVG_WHITE);
    svg_dot(stream, polar->sun, 0.4, SVG_BLACK);
    draw_mu_axis(stream, polar);
    draw_distance_axis(stream, polar);
    if (span_of_mu(&polar->stripe) < 270) // beyond that the two edges' labels would meet
        draw_magnitude_axis(stream, polar);
}
