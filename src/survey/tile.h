// Tiles of the sky: the faces of a cube round the Sun, quartered again and again. The cube is
// askew, so that no footprint's edge runs along it.
#ifndef STARSIFT_SURVEY_TILE_H
#define STARSIFT_SURVEY_TILE_H

#include "backend/mosaic.h"
#include "sky/region.h"

enum { CUBE_FACES = 6, TILE_CHILDREN = 4 };

struct tile {
    int face, level, x, y; // x and y are below 2^level
};

static inline struct tile tile_child(struct tile tile, int which)
{
    return (struct tile){tile.face, tile.level + 1, 2 * tile.x + which % 2, 2 * tile.y + which / 2};
}

// Its place among those of its level. A tile's descendants follow each other.
size_t tile_number(struct tile tile);

// x and y run from 0 to 1 across a tile.
struct vector tile_direction(struct tile tile, double x, double y);
double tile_steradians(struct tile tile, double x, double y); // for a unit of x and y
struct cap tile_cap(struct tile tile);
struct vector tile_side(struct tile tile, int side); // along x for 0, and y for 1

struct tile_place {
    double x, y;
};

// The direction may be outside the tile, but within a right angle of its face's middle.
struct tile_place tile_place_of(struct tile tile, struct vector direction);

// A tile or a descendant, and where it lies in that tile.
struct window {
    struct tile tile;
    double x, y, size;
};

static inline struct window window_child(struct window window, int which)
{
    double half = window.size / 2;
    return (struct window){tile_child(window.tile, which), window.x + (which & 1) * half,
                           window.y + (which >> 1) * half, half};
}

struct face_point {
    int face;
    float x, y; // from 0, and below 1
};

struct face_point face_point_of(struct vector direction);

static inline struct tile tile_at(struct face_point point, int level)
{
    float side = (float)(1 << level);
    return (struct tile){point.face, level, (int)(point.x * side), (int)(point.y * side)};
}

// Rays stand at Gauss and Legendre's nodes on each side.
extern const double tile_nodes[TILE_SIDE], tile_node_weights[TILE_SIDE];

// The weight of each node in interpolating at x.
void tile_basis(double x, double basis[TILE_SIDE]);

#endif
