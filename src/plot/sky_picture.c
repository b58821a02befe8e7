#include "plot/sky_picture.h"

#include "base/number.h"
#include "plot/axes.h"
#include "sky/track.h"

enum { SLICES = 4, CORNERS = 4, PANEL_WIDTH = 400, MARGIN = 30, PANEL_HEADING = 26 };
enum panel { PANEL_DATA, PANEL_MODEL, PANEL_EXCESS, PANEL_RESIDUAL, PANEL_COUNT };

static const double square_degree = RADIANS_PER_DEGREE * RADIANS_PER_DEGREE;

// Each slice holds about as many stars.
static void find_slices(const struct atlas *atlas, int edges[SLICES + 1])
{
    double below[MAX_SHELLS + 1] = {0};
    int count = atlas->shells->count;
    for (int g = 0; g < count; g++) {
        below[g + 1] = below[g];
        for (size_t cell = 0; cell < atlas->cells.count; cell++)
            below[g + 1] += atlas_counts(atlas, cell, LAYER_FOUND)[g];
    }
    for (int i = 0, g = 0; i <= SLICES; i++) {
        while (g < count && (i == SLICES || below[g] < below[count] * i / SLICES))
            g++;
        edges[i] = g;
    }
}

// Of a Poisson count, from its deviance, which is about normal even where few are expected.
static double deviate(double found, double expected)
{
    double deviance = 2 * (expected - found + (found > 0 ? found * log(found / expected) : 0));
    return copysign(sqrt(fmax(deviance, 0)), found - expected);
}

// Equal areas in ra and dec, with east to the left: Lambert's round the footprint's middle, or
// Hammer's for much of the sky.
struct projection {
    bool is_whole;
    struct vector axes[3]; // west, north and ahead
    struct interval x, y;
    struct point origin;
    double scale;
};

static struct point projected(const struct projection *projection, struct vector u)
{
    double x = vector_dot(u, projection->axes[0]), y = vector_dot(u, projection->axes[1]);
    double z = vector_dot(u, projection->axes[2]), half = atan2(x, z) / 2, level = hypot(x, z);
    if (projection->is_whole) {
        x = 2 * level * sin(half);
        z = level * cos(half);
    }
    double stretch = sqrt(2 / fmax(1 + z, 1e-9)) * projection->scale;
    return (struct point){projection->origin.x + stretch * x, projection->origin.y - stretch * y};
}

static struct projection project(const struct atlas *atlas)
{
    struct vector middle = {0, 0, 0};
    for (size_t i = 0; i < atlas->cells.count; i++)
        middle = vector_step(middle, atlas->steradians[i],
                             tile_direction(atlas->cells.list[i], 0.5, 0.5));
    struct projection projection = {
        .x = {INFINITY, -INFINITY}, .y = {INFINITY, -INFINITY}, .scale = 1};
    for (size_t i = 0; i < atlas->cells.count; i++)
        projection.is_whole |=
            atlas->steradians[i] > 0 &&
            vector_dot(middle, tile_direction(atlas->cells.list[i], 0.5, 0.5)) <= 0;
    struct star centre =
        projection.is_whole ? (struct star){180, 0, 1} : equatorial_place(middle, 1);
    projection.axes[0] = equatorial_direction(centre.l - 90, 0);
    projection.axes[2] = equatorial_direction(centre.l, centre.b);
    projection.axes[1] = vector_cross(projection.axes[0], projection.axes[2]);
    for (size_t i = 0; i < atlas->cells.count; i++)
        for (int corner = 0; atlas->steradians[i] > 0 && corner < 4; corner++) {
            struct point at = projected(
                &projection, tile_direction(atlas->cells.list[i], corner & 1, corner >> 1));
            projection.x =
                (struct interval){fmin(projection.x.low, at.x), fmax(projection.x.high, at.x)};
            projection.y =
                (struct interval){fmin(projection.y.low, at.y), fmax(projection.y.high, at.y)};
        }
    projection.scale = (PANEL_WIDTH - 2 * MARGIN) / fmax(projection.x.high - projection.x.low,
                                                         projection.y.high - projection.y.low);
    return projection;
}

static double map_height(const struct projection *projection)
{
    return (projection->y.high - projection->y.low) * projection->scale;
}

static double row_height(const struct projection *projection)
{
    return PANEL_HEADING + map_height(projection) + FONT_SIZE + 12 + COLOUR_BAR_HEIGHT;
}

struct panel_view {
    FILE *stream;
    const struct atlas *atlas;
    struct projection projection;
    int first, end; // shells
};

// NaN where too little of the cell was observed.
static double cell_value(const struct panel_view *view, enum panel panel, size_t cell)
{
    const struct atlas *atlas = view->atlas;
    double found = atlas_sum(atlas, cell, LAYER_FOUND, view->first, view->end);
    double expected =
        atlas_sum(atlas, cell, panel == PANEL_EXCESS ? LAYER_BACKGROUND : LAYER_EXPECTED,
                  view->first, view->end);
    if (!(atlas->steradians[cell] > 0.2 * tile_steradians(atlas->cells.list[cell], 0.5, 0.5) &&
          expected > 0))
        return NAN;
    return panel >= PANEL_EXCESS
               ? deviate(found, expected)
               : (panel == PANEL_DATA ? found : expected) * square_degree / atlas->steradians[cell];
}

static struct colour_scale panel_scale(const struct panel_view *view, enum panel panel)
{
    if (panel >= PANEL_EXCESS)
        return (struct colour_scale){PALETTE_DIVERGING, {-5, 5}, "Poisson σ", true, true};
    double count = 0, sum = 0, squares = 0;
    for (size_t cell = 0; cell < view->atlas->cells.count; cell++) {
        double value = cell_value(view, PANEL_DATA, cell);
        count += !isnan(value);
        sum += isnan(value) ? 0 : value;
        squares += isnan(value) ? 0 : value * value;
    }
    double top = (sum + 3 * sqrt(fmax(0, count * squares - sum * sum))) / count;
    return (struct colour_scale){
        PALETTE_SEQUENTIAL, {0, top > 0 ? top : 1}, "stars per deg²", false, true};
}

static bool crosses_seam(struct point a, struct point b)
{
    return fabs(a.x - b.x) > PANEL_WIDTH / 4.0;
}

// In their order round it.
static struct vector tile_corner(struct tile tile, int corner)
{
    return tile_direction(tile, corner == 1 || corner == 2, corner >= 2);
}

static void draw_cell(const struct panel_view *view, struct tile tile)
{
    struct point corners[CORNERS];
    for (int i = 0; i < CORNERS; i++) {
        corners[i] = projected(&view->projection, tile_corner(tile, i));
        if (crosses_seam(corners[0], corners[i]))
            return;
    }
    svg_step(view->stream, 'M', corners[0]);
    for (int i = 1; i < CORNERS; i++)
        svg_step(view->stream, 'l',
                 (struct point){corners[i].x - corners[i - 1].x, corners[i].y - corners[i - 1].y});
    fputc('z', view->stream);
}

// One path holds all the cells of a colour.
static void draw_cells(const struct panel_view *view, enum panel panel,
                       const struct colour_scale *scale)
{
    for (int level = 0; level < COLOUR_LEVELS; level++) {
        bool has_begun = false;
        for (size_t cell = 0; cell < view->atlas->cells.count; cell++) {
            double value = cell_value(view, panel, cell);
            if (isnan(value) || colour_level(scale, value) != level)
                continue;
            unsigned colour = colour_of_level(scale, level);
            if (!has_begun)
                fprintf(view->stream,
                        "<path fill=\"#%06x\" stroke=\"#%06x\" stroke-width=\"5\" d=\"", colour,
                        colour);
            has_begun = true;
            draw_cell(view, view->atlas->cells.list[cell]);
        }
        fputs(has_begun ? "\"/>\n" : "", view->stream);
    }
}

static bool is_shown(const struct projection *projection, struct point at)
{
    double x = (at.x - projection->origin.x) / projection->scale,
           y = (at.y - projection->origin.y) / projection->scale;
    return x == interval_clamp(projection->x, x) && y == interval_clamp(projection->y, y);
}

// A line of one ra or one dec, with its label at the lower or the eastern end.
static void draw_grid_line(const struct panel_view *view, bool is_meridian, double degrees)
{
    enum { STEPS = 720 };
    struct point last = {NAN, NAN}, end = last;
    fputs("<path fill=\"none\" stroke=\"#000\" stroke-opacity=\"0.25\" stroke-width=\"5\" d=\"",
          view->stream);
    for (int i = 0; i <= STEPS; i++) {
        double along = 0.01 + 359.98 * i / STEPS;
        struct point at =
            projected(&view->projection, is_meridian ? equatorial_direction(degrees, along / 2 - 90)
                                                     : equatorial_direction(along, degrees));
        if (!is_shown(&view->projection, at)) {
            last.x = NAN;
            continue;
        }
        svg_step(view->stream, isnan(last.x) || crosses_seam(last, at) ? 'M' : 'L', at);
        last = at;
        bool is_equator = view->projection.is_whole && i == STEPS / 2;
        if (is_meridian && view->projection.is_whole
                ? is_equator
                : isnan(end.x) || (is_meridian ? at.y > end.y : at.x < end.x))
            end = at;
    }
    fputs("\"/>\n", view->stream);
    if (!isnan(end.x))
        svg_text(view->stream,
                 is_meridian ? (struct point){end.x, end.y + 9} : (struct point){end.x - 3, end.y},
                 (struct lettering){is_meridian ? ANCHOR_MIDDLE : ANCHOR_END, .size = 11}, "%s°",
                 number_rounded(degrees, 4).text);
}

static void draw_grid(const struct panel_view *view)
{
    static const int steps[] = {1, 2, 5, 10, 20, 30, 60};
    double wanted = 55 / view->projection.scale / RADIANS_PER_DEGREE; // degrees in so many pixels
    size_t i = 0;
    while (i + 1 < COUNT_OF(steps) && steps[i] < wanted)
        i++;
    for (int ra = view->projection.is_whole ? steps[i] : 0; ra < 360; ra += steps[i])
        draw_grid_line(view, true, ra);
    for (int step = steps[i ? i - 1 : 0], dec = -89 / step * step; dec < 90; dec += step)
        draw_grid_line(view, false, dec);
}

// Solid where a track is in the slice.
static void draw_tracks(const struct panel_view *view, const struct milky_way *galaxy)
{
    enum { STEPS = 100 };
    double constants[MAX_GALACTIC_CONSTANTS];
    const double *edges = view->atlas->shells->edges;
    milky_way_constants(galaxy, constants);
    fputs("<path fill=\"none\" stroke=\"#fff\" stroke-width=\"12\" d=\"", view->stream);
    for (int k = 1; k <= galaxy->plan.tube_count; k++) {
        const struct part *stream = component_part(galaxy, k);
        struct point last = {NAN, NAN};
        for (int i = 0; i <= STEPS; i++) {
            struct vector position =
                stream_point(stream, constants, stream->tube.half_length * (2.0 * i / STEPS - 1))
                    .position;
            struct point at = projected(&view->projection, vector_unit(position));
            double depth = log(vector_length(position));
            if (depth < edges[view->first] || depth > edges[view->end] ||
                !is_shown(&view->projection, at))
                at.x = NAN;
            else
                svg_step(view->stream, isnan(last.x) || crosses_seam(last, at) ? 'M' : 'L', at);
            last = at;
        }
    }
    fputs("\"/>\n", view->stream);
}

static void draw_row(struct panel_view *view, const struct milky_way *galaxy, double top)
{
    static const char *const names[PANEL_COUNT] = {"Data", "Model, with its tracks",
                                                   "Data − background", "Data − model"};
    const double *edges = view->atlas->shells->edges;
    struct projection *projection = &view->projection;
    for (enum panel panel = 0; panel < PANEL_COUNT; panel++) {
        double middle = ((double)panel + 0.5) * PANEL_WIDTH;
        projection->origin =
            (struct point){middle - interval_middle(projection->x) * projection->scale,
                           top + PANEL_HEADING - projection->y.low * projection->scale};
        svg_text(view->stream, (struct point){middle, top + PANEL_HEADING / 2.0},
                 (struct lettering){.bold = true}, "%s, %s to %s kpc", names[panel],
                 number_rounded(exp(edges[view->first]), 3).text,
                 number_rounded(exp(edges[view->end]), 3).text);
        struct colour_scale scale = panel_scale(view, panel);
        draw_cells(view, panel, &scale);
        draw_grid(view);
        if (panel == PANEL_MODEL)
            draw_tracks(view, galaxy);
        colour_bar_draw(
            view->stream, &scale,
            (struct point){middle, top + row_height(projection) - COLOUR_BAR_HEIGHT - 4},
            0.6 * PANEL_WIDTH);
    }
}

void sky_picture(FILE *stream, const struct atlas *atlases, const struct milky_way *galaxy,
                 const char *title)
{
    const struct survey *survey = atlases->shells->survey;
    double height = HEADING_HEIGHT, top = HEADING_HEIGHT;
    for (int i = 0; i < survey->population_count; i++) {
        struct projection projection = project(&atlases[i]);
        height += SLICES * row_height(&projection);
    }
    char caption[160];
    (void)snprintf(caption, sizeof caption,
                   "%zu stars in cells of about %.8s°, by ra and dec and by the distance that they "
                   "seem to have",
                   survey_star_count(survey),
                   number_rounded(cell_degrees(atlases->cells.list->level), 2).text);
    svg_begin(stream, (struct point){PANEL_COUNT * PANEL_WIDTH, height}, title ? title : "Survey",
              caption);
    for (int i = 0; i < survey->population_count; i++) {
        int edges[SLICES + 1];
        find_slices(&atlases[i], edges);
        for (int slice = 0; slice < SLICES; slice++) {
            struct panel_view view = {stream, &atlases[i], project(&atlases[i]), edges[slice],
                                      edges[slice + 1]};
            if (view.first < view.end)
                draw_row(&view, galaxy, top);
            top += row_height(&view.projection);
        }
    }
    svg_end(stream);
}

void sky_table(FILE *stream, const struct atlas *atlases, bool with_corners)
{
    fputs("tracer,ra,dec,area,r_min,r_max,observed,expected,background,residual", stream);
    fputs(with_corners ? ",ra1,dec1,ra2,dec2,ra3,dec3,ra4,dec4\n" : "\n", stream);
    for (int i = 0; i < atlases->shells->survey->population_count; i++) {
        const struct atlas *atlas = &atlases[i];
        int edges[SLICES + 1];
        find_slices(atlas, edges);
        for (size_t row = 0; row < SLICES * atlas->cells.count; row++) {
            size_t cell = row % atlas->cells.count;
            int first = edges[row / atlas->cells.count], end = edges[row / atlas->cells.count + 1];
            struct star place =
                equatorial_place(tile_direction(atlas->cells.list[cell], 0.5, 0.5), 1);
            double found = atlas_sum(atlas, cell, LAYER_FOUND, first, end),
                   expected = atlas_sum(atlas, cell, LAYER_EXPECTED, first, end);
            const double values[] = {place.l,
                                     place.b,
                                     atlas->steradians[cell] / square_degree,
                                     exp(atlas->shells->edges[first]),
                                     exp(atlas->shells->edges[end]),
                                     found,
                                     expected,
                                     atlas_sum(atlas, cell, LAYER_BACKGROUND, first, end),
                                     deviate(found, expected)};
            if (found == 0 && expected <= 0)
                continue;
            fprintf(stream, "%d", i + 1);
            for (size_t j = 0; j < COUNT_OF(values); j++)
                fprintf(stream, ",%s", number_rounded(values[j], 7).text);
            for (int corner = 0; with_corners && corner < CORNERS; corner++) {
                place = equatorial_place(tile_corner(atlas->cells.list[cell], corner), 1);
                fprintf(stream, ",%s,%s", number_rounded(place.l, 7).text,
                        number_rounded(place.b, 7).text);
            }
            fputc('\n', stream);
        }
    }
}
