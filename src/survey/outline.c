// By Green's theorem, the integral of f(x) g(y) over a block is that of F(x) g(y) dy round its
// outline, where F is the integral of f. Both are zero outside the window, which cuts the block to
// it. The outline is a chain of parabolas, so the places where it crosses the window's sides are
// roots of quadratics.
#include "survey/outline.h"

#include <string.h>

#include "base/matrix.h"

// Radians, along one parabola. The error in an area goes as its cube, and is here about 1e-8.
static const double most_bend = 0.02;

// Of the window. Rounding leaves less than this of a block that lies outside.
static const double least_share = 1e-12;

// Of t, from 0 to 1.
struct quadratic {
    double start, slope, curve;
};

static struct quadratic quadratic_through(double start, double middle, double end)
{
    double curve = 2 * ((end - middle) - (middle - start));
    return (struct quadratic){start, end - start - curve, curve};
}

static double value_at(struct quadratic q, double t)
{
    return q.start + t * (q.slope + t * q.curve);
}

// Values of t, in order: both ends, and two for each side of the window.
struct cuts {
    int count;
    double at[10];
};

static void add_cut(struct cuts *cuts, double above, double below)
{
    if (above * below <= 0 || fabs(above) >= fabs(below))
        return;
    int slot = cuts->count++;
    for (; cuts->at[slot - 1] > above / below; slot--)
        cuts->at[slot] = cuts->at[slot - 1];
    cuts->at[slot] = above / below;
}

static void add_crossings(struct cuts *cuts, struct quadratic q)
{
    for (int side = 0; side < 2; side++) {
        double gap = q.start - side, square = q.slope * q.slope - 4 * q.curve * gap;
        if (square < 0)
            continue;
        double half = -(q.slope + copysign(sqrt(square), q.slope)) / 2;
        add_cut(cuts, gap, half);
        add_cut(cuts, half, q.curve);
    }
}

// F(x) / x is a polynomial that the window's own nodes interpolate. The sums are by those.
static void add_arc(struct window window, const struct tile_place ends[3],
                    double sums[TILE_SIDE][TILE_SIDE])
{
    struct quadratic x = quadratic_through(ends[0].x, ends[1].x, ends[2].x);
    struct quadratic y = quadratic_through(ends[0].y, ends[1].y, ends[2].y);
    struct cuts cuts = {2, {0, 1}};
    add_crossings(&cuts, x);
    add_crossings(&cuts, y);
    for (int cut = 1; cut < cuts.count; cut++) {
        double first = cuts.at[cut - 1], length = cuts.at[cut] - first, middle = first + length / 2;
        if (value_at(x, middle) <= 0 || value_at(y, middle) <= 0 || value_at(y, middle) >= 1)
            continue;
        for (int i = 0; i < TILE_SIDE; i++) {
            double t = first + length * tile_nodes[i], reach = value_at(x, t);
            double along[TILE_SIDE], across[TILE_SIDE];
            reach = reach < 1 ? reach : 1;
            tile_basis(reach, along);
            tile_basis(window.y + window.size * value_at(y, t), across);
            double weight = tile_node_weights[i] * length * (y.slope + 2 * t * y.curve) * reach;
            for (int j = 0; j < TILE_SIDE; j++)
                add_multiple(sums[j], weight * across[j], along, TILE_SIDE);
        }
    }
}

// After so many sides, from 0 to 4.
static struct tile_place outline_at(struct window window, struct map_block block, double sides)
{
    const struct interval unit = {0, 1};
    return tile_place_of(window.tile,
                         block_direction(block, interval_clamp(unit, 1.5 - fabs(sides - 1.5)),
                                         interval_clamp(unit, 1.5 - fabs(sides - 2.5))));
}

void outliner_init(struct outliner *outliner, struct window window)
{
    *outliner = (struct outliner){.window = window};
    for (int node = 0; node < TILE_SIDE; node++)
        for (int i = 0; i < TILE_SIDE; i++) {
            double basis[TILE_SIDE];
            tile_basis(window.x + window.size * tile_nodes[node] * tile_nodes[i], basis);
            add_multiple(outliner->means[node], tile_node_weights[i], basis, TILE_SIDE);
        }
}

bool outliner_weigh(const struct outliner *outliner, struct map_block block,
                    double weights[MOSAIC_RAYS])
{
    struct window window = outliner->window;
    double sums[TILE_SIDE][TILE_SIDE] = {{0}}, share = 0;
    int arcs = (int)ceil(block_bend(block) / most_bend); // to a side
    struct tile_place ends[3] = {[2] = outline_at(window, block, 0)};
    for (int arc = 0; arc < 4 * arcs; arc++) {
        ends[0] = ends[2];
        ends[1] = outline_at(window, block, (arc + 0.5) / arcs);
        ends[2] = outline_at(window, block, (arc + 1.0) / arcs);
        add_arc(window, ends, sums);
    }
    for (int j = 0; j < TILE_SIDE; j++)
        for (int node = 0; node < TILE_SIDE; node++)
            share += sums[j][node];
    if (fabs(share) < least_share)
        return false;
    double scale = copysign(window.size * window.size, share); // some faces are mirrored
    memset(weights, 0, MOSAIC_RAYS * sizeof *weights);
    for (ptrdiff_t j = 0; j < TILE_SIDE; j++)
        for (int node = 0; node < TILE_SIDE; node++)
            add_multiple(weights + j * TILE_SIDE, scale * sums[j][node], outliner->means[node],
                         TILE_SIDE);
    return true;
}
