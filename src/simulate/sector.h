// Sectors, which are boxes in a stripe's own coordinates, and what cuts leave of a stripe.
#ifndef STARSIFT_SIMULATE_SECTOR_H
#define STARSIFT_SIMULATE_SECTOR_H

#include "base/error.h"
#include "base/interval.h"
#include "model/coordinates.h"

enum side { SIDE_DISTANCE, SIDE_MU, SIDE_NU, SIDE_COUNT }; // kpc from the Sun, degrees, degrees

struct sector {
    struct interval sides[SIDE_COUNT];
};

// Sectors that do not overlap.
struct footprint {
    struct sector *sectors; // the caller frees them, after a failure too
    size_t count, capacity;
};

// `areas` holds the stripe, then its cuts, whose mu counts modulo 360.
bool footprint_init(struct footprint *footprint, const struct area *areas, int area_count,
                    struct starsift_error *error);

struct sector sector_of_area(const struct area *area);
double sector_volume(const struct sector *sector); // kpc^3
enum side sector_longest_side(const struct sector *sector);

// The Galactocentric point in the middle.
struct vector sector_middle(const struct sector *sector, const struct stripe_frame *frame);

// A tight upper bound on vector_dot(axis, point) over the sector's Galactocentric points.
double sector_reach(const struct sector *sector, const struct stripe_frame *frame,
                    struct vector axis);

#endif
