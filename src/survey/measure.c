// Integrates over the observed part of a tile. Where only the pixels of one frame divide it, they
// are summed. A scan takes any shape, but is slow for many pixels: so where those meet other
// borders, the tile is quartered into windows until each has few.
#include <string.h>

#include "base/matrix.h"
#include "survey/outline.h"
#include "survey/scan.h"
#include "survey/shells.h"

enum { DEEPEST_WINDOW = 10 }; // the level of tiles as small as the finest map's pixels

struct measure {
    const struct shells *shells;
    double *records, steradians;
    double observed[MAX_SHELLS]; // the share of each, in one patch

    // Of the present window.
    struct borders borders;
    const struct sky_map *maps[MAP_FRAMES][MAX_FIELDS];
    int map_counts[MAP_FRAMES];
};

static void observe(void *context, struct interval depths, double completeness)
{
    struct measure *measure = context;
    shells_add_range(measure->shells, depths, completeness, measure->observed);
}

static void deposit(void *context, struct bearing bearing, const double weights[MOSAIC_RAYS])
{
    struct measure *measure = context;
    const struct shells *shells = measure->shells;
    memset(measure->observed, 0, (size_t)shells->count * sizeof(double));
    survey_depths_at(shells->survey, shells->population, bearing, observe, measure);
    bool is_observed = dot_product(measure->observed, measure->observed, shells->count) > 0;
    for (ptrdiff_t ray = 0; is_observed && ray < MOSAIC_RAYS; ray++) {
        double *record = measure->records + ray * RAY_LENGTH(shells->plan.shell_count);
        double weight = weights[ray] * record[3];
        add_multiple(record + RAY_VOLUMES, weight, measure->observed, shells->count);
        measure->steradians += weight;
    }
}

// Returns whether the field may reach into the cap.
static bool add_borders(struct measure *measure, const struct field *field, struct cap cap)
{
    struct borders *borders = &measure->borders;
    const struct sky_map *map = &field->map;
    if (field->footprint.count > 0 &&
        !regions_cross(&field->footprint, cap, borders->edges, &borders->edge_count))
        return false;
    (void)regions_cross(&field->holes, cap, borders->edges, &borders->edge_count);
    if (!map->path)
        return true;
    const struct sky_map **grid = &borders->grids[map->frame];
    measure->maps[map->frame][measure->map_counts[map->frame]++] = map;
    if ((!*grid || (*grid)->nside < map->nside) && !sky_map_is_even(map, cap))
        *grid = map;
    return true;
}

// Returns whether any field may reach into the cap.
static bool find_borders(struct measure *measure, struct cap cap)
{
    const struct survey *survey = measure->shells->survey;
    struct borders *borders = &measure->borders;
    bool is_reached = false;
    borders->edge_count = 0;
    for (int frame = 0; frame < MAP_FRAMES; frame++) {
        borders->grids[frame] = NULL;
        measure->map_counts[frame] = 0;
    }
    for (const struct field *at = survey->fields; at < survey->fields + survey->field_count; at++)
        if (at->population == measure->shells->population)
            is_reached |= add_borders(measure, at, cap);
    (void)regions_cross(&survey->holes, cap, borders->edges, &borders->edge_count);
    return is_reached;
}

struct summing {
    struct measure *measure;
    struct outliner outliner;
    struct vector middle; // of the window
    bool counts_blanks;   // as some field may lie there all the same
};

static bool add_block(void *context, struct map_block block, bool has_rows)
{
    const struct summing *work = context;
    double weights[MOSAIC_RAYS];
    if ((has_rows || work->counts_blanks) && outliner_weigh(&work->outliner, block, weights)) {
        struct bearing bearing = bearing_of(work->middle);
        bearing.in_maps[block.frame] = block_direction(block, 0.5, 0.5);
        deposit(work->measure, bearing, weights);
    }
    return true;
}

static void sum_pixels(struct measure *measure, struct window window, struct cap cap,
                       enum sky_frame frame)
{
    const struct survey *survey = measure->shells->survey;
    struct summing work = {measure, .middle = cap.centre};
    for (const struct field *at = survey->fields; at < survey->fields + survey->field_count; at++)
        work.counts_blanks |= at->population == measure->shells->population &&
                              (!at->map.path || at->map.frame != frame) &&
                              field_covers(at, cap.centre);
    outliner_init(&work.outliner, window);
    (void)blocks_visit((struct map_stack){measure->maps[frame], measure->map_counts[frame]}, cap,
                       add_block, &work);
}

// A scan's time grows faster than the square of what it meets.
static bool is_crowded(const struct borders *borders, struct window window, struct cap cap)
{
    const double most_radius = 1;             // pixels
    const int most_edges = 2, last_level = 7; // edges that coincide never come apart
    bool crowded = borders->edge_count > most_edges && window.tile.level < last_level;
    for (int frame = 0; frame < MAP_FRAMES; frame++)
        crowded |= borders->grids[frame] && cap.radius * borders->grids[frame]->nside > most_radius;
    return crowded;
}

// Returns false if it is better quartered.
static bool add_window(struct measure *measure, struct window window)
{
    struct cap cap = tile_cap(window.tile);
    if (!find_borders(measure, cap))
        return true;
    struct borders *borders = &measure->borders;
    bool is_galactic = borders->grids[FRAME_GALACTIC];
    bool is_equatorial = borders->grids[FRAME_EQUATORIAL];
    if (is_galactic != is_equatorial && borders->edge_count == 0)
        sum_pixels(measure, window, cap, is_galactic ? FRAME_GALACTIC : FRAME_EQUATORIAL);
    else if (is_crowded(borders, window, cap))
        return false;
    else
        window_scan(window, borders, deposit, measure);
    return true;
}

double shells_measure(const struct shells *shells, struct tile tile, double *records)
{
    memset(records, 0, mosaic_tile_length(&shells->plan) * sizeof *records);
    for (ptrdiff_t ray = 0; ray < MOSAIC_RAYS; ray++) {
        double x = tile_nodes[ray % TILE_SIDE], y = tile_nodes[ray / TILE_SIDE];
        struct vector u = tile_direction(tile, x, y);
        memcpy(records + ray * RAY_LENGTH(shells->plan.shell_count),
               (double[]){u.x, u.y, u.z, tile_steradians(tile, x, y)}, 4 * sizeof(double));
    }
    struct measure measure; // too large to clear whole
    measure.shells = shells;
    measure.records = records;
    measure.steradians = 0;
    struct window due[TILE_CHILDREN * DEEPEST_WINDOW] = {{tile, .size = 1}};
    for (int count = 1; count > 0;) {
        struct window window = due[--count];
        if (!add_window(&measure, window))
            for (int i = 0; i < TILE_CHILDREN; i++)
                due[count++] = window_child(window, i);
    }
    return measure.steradians;
}
