// HEALPix's pixels, from their definition in Gorski et al. 2005, section 4.
#include "sky/sky_map.h"

// Pixels are bounded by two families of curves, which are straight lines in longitude and z near
// the equator, and in a stretched longitude and the root of 1 - |z| near the poles.
static struct face_place face_place(struct vector u, int nside)
{
    double quarters = atan2(u.y, u.x) / (PI / 2) + 4;
    quarters -= quarters < 4 ? 0 : 4;
    if (fabs(u.z) <= 2.0 / 3) {
        int rising = (int)(nside * (0.5 + quarters - 0.75 * u.z));
        int falling = (int)(nside * (0.5 + quarters + 0.75 * u.z));
        int a = rising / nside, b = falling / nside;
        int face = a == b ? 4 + a % 4 : a < b ? a : 8 + b;
        return (struct face_place){face, falling % nside, nside - 1 - rising % nside};
    }
    int quarter = (int)quarters;
    double along = quarters - quarter, from_pole = nside * sqrt(3 * fmax(0, 1 - fabs(u.z)));
    int east = (int)fmin(along * from_pole, nside - 1);
    int west = (int)fmin((1 - along) * from_pole, nside - 1);
    return u.z > 0 ? (struct face_place){quarter, nside - 1 - west, nside - 1 - east}
                   : (struct face_place){8 + quarter, east, west};
}

static int nested_number(struct face_place place, int nside)
{
    int number = place.face * nside * nside;
    for (int bit = 0; nside >> bit > 1; bit++)
        number += ((place.x >> bit & 1) + 2 * (place.y >> bit & 1)) << 2 * bit;
    return number;
}

static int ring_number(struct face_place place, int nside)
{
    int row = place.face / 4,
        ring = (row + 2) * nside - place.x - place.y - 1; // from 1, in the north
    int from_pole = ring < 2 * nside ? ring : 4 * nside - ring;
    int quarter = from_pole < nside ? from_pole : nside; // of the ring's pixels
    int shift = from_pole < nside ? 0 : (ring - nside) % 2;
    int before = ring < nside       ? 2 * ring * (ring - 1)
                 : ring > 3 * nside ? 12 * nside * nside - 2 * from_pole * (from_pole + 1)
                                    : 2 * nside * (nside - 1) + 4 * nside * (ring - nside);
    int eighths = 2 * (place.face % 4) + (row != 1); // the longitude of the face's middle
    int doubled = eighths * quarter + place.x - place.y - 1 + shift + 8 * quarter;
    return before + doubled / 2 % (4 * quarter);
}

static struct face_place place_in(const struct sky_map *map, struct vector direction)
{
    return face_place(map->frame == FRAME_GALACTIC ? direction : to_equatorial(direction),
                      map->nside);
}

int sky_map_number(const struct sky_map *map, struct face_place place)
{
    return (map->order == ORDER_NESTED ? nested_number : ring_number)(place, map->nside);
}

int sky_map_pixel(const struct sky_map *map, struct vector direction)
{
    return sky_map_number(map, place_in(map, direction));
}

int sky_map_label(const struct sky_map *map, struct vector direction)
{
    struct face_place place = place_in(map, direction);
    return (place.face * map->nside + place.y) * map->nside + place.x;
}
