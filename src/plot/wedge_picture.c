#include "plot/pictures.h"

#include <sys/param.h>

#include "base/number.h"
#include "model/parameters.h"
#include "plot/axes.h"

enum { PAGE_WIDTH = 1200, PANEL_HEADING_HEIGHT = 28, ROW_GAP = 14 };
enum { NO_LEVEL = -1 };

static const double residual_limit = 5; // standard deviations
static const double overlap = 0.3;      // pixels by which cells overlap, so that no seams show

// Component k has the panel FIRST_COMPONENT_PANEL + k.
enum { DATA_PANEL, MODEL_PANEL, RESIDUAL_PANEL, FIRST_COMPONENT_PANEL };

struct figure {
    FILE *stream;
    const struct wedge_map *map;
    const struct workunit *workunit;
    bool is_at_worst_scale;
};

// NaN for a cell that is all cut.
static double cell_value(const struct wedge_map *map, int panel, size_t index)
{
    const struct wedge_cell *cell = &map->cells[index];
    if (panel == RESIDUAL_PANEL)
        return wedge_cell_residual(cell);
    double stars = panel == DATA_PANEL ? cell->observed : cell->expected;
    if (panel >= FIRST_COMPONENT_PANEL)
        stars = wedge_map_stars(map, index, panel - FIRST_COMPONENT_PANEL);
    return cell->open_share > 0 ? stars / wedge_cell_area(cell) : NAN;
}

struct statistics {
    double mean, rms, greatest;
};

// Weighted by open share, so that a sliver beside a cut cannot set a scale.
static struct statistics panel_statistics(const struct wedge_map *map, int panel)
{
    double weight = 0, sum = 0, squares = 0, greatest = 0;
    for (size_t i = 0; i < map->cell_count; i++) {
        double value = cell_value(map, panel, i), share = map->cells[i].open_share;
        if (isnan(value))
            continue;
        weight += share;
        sum += share * value;
        squares += share * value * value;
        greatest = fmax(greatest, share * value);
    }
    return (struct statistics){sum / weight, sqrt(squares / weight), greatest};
}

// The data, the model and the background share a scale, which the few crowded cells near the Sun
// or in a star cluster do not stretch.
static struct colour_scale panel_scale(const struct wedge_map *map, int panel)
{
    if (panel == RESIDUAL_PANEL)
        return (struct colour_scale){PALETTE_DIVERGING,
                                     {-residual_limit, residual_limit},
                                     "data − model, in Poisson σ",
                                     .open_below = true,
                                     .open_above = true};
    bool is_stream = panel > FIRST_COMPONENT_PANEL;
    struct statistics of = panel_statistics(map, is_stream ? panel : DATA_PANEL);
    double top = of.greatest;
    if (!is_stream)
        top = fmin(top, of.mean + 4 * sqrt(fmax(0, of.rms * of.rms - of.mean * of.mean)));
    return (struct colour_scale){
        PALETTE_SEQUENTIAL, {0, top > 0 ? top : 1}, "stars per kpc²", .open_above = !is_stream};
}

static int cell_level(const struct wedge_map *map, int panel, const struct colour_scale *scale,
                      size_t cell)
{
    double value = cell_value(map, panel, cell);
    return isnan(value) ? NO_LEVEL : colour_level(scale, value);
}

// One path holds all the cells of a colour, with neighbours in a ring joined.
static void draw_level(const struct figure *figure, const struct polar *polar, int panel,
                       const struct colour_scale *scale, int level)
{
    const struct wedge_map *map = figure->map;
    bool begun = false;
    for (int ring = 0; ring < map->ring_count; ring++) {
        size_t end = map->ring_starts[ring + 1];
        for (size_t i = map->ring_starts[ring]; i < end; i++) {
            if (cell_level(map, panel, scale, i) != level)
                continue;
            struct sector run = map->cells[i].sector;
            while (i + 1 < end && cell_level(map, panel, scale, i + 1) == level)
                run.sides[SIDE_MU].high = map->cells[++i].sector.sides[SIDE_MU].high;
            if (!begun)
                fprintf(figure->stream, "<path stroke=\"#%06x\" d=\"",
                        level == NO_LEVEL ? SVG_GREY : colour_of_level(scale, level));
            begun = true;
            polar_arc(figure->stream, polar, &run, overlap);
        }
    }
    if (begun)
        fputs("\"/>\n", figure->stream);
}

// A cut through the stripe's whole thickness is filled in; any other is only outlined.
static void draw_cut(const struct figure *figure, const struct polar *polar, struct sector cut)
{
    struct interval thickness = polar->stripe.sides[SIDE_NU];
    if (!sector_intersect(&cut, &polar->stripe))
        return;
    if (cut.sides[SIDE_NU].low == thickness.low && cut.sides[SIDE_NU].high == thickness.high)
        fprintf(figure->stream, "<path fill=\"#%06x\" d=\"", SVG_GREY);
    else
        fprintf(figure->stream, "<path fill=\"none\" stroke=\"#%06x\" d=\"", SVG_GREY);
    polar_outline(figure->stream, polar, &cut);
    fputs("\"/>\n", figure->stream);
}

static void draw_cuts(const struct figure *figure, const struct polar *polar)
{
    const struct area *areas = figure->workunit->problem.areas;
    for (int i = 1; i < figure->workunit->problem.area_count; i++) {
        double shift = mu_near(&areas[0].mu, areas[i].mu.min) - areas[i].mu.min;
        for (int turn = -1; turn <= 0; turn++) {
            struct sector cut = sector_of_area(&areas[i]);
            cut.sides[SIDE_MU].low += shift + 360 * turn;
            cut.sides[SIDE_MU].high += shift + 360 * turn;
            draw_cut(figure, polar, cut);
        }
    }
}

static void draw_heading(const struct figure *figure, int panel, struct point place)
{
    const struct lettering bold = {.size = FONT_SIZE + 2, .bold = true};
    const struct wedge_map *map = figure->map;
    int component = panel - FIRST_COMPONENT_PANEL;
    if (figure->is_at_worst_scale)
        svg_text(figure->stream, place, bold, "Worst at %.16s kpc (rms %s σ)",
                 number_rounded(map->cell_size, 2).text,
                 number_fixed(panel_statistics(map, panel).rms, 2).text);
    else if (panel == RESIDUAL_PANEL)
        svg_text(figure->stream, place, bold, "Residual (rms %s σ)",
                 number_fixed(panel_statistics(map, panel).rms, 2).text);
    else if (component < 0)
        svg_text(figure->stream, place, bold, panel == DATA_PANEL ? "Data" : "Model");
    else if (component == 0)
        svg_text(figure->stream, place, bold, "Background (%s%%)",
                 number_fixed(100 * map->expectation.galaxy.weights[0], 1).text);
    else
        svg_text(figure->stream, place, bold, "Stream %d (%s%%)", component,
                 number_fixed(100 * map->expectation.galaxy.weights[component], 1).text);
}

static void draw_panel(const struct figure *figure, int panel, struct point top, double width)
{
    FILE *stream = figure->stream;
    struct colour_scale scale = panel_scale(figure->map, panel);
    draw_heading(figure, panel, (struct point){top.x, top.y + PANEL_HEADING_HEIGHT / 2.0});
    top.y += PANEL_HEADING_HEIGHT;
    struct polar polar = polar_fit(&figure->map->stripe, top, width);
    fprintf(stream, "<g fill=\"none\" stroke-width=\"%ld\">\n",
            svg_units(figure->map->cell_size * polar.scale + 2 * overlap));
    for (int level = NO_LEVEL; level < COLOUR_LEVELS; level++)
        draw_level(figure, &polar, panel, &scale, level);
    fputs("</g>\n", stream);
    draw_cuts(figure, &polar);
    polar_draw_axes(stream, &polar);
    colour_bar_draw(stream, &scale, (struct point){top.x, top.y + polar.height}, 0.66 * width);
}

static double row_height(const struct wedge_map *map, int columns)
{
    struct polar polar = polar_fit(&map->stripe, (struct point){0}, (double)PAGE_WIDTH / columns);
    return PANEL_HEADING_HEIGHT + polar.height + COLOUR_BAR_HEIGHT + ROW_GAP;
}

// Of the i-th of `count` panels. Each row is centred.
static struct point panel_top(const struct wedge_map *map, int i, int count, int columns, double y)
{
    int row = i / columns, in_row = (int)fmin(columns, count - row * columns);
    return (struct point){PAGE_WIDTH * (1 + (2.0 * (i % columns) + 1 - in_row) / columns) / 2,
                          y + row * row_height(map, columns)};
}

static void begin_page(const struct figure *figure, double height, const char *title)
{
    const struct workunit *workunit = figure->workunit;
    const struct model *model = &workunit->problem.model;
    char stripe[64], left_out[96] = "", caption[512];
    snprintf(stripe, sizeof stripe, "%s %d",
             model->sgr_coordinates ? "Sagittarius stripe" : "Stripe", model->wedge);
    if (figure->map->star_count < workunit->problem.star_count)
        snprintf(left_out, sizeof left_out, " (%zu more lie outside the surveyed volume)",
                 workunit->problem.star_count - figure->map->star_count);
    snprintf(caption, sizeof caption, "%zu stars%s in cells of %.16s kpc; %s model%s%s",
             figure->map->star_count, left_out, number_rounded(figure->map->cell_size, 2).text,
             model_names[model->variant], model_phrases(model).text,
             workunit->problem.area_count > 1 ? "; cuts in grey" : "");
    svg_begin(figure->stream, (struct point){PAGE_WIDTH, height}, title ? title : stripe, caption);
}

void wedge_picture(FILE *stream, const struct wedge_map *map, const struct wedge_map *worst,
                   const struct workunit *workunit, const char *title)
{
    struct figure figure = {stream, map, workunit, false};
    int count = map->component_count, columns = count < 4 || count == 5 || count == 6 ? 3 : 4;
    int rows = (count + columns - 1) / columns, firsts = FIRST_COMPONENT_PANEL + (worst != NULL);
    double components_top = HEADING_HEIGHT + row_height(map, firsts);
    begin_page(&figure, components_top + rows * row_height(map, columns), title);
    for (int i = 0; i < firsts; i++)
        draw_panel(i < FIRST_COMPONENT_PANEL ? &figure
                                             : &(struct figure){stream, worst, workunit, true},
                   MIN(i, RESIDUAL_PANEL), panel_top(map, i, firsts, firsts, HEADING_HEIGHT),
                   (double)PAGE_WIDTH / firsts);
    for (int k = 0; k < count; k++)
        draw_panel(&figure, FIRST_COMPONENT_PANEL + k,
                   panel_top(map, k, count, columns, components_top), (double)PAGE_WIDTH / columns);
    svg_end(stream);
}
