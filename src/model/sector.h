// Sectors, which are boxes in a stripe's own coordinates, and what cuts leave of a stripe.
#ifndef STARSIFT_MODEL_SECTOR_H
#define STARSIFT_MODEL_SECTOR_H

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

// Gives a star's coordinates, and whether they lie in the footprint.
bool footprint_place(const struct footprint *footprint, const struct stripe_frame *frame,
                     const struct area *stripe, struct star star, double place[SIDE_COUNT]);

// The same longitude, within half a turn of the middle of a stripe's limits.
double mu_near(const struct axis *limits, double mu);

struct sector sector_of_area(const struct area *area);

// Narrows `sector` to the part that lies in `other`; false if there is none.
bool sector_intersect(struct sector *sector, const struct sector *other);

// In kpc: along the line of sight, and along mu halfway out.
double sector_depth(const struct sector *sector);
double sector_arc(const struct sector *sector);

double sector_volume(const struct sector *sector); // kpc^3
enum side sector_longest_side(const struct sector *sector);

// The Galactocentric point in the middle.
struct vector sector_middle(const struct sector *sector, const struct stripe_frame *frame);

// A tight upper bound on vector_dot(axis, point) over the sector's Galactocentric points.
double sector_reach(const struct sector *sector, const struct stripe_frame *frame,
                    struct vector axis);

#endif
