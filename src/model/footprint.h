// The volume that was surveyed: a stripe, less its cuts. Longitudes count modulo 360.
#ifndef STARSIFT_MODEL_FOOTPRINT_H
#define STARSIFT_MODEL_FOOTPRINT_H

#include "base/error.h"
#include "base/interval.h"
#include "model/coordinates.h"

enum { MAX_AREAS = 64 };

struct area_list {
    int count;
    struct area areas[MAX_AREAS];
};

// Adds the parts of a cut that lie in the stripe, which is first in the list, and in no other cut.
// A cut that is wholly so is added as it is. Sets *is_whole to say which it was.
bool cut_add(struct area_list *list, const struct area *cut, bool *is_whole,
             struct starsift_error *error);

bool areas_overlap(const struct area *a, const struct area *b);

// In square degrees times magnitudes.
double area_size(const struct area *area);

// Where a star lies. The first that applies.
enum location { BEYOND_NU, BEYOND_MU, BEYOND_MAGNITUDE, IN_CUT, IN_AREA };

// Areas, in a form that locates a star without trigonometry.
struct locator {
    struct stripe_frame frame;
    int area_count;
    struct area_limits {
        struct interval distance, sin_nu;
        double middle_cos, middle_sin, cos_half_length; // of mu
    } limits[MAX_AREAS];
};

void locator_init(struct locator *locator, const struct model *model, const struct area *areas,
                  int area_count);

// Of a position measured from the Sun, r kpc away.
enum location locate(const struct locator *locator, struct vector position, double r);

static inline enum location locate_star(const struct locator *locator, struct star star)
{
    return locate(locator, vector_scaled(galactic_direction(star.l, star.b), star.r), star.r);
}

#endif
