// A stripe seen face on: the stars found and expected in cells of distance and mu, summed over nu.
// The cells lie in rings of equal depth, each cut into as many as makes them nearly square.
#ifndef STARSIFT_PLOT_WEDGE_MAP_H
#define STARSIFT_PLOT_WEDGE_MAP_H

#include "engine/expectation.h"

enum { MAX_WEDGE_CELLS = 100000 };

struct wedge_cell {
    struct sector sector;
    double open_share; // of its volume, which the cuts leave
    double observed;
    double expected; // of all components together
};

struct wedge_map {
    struct sector stripe;
    struct footprint footprint;
    double cell_size; // a ring's depth, kpc

    int ring_count;
    size_t *ring_starts; // each ring's first cell, then the cell count
    size_t cell_count;
    struct wedge_cell *cells; // outwards, and in order of mu within a ring

    size_t star_count; // in the cells: those outside the stripe or in a cut are left out
    int component_count;
    struct expectation expectation;
};

// For the engine's stars. A `cell_size` of zero is chosen to suit their number. Call wedge_map_free
// after a failure too.
bool wedge_map_init(struct wedge_map *map, struct engine *engine,
                    const union parameters *parameters, double cell_size,
                    struct starsift_error *error);
void wedge_map_free(struct wedge_map *map);

// Those that one component expects in a cell.
static inline double wedge_map_stars(const struct wedge_map *map, size_t cell, int component)
{
    return (double)map->star_count * expectation_share(&map->expectation, cell, component);
}

// In kpc^2 of the stripe's plane, less the cuts' share.
double wedge_cell_area(const struct wedge_cell *cell);

// Observed less expected, in Poisson standard deviations. NaN where no star is expected.
double wedge_cell_residual(const struct wedge_cell *cell);

#endif
