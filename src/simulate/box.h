// Boxes in a stripe's own coordinates, and what is left of a stripe once its cuts are taken out.
#ifndef STARSIFT_SIMULATE_BOX_H
#define STARSIFT_SIMULATE_BOX_H

#include "base/error.h"
#include "model/coordinates.h"

struct span {
    double low, high;
};

enum side { SIDE_DISTANCE, SIDE_MU, SIDE_NU, SIDE_COUNT }; // kpc from the Sun, degrees, degrees

struct box {
    struct span sides[SIDE_COUNT];
};

// Boxes that do not overlap.
struct footprint {
    struct box *boxes; // the caller frees them, after a failure too
    size_t count, capacity;
};

// `areas` holds the stripe, then its cuts, whose mu counts modulo 360.
bool footprint_init(struct footprint *footprint, const struct area *areas, int area_count,
                    struct starsift_error *error);

double span_middle(struct span span);
double span_clamp(struct span span, double value);

double box_volume(const struct box *box); // kpc^3
enum side box_longest_side(const struct box *box);

// The Galactocentric point in the middle.
struct vector box_middle(const struct box *box, const struct stripe_frame *frame);

// A tight upper bound on vector_dot(axis, point) over the box's Galactocentric points.
double box_reach(const struct box *box, const struct stripe_frame *frame, struct vector axis);

#endif
