#include "plot/pictures.h"

#include <string.h>

#include "base/number.h"
#include "model/parameters.h"
#include "plot/axes.h"

// The page and the frame on it, in pixels.
enum { PAGE_WIDTH = 820, LEFT = 130, RIGHT = 700, TOP = HEADING_HEIGHT + 6, BOTTOM = 500 };
enum { AXIS_HEIGHT = 64, LEGEND_HEIGHT = 26 };
enum { CURVE_COLOUR = 0x255fac };

struct chart {
    FILE *stream;
    const struct sweep *sweep;
    const struct results *results;
    struct interval fitness; // of the points that have one
    size_t best, failures;
    struct interval x, y; // the values at the frame's edges
};

static double fitness_at(const struct chart *chart, size_t point)
{
    return sweep_fitness(chart->results, point);
}

// The fitness is a mean of log10, so this is the natural logarithm of a likelihood ratio.
static double log_ratio(const struct chart *chart, double fitness)
{
    return (double)chart->sweep->problem->star_count * log(10) * (fitness - chart->fitness.high);
}

static struct point place_of(const struct chart *chart, double x, double y)
{
    return (struct point){LEFT + (RIGHT - LEFT) * fraction_of(chart->x, x),
                          BOTTOM - (BOTTOM - TOP) * fraction_of(chart->y, y)};
}

static struct point place_of_point(const struct chart *chart, size_t point)
{
    const struct sweep *sweep = chart->sweep;
    double y = sweep->axis_count == 1 ? fitness_at(chart, point) : sweep_value(sweep, 1, point);
    return place_of(chart, sweep_value(sweep, 0, point), y);
}

struct axis_title {
    char text[64];
};

static struct axis_title axis_title(const struct sweep *sweep, int axis)
{
    const struct model *model = &sweep->problem->model;
    const char *unit = parameter_of(model, sweep->axes[axis].index).unit;
    struct axis_title title;
    snprintf(title.text, sizeof title.text, "%s%s%s%s",
             parameter_name(model, sweep->axes[axis].index).text, unit ? " (" : "",
             unit ? unit : "", unit ? ")" : "");
    return title;
}

static void draw_x_axis(const struct chart *chart)
{
    struct ticks ticks = ticks_within(chart->x, 8);
    for (const struct tick *tick = ticks.at; tick < ticks.at + ticks.count; tick++)
        tick_draw(chart->stream, (struct point){place_of(chart, tick->value, 0).x, BOTTOM},
                  (struct point){0, 1}, tick->label);
    svg_text(chart->stream, (struct point){(LEFT + RIGHT) / 2.0, BOTTOM + 40},
             (struct lettering){0}, "%s", axis_title(chart->sweep, 0).text);
}

// On the frame's LEFT or RIGHT edge.
static void draw_y_axis(FILE *stream, double edge, struct interval range, const char *name,
                        const char *unit)
{
    struct point outward = {edge == LEFT ? -1 : 1, 0};
    struct ticks ticks = ticks_within(range, 8);
    size_t longest = 0;
    for (const struct tick *tick = ticks.at; tick < ticks.at + ticks.count; tick++) {
        double y = BOTTOM - (BOTTOM - TOP) * fraction_of(range, tick->value);
        tick_draw(stream, (struct point){edge, y}, outward, tick->label);
        longest = strlen(tick->label) > longest ? strlen(tick->label) : longest;
    }
    double offset = fmin(28 + 0.47 * FONT_SIZE * (double)longest, PAGE_WIDTH - RIGHT - FONT_SIZE);
    svg_text(stream, (struct point){edge + offset * outward.x, (TOP + BOTTOM) / 2.0},
             (struct lettering){.angle = -90}, "%s%s", name, unit);
}

static struct interval widened(struct interval range, double share)
{
    double margin = share * (range.high - range.low);
    return (struct interval){range.low - margin, range.high + margin};
}

// So that each point has a whole step to itself.
static struct interval edges_of(const struct sweep_axis *axis)
{
    return widened(axis->range, 0.5 / (axis->count - 1));
}

// The point's own part of the frame: a cell of a map, or a column behind a curve.
static void fill_point(const struct chart *chart, size_t point, unsigned colour)
{
    const struct sweep *sweep = chart->sweep;
    struct point middle = place_of_point(chart, point);
    struct point half = {(RIGHT - LEFT) / 2.0 / sweep->axes[0].count, (BOTTOM - TOP) / 2.0};
    if (sweep->axis_count == 1)
        middle.y = TOP + half.y;
    else
        half.y /= sweep->axes[1].count;
    svg_box(chart->stream, (struct point){middle.x - half.x, middle.y - half.y},
            (struct point){middle.x + half.x, middle.y + half.y}, colour);
}

static void draw_curve(const struct chart *chart)
{
    FILE *stream = chart->stream;
    if (chart->failures == chart->results->count)
        return;
    fprintf(stream,
            "<path fill=\"none\" stroke=\"#%06x\" stroke-width=\"%ld\" stroke-linecap=\"round\" "
            "stroke-linejoin=\"round\" d=\"",
            CURVE_COLOUR, svg_units(2));
    for (size_t point = 0; point < chart->results->count; point++) {
        if (fitness_at(chart, point) == FAILED_FITNESS)
            continue;
        if (point == 0 || fitness_at(chart, point - 1) == FAILED_FITNESS)
            svg_step(stream, 'M', place_of_point(chart, point));
        svg_step(stream, 'L', place_of_point(chart, point));
    }
    fputs("\"/>\n", stream);
    draw_y_axis(stream, LEFT, chart->y, "fitness", " (mean log₁₀ probability)");
    struct interval ratios = {log_ratio(chart, chart->y.low), log_ratio(chart, chart->y.high)};
    draw_y_axis(stream, RIGHT, ratios, "Δ ln L", " from the best point");
}

// Near a peak this grows in proportion to the distance from it, in standard deviations. Colouring
// by the fitness itself would leave the whole peak one colour.
static double sigmas_below_best(const struct chart *chart, double fitness)
{
    return sqrt(-2 * log_ratio(chart, fitness));
}

static void draw_map(const struct chart *chart)
{
    draw_y_axis(chart->stream, LEFT, chart->y, axis_title(chart->sweep, 1).text, "");
    if (chart->failures == chart->results->count)
        return;
    struct colour_scale scale = {PALETTE_SEQUENTIAL,
                                 {-fmax(1, sigmas_below_best(chart, chart->fitness.low)), 0},
                                 .label = "fitness against the best point in σ, as −√(2 |Δ ln L|)"};
    for (size_t point = 0; point < chart->results->count; point++) {
        double fitness = fitness_at(chart, point);
        if (fitness == FAILED_FITNESS)
            continue;
        int level = colour_level(&scale, -sigmas_below_best(chart, fitness));
        fill_point(chart, point, colour_of_level(&scale, level));
    }
    struct point top = {(LEFT + RIGHT) / 2.0, BOTTOM + AXIS_HEIGHT + LEGEND_HEIGHT};
    colour_bar_draw(chart->stream, &scale, top, 0.8 * (RIGHT - LEFT));
}

static void draw_cross(FILE *stream, struct point at)
{
    double arm = 7;
    svg_line(stream, (struct point){at.x - arm, at.y}, (struct point){at.x + arm, at.y});
    svg_line(stream, (struct point){at.x, at.y - arm}, (struct point){at.x, at.y + arm});
}

// A cross marks the values before the sweep; under a curve it stands on the axis.
static void draw_marks(const struct chart *chart)
{
    FILE *stream = chart->stream;
    const struct sweep *sweep = chart->sweep;
    const double *values = sweep->bundle.start.values;
    const struct lettering flush = {.anchor = ANCHOR_START};
    double row = BOTTOM + AXIS_HEIGHT + 4;
    if (chart->failures < chart->results->count) {
        svg_dot(stream, place_of_point(chart, chart->best), 4, SVG_WHITE);
        svg_dot(stream, (struct point){LEFT + 60, row}, 4, SVG_WHITE);
        svg_text(stream, (struct point){LEFT + 72, row}, flush, "best point");
    }
    double x = values[sweep->axes[0].index];
    double y = sweep->axis_count == 1 ? chart->y.low : values[sweep->axes[1].index];
    if (interval_clamp(chart->x, x) == x && interval_clamp(chart->y, y) == y) {
        struct point given = place_of(chart, x, y);
        draw_cross(stream, (struct point){given.x, sweep->axis_count == 1 ? BOTTOM - 10 : given.y});
        draw_cross(stream, (struct point){LEFT + 200, row});
        svg_text(stream, (struct point){LEFT + 213, row}, flush, "the workunit's value");
    }
    if (chart->failures > 0) {
        svg_box(stream, (struct point){LEFT + 390, row - 6}, (struct point){LEFT + 402, row + 6},
                SVG_GREY);
        svg_text(stream, (struct point){LEFT + 409, row}, flush, "no likelihood");
    }
}

static void begin_page(const struct chart *chart, const char *title)
{
    const struct sweep *sweep = chart->sweep;
    char caption[256] = "No point has a finite fitness";
    if (chart->failures < chart->results->count) {
        snprintf(caption, sizeof caption, "Best fitness %.24s",
                 number_fixed(chart->fitness.high, 7).text);
        for (int axis = 0; axis < sweep->axis_count; axis++) {
            size_t used = strlen(caption);
            snprintf(caption + used, sizeof caption - used, " %s %s = %.24s", axis ? "and" : "at",
                     parameter_name(&sweep->problem->model, sweep->axes[axis].index).text,
                     number_rounded(sweep_value(sweep, axis, chart->best), 6).text);
        }
    }
    double height = BOTTOM + AXIS_HEIGHT + LEGEND_HEIGHT;
    if (sweep->axis_count == 2)
        height += COLOUR_BAR_HEIGHT + 6;
    svg_begin(chart->stream, (struct point){PAGE_WIDTH, height},
              title ? title : "Fitness, with the other parameters held", caption);
}

void sweep_picture(FILE *stream, const struct sweep *sweep, const struct results *results,
                   const char *title)
{
    struct chart chart = {stream, sweep, results, sweep_fitness_range(results),
                          .x = edges_of(&sweep->axes[0])};
    chart.y = sweep->axis_count == 1 ? widened(chart.fitness, 0.06) : edges_of(&sweep->axes[1]);
    for (size_t point = results->count; point-- > 0;) {
        chart.failures += fitness_at(&chart, point) == FAILED_FITNESS;
        if (fitness_at(&chart, point) == chart.fitness.high)
            chart.best = point;
    }
    begin_page(&chart, title);
    for (size_t point = 0; point < results->count; point++)
        if (fitness_at(&chart, point) == FAILED_FITNESS)
            fill_point(&chart, point, SVG_GREY);
    if (sweep->axis_count == 1)
        draw_curve(&chart);
    else
        draw_map(&chart);
    svg_frame(stream, (struct point){LEFT, TOP}, (struct point){RIGHT, BOTTOM});
    draw_x_axis(&chart);
    draw_marks(&chart);
    svg_end(stream);
}
