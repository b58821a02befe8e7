// Edges and pixels cut the window into patches, within which the same depths were observed.
// Bisection finds where a line passes from one to the next, and between which lines the order of
// patches changes. In between, all is smooth.
#include "survey/scan.h"

#include <stdint.h>

#include "base/gauss_rule.h"
#include "base/matrix.h"

enum { FIRST_HALVINGS = 3, MOST_HALVINGS = 29, KEPT_PATCHES = 64 };

struct fineness {
    int line_halvings, strip_halvings;
    int least_lines; // in a strip
};

// Gauss and Legendre's rule on [0, 1], which is exact for a tile's basis.
static const double places[] = {0.1127016653792583, 0.5, 0.8872983346207417};
static const double weights[] = {5.0 / 18, 8.0 / 18, 5.0 / 18};

struct patch {
    uint64_t name; // 0 for none
    struct vector inside;
    double weights[MOSAIC_RAYS];
};

struct scan {
    struct window window;
    const struct borders *borders;
    patch_taker *take;
    void *context;
    struct fineness fineness;
    struct patch patches[KEPT_PATCHES];
};

struct line {
    double y, weight;
    double across[TILE_SIDE];
    double start, inside; // of the present patch
    uint64_t patch;
};

static uint64_t stirred(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

static uint64_t patch_at(const struct scan *scan, double x, double y)
{
    uint64_t name = 2;
    const struct borders *borders = scan->borders;
    struct vector u = tile_direction(scan->window.tile, x, y);
    for (const struct edge *at = borders->edges; at < borders->edges + borders->edge_count; at++)
        name = stirred(name, vector_dot(at->normal, u) > at->offset);
    for (int frame = 0; frame < MAP_FRAMES; frame++)
        if (borders->grids[frame])
            name = stirred(name, (uint64_t)sky_map_label(borders->grids[frame], u));
    return name | 1;
}

static void deposit(const struct scan *scan, const struct patch *patch)
{
    if (patch->name)
        scan->take(scan->context, bearing_of(patch->inside), patch->weights);
}

static void end_patch(struct scan *scan, struct line *line, double end)
{
    struct patch *patch = &scan->patches[line->patch / 2 % KEPT_PATCHES];
    if (patch->name != line->patch) {
        deposit(scan, patch);
        *patch = (struct patch){
            line->patch, tile_direction(scan->window.tile, line->inside, line->y), {0}};
    }
    double along[TILE_SIDE] = {0}, basis[TILE_SIDE], length = end - line->start;
    double size = scan->window.size;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        tile_basis(scan->window.x + size * (line->start + places[i] * length), basis);
        add_multiple(along, weights[i] * length * line->weight * size * size, basis, TILE_SIDE);
    }
    for (ptrdiff_t j = 0; j < TILE_SIDE; j++)
        add_multiple(patch->weights + j * TILE_SIDE, line->across[j], along, TILE_SIDE);
}

typedef uint64_t namer(const struct scan *scan, double place, double y);

// Finds where a name changes between 0 and 1, one place after another.
struct bisection {
    const struct scan *scan;
    namer *name_at;
    double y;
    int end, stride; // in the finest steps
    int count;
    struct mark {
        int at;
        uint64_t name;
    } last, ahead[MOST_HALVINGS + 1]; // the nearest comes last
};

static bool is_divided(const struct borders *borders)
{
    return borders->edge_count > 0 || borders->grids[FRAME_EQUATORIAL] ||
           borders->grids[FRAME_GALACTIC];
}

static struct bisection bisection_of(const struct scan *scan, namer *name_at, double y,
                                     int halvings)
{
    int end = 1 << halvings;
    int stride = is_divided(scan->borders) ? end >> FIRST_HALVINGS : end;
    return (struct bisection){scan, name_at, y, end, stride, .last = {0, name_at(scan, 0, y)}};
}

// The place of the next change, whose new name is then the last; or 1 if there is none.
static inline double next_change(struct bisection *b)
{
    while (b->last.at < b->end) {
        struct mark *next = b->count > 0 ? &b->ahead[b->count - 1] : NULL;
        bool changes = next && next->name != b->last.name;
        if (!next || (changes && next->at > b->last.at + 1)) {
            int at = next ? (b->last.at + next->at) / 2 : b->last.at + b->stride;
            b->ahead[b->count++] =
                (struct mark){at, b->name_at(b->scan, (double)at / b->end, b->y)};
            continue;
        }
        b->last = b->ahead[--b->count];
        if (changes)
            return (b->last.at - 0.5) / b->end;
    }
    return 1;
}

// A hash of the patches that a line meets, in their order.
static uint64_t order_at(const struct scan *scan, double y, double unused)
{
    (void)unused;
    struct bisection along = bisection_of(scan, patch_at, y, scan->fineness.line_halvings);
    uint64_t order = stirred(0, along.last.name);
    while (next_change(&along) < 1)
        order = stirred(order, along.last.name);
    return order;
}

static void scan_line(struct scan *scan, double y, double weight)
{
    struct line line = {y, weight, .start = 0};
    struct bisection along = bisection_of(scan, patch_at, y, scan->fineness.line_halvings);
    tile_basis(scan->window.y + scan->window.size * y, line.across);
    while (line.start < 1) {
        line.patch = along.last.name;
        line.inside = (double)along.last.at / along.end;
        double end = next_change(&along);
        end_patch(scan, &line, end);
        line.start = end;
    }
}

// An edge may touch a line at either end of a strip, where the integrand then goes as a root. The
// lines crowd towards the ends in a way that makes it smooth again.
static void scan_strip(struct scan *scan, double low, double high)
{
    int count = scan->fineness.least_lines + (int)(14 * sqrt(high - low));
    for (int i = 0; i < count; i++) {
        struct weighted_point node = legendre_node(i, count);
        double s = (1 - node.place) / 2;
        scan_line(scan, low + (high - low) * s * s * (3 - 2 * s),
                  (high - low) * 3 * s * (1 - s) * node.weight);
    }
}

static void scan_strips(struct scan *scan)
{
    struct bisection across = bisection_of(scan, order_at, 0, scan->fineness.strip_halvings);
    double low = 0;
    while (low < 1) {
        double high = next_change(&across);
        scan_strip(scan, low, high);
        low = high;
    }
}

// A line could pass through a tight curve between two samples, or the curve lie between two lines.
// So each gets two guides, which bound nothing: its chords of contact with the lines along x and
// along y. Any such line that meets the curve crosses that guide inside it.
static void add_guides(struct borders *borders, struct tile tile)
{
    const double tight = 0.5; // the cosine of its radius
    for (int i = 0, count = borders->edge_count; i < count; i++)
        for (int side = 0; side < 2 && fabs(borders->edges[i].offset) > tight; side++) {
            struct edge edge = borders->edges[i];
            struct vector along = tile_side(tile, side);
            borders->edges[borders->edge_count++] = (struct edge){
                vector_step(vector_scaled(edge.normal, vector_dot(edge.normal, along)),
                            -edge.offset * edge.offset, along),
                0};
        }
}

// A tile and its quarters may be scanned in the same windows. Comparing them then shows nothing of
// a scan's error, which must be negligible by itself. So borders are placed to 4e-9 radians and
// strips to 2e-7, with which a circle of radius 0.05 degrees is right to 1e-6.
static struct fineness fineness_for(struct window window, const struct borders *borders)
{
    if (!is_divided(borders))
        return (struct fineness){16, 12, 2};
    const int finest_level = 9; // smaller windows may hold smaller fields, and get no fewer
    int level = window.tile.level < finest_level ? window.tile.level : finest_level;
    return (struct fineness){MOST_HALVINGS - level, MOST_HALVINGS - 6 - level, 10};
}

void window_scan(struct window window, struct borders *borders, patch_taker *take, void *context)
{
    struct scan scan; // too large to clear whole
    scan.window = window;
    scan.borders = borders;
    scan.take = take;
    scan.context = context;
    scan.fineness = fineness_for(window, borders);
    for (int i = 0; i < KEPT_PATCHES; i++)
        scan.patches[i].name = 0;
    add_guides(borders, window.tile);
    scan_strips(&scan);
    for (int i = 0; i < KEPT_PATCHES; i++)
        deposit(&scan, &scan.patches[i]);
}
