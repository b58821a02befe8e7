// Directions are from Gorski et al. 2005, section 4.4.
#include "sky/map_block.h"

static bool are_alike(const struct sky_map *map, int pixel, int other)
{
    int count = map->firsts[pixel + 1] - map->firsts[pixel];
    if (count != map->firsts[other + 1] - map->firsts[other])
        return false;
    for (int i = 0; i < count; i++) {
        const struct map_row *a = &map->rows[map->firsts[pixel] + i];
        const struct map_row *b = &map->rows[map->firsts[other] + i];
        if (a->completeness != b->completeness || a->depths.low != b->depths.low ||
            a->depths.high != b->depths.high)
            return false;
    }
    return true;
}

// From 0 at the north pole to 4 at the south, in sides of a base pixel.
static double ring_at(struct map_block block, double x, double y)
{
    int row = block.face / 4;
    return row + 2 - (block.x + x * block.size) - (block.y + y * block.size);
}

// The length of a ring, as a share of the equator's pixels.
static double ring_share(double ring)
{
    return fmin(1, fmin(ring, 4 - ring));
}

struct vector block_direction(struct map_block block, double x, double y)
{
    double ring = ring_at(block, x, y), share = ring_share(ring);
    double drop = share < 1 ? share * share / 3 : 1 - fabs(2 - ring) * 2 / 3; // 1 - |z|
    double eighths = 2 * (block.face % 4) + (block.face / 4 != 1) +
                     (share > 0 ? (block.x - block.y + (x - y) * block.size) / share : 0);
    double across = sqrt(drop * (2 - drop));
    struct vector u = {across * cos(eighths * PI / 4), across * sin(eighths * PI / 4),
                       copysign(1 - drop, 2 - ring)};
    if (block.frame == FRAME_GALACTIC)
        return u;
    return (struct vector){vector_dot(u, to_equatorial((struct vector){1, 0, 0})),
                           vector_dot(u, to_equatorial((struct vector){0, 1, 0})),
                           vector_dot(u, to_equatorial((struct vector){0, 0, 1}))};
}

double block_bend(struct map_block block)
{
    return block.size / ring_share(ring_at(block, 0.5, 0.5));
}

static int first_pixel(const struct sky_map *map, struct map_block block)
{
    return sky_map_number(map, (struct face_place){block.face, (int)(block.x * map->nside),
                                                   (int)(block.y * map->nside)});
}

static bool is_uniform(const struct sky_map *map, struct map_block block)
{
    int x = (int)(block.x * map->nside), y = (int)(block.y * map->nside);
    int side = (int)(block.size * map->nside), first = first_pixel(map, block);
    for (int j = 0; j < side; j++)
        for (int i = 0; i < side; i++)
            if (!are_alike(map, first,
                           sky_map_number(map, (struct face_place){block.face, x + i, y + j})))
                return false;
    return true;
}

bool blocks_visit(struct map_stack stack, struct cap cap,
                  bool (*visit)(void *context, struct map_block block, bool has_rows),
                  void *context)
{
    enum { BASE_PIXELS = 12, MOST_QUARTERINGS = 20 };
    const double block_radius = 1.07; // radians for a unit of size; HEALPix's widest has 1.069
    const double most_size = 0.125;   // so that a block near a tile is near its face of the cube
    double largest =
        interval_clamp((struct interval){ldexp(1, -MOST_QUARTERINGS), most_size}, cap.radius);
    struct map_block due[BASE_PIXELS + 3 * MOST_QUARTERINGS];
    int count = 0;
    for (; count < BASE_PIXELS; count++)
        due[count] = (struct map_block){stack.maps[0]->frame, count, .size = 1};
    while (count > 0) {
        struct map_block block = due[--count];
        struct vector chord = vector_step(block_direction(block, 0.5, 0.5), -1, cap.centre);
        if (vector_length(chord) > cap.radius + block_radius * block.size)
            continue;
        bool is_whole = block.size <= largest, has_rows = false;
        for (int i = 0; is_whole && i < stack.count; i++) {
            const int *firsts = stack.maps[i]->firsts + first_pixel(stack.maps[i], block);
            has_rows |= firsts[1] > firsts[0];
            is_whole = is_uniform(stack.maps[i], block);
        }
        if (is_whole && !visit(context, block, has_rows))
            return false;
        double half = block.size / 2;
        for (int i = 0; !is_whole && i < 4; i++)
            due[count++] = (struct map_block){block.frame, block.face, block.x + (i & 1) * half,
                                              block.y + (i >> 1) * half, half};
    }
    return true;
}

struct likeness {
    const struct sky_map *map;
    int pixel;
};

static bool is_alike(void *context, struct map_block block, bool has_rows)
{
    (void)has_rows;
    const struct likeness *like = context;
    return are_alike(like->map, like->pixel, first_pixel(like->map, block));
}

bool sky_map_is_even(const struct sky_map *map, struct cap cap)
{
    return blocks_visit((struct map_stack){&map, 1}, cap, is_alike,
                        &(struct likeness){map, sky_map_pixel(map, cap.centre)});
}

static bool is_blank(void *context, struct map_block block, bool has_rows)
{
    (void)context, (void)block;
    return !has_rows;
}

bool sky_map_reaches(const struct sky_map *map, struct cap cap)
{
    return !blocks_visit((struct map_stack){&map, 1}, cap, is_blank, NULL);
}
