#include "plot/wedge_map.h"

#include <math.h>
#include <stdlib.h>

// By default a cell holds enough stars for Poisson noise not to hide a stream.
static const double stars_per_cell = 60;
static const double fewest_default_cells = 100, most_default_cells = 3000;

double mu_near(const struct axis *limits, double mu)
{
    return mu - 360 * round((mu - (limits->min + limits->max) / 2) / 360);
}

bool sector_intersect(struct sector *sector, const struct sector *other)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct interval *own = &sector->sides[side];
        *own = (struct interval){fmax(own->low, other->sides[side].low),
                                 fmin(own->high, other->sides[side].high)};
        if (own->low >= own->high)
            return false;
    }
    return true;
}

static double depth_of(const struct sector *sector)
{
    return sector->sides[SIDE_DISTANCE].high - sector->sides[SIDE_DISTANCE].low;
}

static double arc_of(const struct sector *sector)
{
    struct interval mu = sector->sides[SIDE_MU];
    return interval_middle(sector->sides[SIDE_DISTANCE]) * (mu.high - mu.low) * RADIANS_PER_DEGREE;
}

double wedge_cell_area(const struct wedge_cell *cell)
{
    return cell->open_share * depth_of(&cell->sector) * arc_of(&cell->sector);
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
    double depth = depth_of(&map->stripe), arc = arc_of(&map->stripe);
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
        map->cell_count += (size_t)fmax(1, round(arc_of(&sector) / cell_size));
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

static bool footprint_holds(const struct footprint *footprint, const double place[SIDE_COUNT])
{
    for (size_t i = 0; i < footprint->count; i++) {
        bool inside = true;
        for (int side = 0; side < SIDE_COUNT; side++)
            inside &= interval_clamp(footprint->sectors[i].sides[side], place[side]) == place[side];
        if (inside)
            return true;
    }
    return false;
}

static void count_stars(struct wedge_map *map, const struct workunit *workunit)
{
    struct stripe_frame frame = stripe_frame(&workunit->problem.model);
    const struct interval *sides = map->stripe.sides;
    for (size_t i = 0; i < workunit->problem.star_count; i++) {
        struct star star = workunit->problem.stars[i];
        struct stripe_angles angles = stripe_angles(&frame, galactic_direction(star.l, star.b));
        double mu = mu_near(&workunit->problem.areas[0].mu, angles.mu);
        if (!footprint_holds(&map->footprint, (double[]){star.r, mu, angles.nu}))
            continue;
        const size_t *ring =
            map->ring_starts + slice_at(sides[SIDE_DISTANCE], star.r, (size_t)map->ring_count);
        map->cells[ring[0] + slice_at(sides[SIDE_MU], mu, ring[1] - ring[0])].observed++;
        map->star_count++;
    }
}

bool wedge_map_init(struct wedge_map *map, const struct workunit *workunit, double cell_size,
                    const struct settings *settings, struct starsift_error *error)
{
    *map = (struct wedge_map){.stripe = sector_of_area(&workunit->problem.areas[0]),
                              .component_count = model_component_count(&workunit->problem.model)};
    if (!footprint_init(&map->footprint, workunit->problem.areas, workunit->problem.area_count,
                        error) ||
        !make_rings(map, cell_size, workunit->problem.star_count, error) || !make_cells(map, error))
        return false;
    count_stars(map, workunit);
    if (map->star_count == 0)
        return fail(error, STARSIFT_BAD_INPUT,
                    "no star lies inside the stripe and outside its cuts");
    return expectation_fill(map, workunit, settings, error);
}

void wedge_map_free(struct wedge_map *map)
{
    free(map->footprint.sectors);
    free(map->ring_starts);
    free(map->cells);
    free(map->component_stars);
    *map = (struct wedge_map){0};
}
