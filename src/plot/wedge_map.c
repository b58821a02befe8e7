#include "plot/wedge_map.h"

#include <math.h>
#include <stdlib.h>

// By default a cell holds enough stars for Poisson noise not to hide a stream.
static const double stars_per_cell = 60;
static const double fewest_default_cells = 100, most_default_cells = 3000;

double wedge_cell_area(const struct wedge_cell *cell)
{
    return cell->open_share * sector_depth(&cell->sector) * sector_arc(&cell->sector);
}

double wedge_cell_residual(const struct wedge_cell *cell)
{
    return cell->expected > 0 ? (cell->observed - cell->expected) / sqrt(cell->expected) : NAN;
}

// One of `count` equal slices across a side.
static struct sector slice_of(struct sector sector, enum side side, size_t index, size_t count)
{
    struct interval whole = sector.sides[side];
    double width = (whole.high - whole.low) / (double)count;
    sector.sides[side].low = whole.low + (double)index * width;
    if (index + 1 < count)
        sector.sides[side].high = whole.low + (double)(index + 1) * width;
    return sector;
}

// The slice that holds a value within the interval.
static size_t slice_at(struct interval whole, double value, size_t count)
{
    double index = (value - whole.low) / (whole.high - whole.low) * (double)count;
    return (size_t)fmin(index, (double)count - 1);
}

static struct sector ring_of(const struct wedge_map *map, int ring)
{
    return slice_of(map->stripe, SIDE_DISTANCE, (size_t)ring, (size_t)map->ring_count);
}

static bool make_rings(struct wedge_map *map, double cell_size, size_t star_count,
                       struct starsift_error *error)
{
    double depth = sector_depth(&map->stripe), arc = sector_arc(&map->stripe);
    double wanted = fmax((double)star_count / stars_per_cell, fewest_default_cells);
    if (cell_size == 0)
        cell_size = fmax(sqrt(depth * arc / fmin(wanted, most_default_cells)),
                         fmax(depth, arc) / most_default_cells);
    double rings = fmax(1, round(depth / cell_size));
    if (rings * fmax(1, arc / cell_size) > MAX_WEDGE_CELLS)
        return fail(error, STARSIFT_BAD_CALL, "cells of that size would number more than %d",
                    MAX_WEDGE_CELLS);

    map->ring_count = (int)rings;
    map->cell_size = depth / rings;
    map->ring_starts = allocate((size_t)map->ring_count + 1, sizeof *map->ring_starts, error);
    if (!map->ring_starts)
        return false;
    for (int ring = 0; ring < map->ring_count; ring++) {
        struct sector sector = ring_of(map, ring);
        map->cell_count += (size_t)fmax(1, round(sector_arc(&sector) / cell_size));
        map->ring_starts[ring + 1] = map->cell_count;
    }
    return true;
}

static double open_share(const struct footprint *footprint, const struct sector *sector)
{
    double volume = 0;
    for (size_t i = 0; i < footprint->count; i++) {
        struct sector part = *sector;
        if (sector_intersect(&part, &footprint->sectors[i]))
            volume += sector_volume(&part);
    }
    return volume / sector_volume(sector);
}

static bool make_cells(struct wedge_map *map, struct starsift_error *error)
{
    map->cells = allocate(map->cell_count, sizeof *map->cells, error);
    if (!map->cells)
        return false;
    for (int ring = 0; ring < map->ring_count; ring++) {
        size_t first = map->ring_starts[ring], count = map->ring_starts[ring + 1] - first;
        for (size_t i = 0; i < count; i++) {
            struct wedge_cell *cell = &map->cells[first + i];
            cell->sector = slice_of(ring_of(map, ring), SIDE_MU, i, count);
            cell->open_share = open_share(&map->footprint, &cell->sector);
        }
    }
    return true;
}

static void count_stars(struct wedge_map *map, const struct problem *problem)
{
    struct stripe_frame frame = stripe_frame(&problem->model);
    const struct interval *sides = map->stripe.sides;
    for (size_t i = 0; i < problem->star_count; i++) {
        double place[SIDE_COUNT];
        if (!footprint_place(&map->footprint, &frame, problem->areas, problem->stars[i], place))
            continue;
        const size_t *ring = map->ring_starts + slice_at(sides[SIDE_DISTANCE], place[SIDE_DISTANCE],
                                                         (size_t)map->ring_count);
        map->cells[ring[0] + slice_at(sides[SIDE_MU], place[SIDE_MU], ring[1] - ring[0])]
            .observed++;
        map->star_count++;
    }
}

static bool expect_stars(struct wedge_map *map, struct engine *engine,
                         const union parameters *parameters, struct starsift_error *error)
{
    struct sector *sectors = allocate(map->cell_count, sizeof *sectors, error);
    for (size_t cell = 0; sectors && cell < map->cell_count; cell++)
        sectors[cell] = map->cells[cell].sector;
    struct expectation *expectation = &map->expectation;
    bool found = sectors && expectation_init(expectation, engine, parameters, NULL, &map->footprint,
                                             sectors, map->cell_count, error);
    free(sectors);
    for (size_t cell = 0; found && cell < map->cell_count; cell++)
        for (int k = 0; k < map->component_count; k++)
            map->cells[cell].expected += wedge_map_stars(map, cell, k);
    return found;
}

bool wedge_map_init(struct wedge_map *map, struct engine *engine,
                    const union parameters *parameters, double cell_size,
                    struct starsift_error *error)
{
    const struct problem *problem = engine_problem(engine);
    *map = (struct wedge_map){.stripe = sector_of_area(&problem->areas[0]),
                              .component_count = model_component_count(&problem->model)};
    if (!footprint_init(&map->footprint, problem->areas, problem->area_count, error) ||
        !make_rings(map, cell_size, problem->star_count, error) || !make_cells(map, error))
        return false;
    count_stars(map, problem);
    if (map->star_count == 0)
        return fail(error, STARSIFT_BAD_INPUT,
                    "no star lies inside the stripe and outside its cuts");
    return expect_stars(map, engine, parameters, error);
}

void wedge_map_free(struct wedge_map *map)
{
    free(map->footprint.sectors);
    free(map->ring_starts);
    free(map->cells);
    expectation_free(&map->expectation);
    *map = (struct wedge_map){0};
}
