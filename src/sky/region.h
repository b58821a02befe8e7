// Regions of the sky: boxes in some frame, and circles. All their edges are circles.
#ifndef STARSIFT_SKY_REGION_H
#define STARSIFT_SKY_REGION_H

#include "base/interval.h"
#include "model/coordinates.h"

enum sky_frame { FRAME_EQUATORIAL, FRAME_GALACTIC, FRAME_STRIPE };

// Inside it, a direction's product with the normal is above the offset.
struct edge {
    struct vector normal;
    double offset;
};

enum { REGION_EDGES = 4 };

struct region {
    enum sky_frame frame;
    int stripe;
    struct interval longitudes, latitudes; // degrees; a circle's are those of its centre
    double radius;                         // degrees; 0 for a box
    struct edge edges[REGION_EDGES];
};

struct regions {
    int count;
    struct region *list;
};

// Fills in the edges from the rest.
void region_finish(struct region *region);

double region_size(const struct region *region); // in degrees: its diameter, or its longer side

bool regions_hold(const struct regions *regions, struct vector direction);

// The directions within `radius` radians of a centre.
struct cap {
    struct vector centre;
    double radius;
};

// Adds to any `edges` those that may matter within the cap, and returns whether any of the regions
// may reach into it.
bool regions_cross(const struct regions *regions, struct cap cap, struct edge *edges, int *count);

static inline double angle_between(struct vector a, struct vector b)
{
    return atan2(vector_length(vector_cross(a, b)), vector_dot(a, b));
}

#endif
