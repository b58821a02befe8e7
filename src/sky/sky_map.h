// A survey's completeness by HEALPix pixel and distance.
#ifndef STARSIFT_SKY_SKY_MAP_H
#define STARSIFT_SKY_SKY_MAP_H

#include "sky/region.h"

enum { MAX_NSIDE = 512, MAP_FRAMES = FRAME_GALACTIC + 1 };
enum pixel_order { ORDER_RING, ORDER_NESTED };

struct map_row {
    int pixel;
    struct interval depths; // ln kpc
    double completeness;
};

// Where a pixel has no row, nothing was observed.
struct sky_map {
    char *path; // NULL if there is no map
    int nside;
    enum pixel_order order;
    enum sky_frame frame;
    size_t row_count;
    struct map_row *rows; // by pixel, then by distance
    int *firsts;          // each pixel's first row; one more ends the last
};

static inline int sky_map_pixel_count(const struct sky_map *map)
{
    return 12 * map->nside * map->nside;
}

// One of the twelve base pixels, and a pixel's place in it, counted from its southern corner.
struct face_place {
    int face, x, y;
};

int sky_map_number(const struct sky_map *map, struct face_place place);
int sky_map_pixel(const struct sky_map *map, struct vector direction);

// It only tells pixels apart, and is quicker to find than a pixel's number.
int sky_map_label(const struct sky_map *map, struct vector direction);

#endif
