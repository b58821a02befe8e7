#include "survey/tile.h"

const double tile_nodes[TILE_SIDE] = {0.033765242898423986, 0.16939530676686775,
                                      0.38069040695840156,  0.61930959304159844,
                                      0.83060469323313225,  0.96623475710157601};

const double tile_node_weights[TILE_SIDE] = {0.085662246189585173, 0.18038078652406930,
                                             0.23395696728634552,  0.23395696728634552,
                                             0.18038078652406930,  0.085662246189585173};

static const struct vector cube_axes[3] = {
    {2.0 / 7, 3.0 / 7, 6.0 / 7}, {3.0 / 7, -6.0 / 7, 2.0 / 7}, {6.0 / 7, 2.0 / 7, -3.0 / 7}};

size_t tile_number(struct tile tile)
{
    size_t number = (size_t)tile.face;
    for (int bit = tile.level - 1; bit >= 0; bit--)
        number = 4 * number + (size_t)((tile.x >> bit & 1) + 2 * (tile.y >> bit & 1));
    return number;
}

struct vector tile_side(struct tile tile, int side)
{
    return cube_axes[(tile.face + 1 + side) % 3];
}

static struct vector on_cube(struct tile tile, double x, double y)
{
    double size = 2.0 / (1 << tile.level);
    struct vector middle = vector_scaled(cube_axes[tile.face % 3], tile.face < 3 ? 1 : -1);
    return vector_step(vector_step(middle, (tile.x + x) * size - 1, tile_side(tile, 0)),
                       (tile.y + y) * size - 1, tile_side(tile, 1));
}

struct vector tile_direction(struct tile tile, double x, double y)
{
    return vector_unit(on_cube(tile, x, y));
}

struct tile_place tile_place_of(struct tile tile, struct vector direction)
{
    double half = (1 << tile.level) / 2.0;
    double scale = half / fabs(vector_dot(direction, cube_axes[tile.face % 3]));
    return (struct tile_place){scale * vector_dot(direction, tile_side(tile, 0)) + half - tile.x,
                               scale * vector_dot(direction, tile_side(tile, 1)) + half - tile.y};
}

double tile_steradians(struct tile tile, double x, double y)
{
    double size = 2.0 / (1 << tile.level), distance = vector_length(on_cube(tile, x, y));
    return size * size / (distance * distance * distance);
}

struct cap tile_cap(struct tile tile)
{
    struct cap cap = {tile_direction(tile, 0.5, 0.5), 0};
    for (int x = 0; x < 2; x++)
        for (int y = 0; y < 2; y++)
            cap.radius = fmax(cap.radius, angle_between(cap.centre, tile_direction(tile, x, y)));
    return cap;
}

struct face_point face_point_of(struct vector direction)
{
    double along[3];
    int axis = 0;
    for (int i = 0; i < 3; i++) {
        along[i] = vector_dot(direction, cube_axes[i]);
        axis = fabs(along[i]) > fabs(along[axis]) ? i : axis;
    }
    const float last = 0x1.fffffep-1F;
    double scale = 0.5 / fabs(along[axis]);
    return (struct face_point){along[axis] > 0 ? axis : axis + 3,
                               fminf(fabsf((float)(0.5 + scale * along[(axis + 1) % 3])), last),
                               fminf(fabsf((float)(0.5 + scale * along[(axis + 2) % 3])), last)};
}

void tile_basis(double x, double basis[TILE_SIDE])
{
#pragma GCC unroll 6
    for (int i = 0; i < TILE_SIDE; i++) {
        double above = 1, below = 1;
#pragma GCC unroll 6
        for (int j = 0; j < TILE_SIDE; j++) {
            above *= j == i ? 1 : x - tile_nodes[j];
            below *= j == i ? 1 : tile_nodes[i] - tile_nodes[j];
        }
        basis[i] = above * (1 / below);
    }
}
