#include "plot/polar.h"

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
