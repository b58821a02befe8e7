// A stripe seen face on: the stars found and expected in cells of distance and mu, summed over nu.
// The cells lie in rings of equal depth, each cut into as many as makes them nearly square.
#ifndef STARSIFT_PLOT_WEDGE_MAP_H
#define STARSIFT_PLOT_WEDGE_MAP_H

#include "engine/settings.h"
#include "input/workunit.h"
#include "simulate/sector.h"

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
    double *component_stars;          // expected: for each cell, one value for each component
    double integrals[MAX_COMPONENTS]; // over all the cells, as the likelihood defines them
    double weights[MAX_COMPONENTS];   // each component's share of the stars
};

// For the workunit's stars and its first set. A `cell_size` of zero is chosen to suit the number
// of stars. Call wedge_map_free after a failure too.
bool wedge_map_init(struct wedge_map *map, const struct workunit *workunit, double cell_size,
                    const struct settings *settings, struct starsift_error *error);
void wedge_map_free(struct wedge_map *map);

// Its last step: integrates each component over each cell, and shares the stars out accordingly.
bool expectation_fill(struct wedge_map *map, const struct workunit *workunit,
                      const struct settings *settings, struct starsift_error *error);

static inline double *wedge_map_components(const struct wedge_map *map, size_t cell)
{
    return map->component_stars + cell * (size_t)map->component_count;
}

// In kpc^2 of the stripe's plane, less the cuts' share.
double wedge_cell_area(const struct wedge_cell *cell);

// Observed less expected, in Poisson standard deviations. NaN where no star is expected.
double wedge_cell_residual(const struct wedge_cell *cell);

// The same longitude, within half a turn of the middle of a stripe's limits.
double mu_near(const struct axis *limits, double mu);

// Narrows `sector` to the part that lies in `other`; false if there is none.
bool sector_intersect(struct sector *sector, const struct sector *other);

#endif
