// Integrates over the observed part of a tile, whatever its shape, by scanning it line by line.
//
// Edges and pixels cut the tile into patches, within which the same depths were observed. Bisection
// finds where a line passes from one to the next, and between which lines the order of patches
// changes. In between, all is smooth.
#include <stdint.h>
#include <string.h>

#include "base/gauss_rule.h"
#include "base/matrix.h"
#include "survey/shells.h"

enum {
    FIRST_HALVINGS = 3,
    LINE_HALVINGS = 16,
    STRIP_HALVINGS = 12,
    MAP_STRIP_HALVINGS = 8,
    KEPT_PATCHES = 64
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
    const struct shells *shells;
    struct tile tile;
    double *records, steradians;
    int edge_count, map_count;
    struct edge edges[3 * REGION_EDGES * MAX_REGIONS];
    const struct sky_map *maps[MAX_FIELDS];
    struct patch patches[KEPT_PATCHES];
    double observed[MAX_SHELLS]; // the share of each, in one patch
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
    struct vector u = tile_direction(scan->tile, x, y);
    for (const struct edge *edge = scan->edges; edge < scan->edges + scan->edge_count; edge++)
        name = stirred(name, vector_dot(edge->normal, u) > edge->offset);
    for (int i = 0; i < scan->map_count; i++)
        name = stirred(name, (uint64_t)sky_map_label(scan->maps[i], u));
    return name | 1;
}

static void observe(void *context, struct interval depths, double completeness)
{
    struct scan *scan = context;
    const double *edges = scan->shells->edges;
    for (int g = shell_at(scan->shells, depths.low);
         g < scan->shells->count && edges[g] < depths.high; g++)
        scan->observed[g] += completeness *
                             (fmin(depths.high, edges[g + 1]) - fmax(depths.low, edges[g])) /
                             (edges[g + 1] - edges[g]);
}

static void deposit(struct scan *scan, struct patch *patch)
{
    const struct shells *shells = scan->shells;
    if (!patch->name)
        return;
    memset(scan->observed, 0, (size_t)shells->count * sizeof(double));
    survey_depths_at(shells->survey, shells->population, patch->inside, observe, scan);
    bool is_observed = dot_product(scan->observed, scan->observed, shells->count) > 0;
    for (ptrdiff_t ray = 0; is_observed && ray < MOSAIC_RAYS; ray++) {
        double *record = scan->records + ray * RAY_LENGTH(shells->plan.shell_count);
        double weight = patch->weights[ray] * record[3];
        add_multiple(record + RAY_VOLUMES, weight, scan->observed, shells->count);
        scan->steradians += weight;
    }
}

static void end_patch(struct scan *scan, struct line *line, double end)
{
    struct patch *patch = &scan->patches[line->patch / 2 % KEPT_PATCHES];
    if (patch->name != line->patch) {
        deposit(scan, patch);
        *patch =
            (struct patch){line->patch, tile_direction(scan->tile, line->inside, line->y), {0}};
    }
    double along[TILE_SIDE] = {0}, basis[TILE_SIDE], length = end - line->start;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        tile_basis(line->start + places[i] * length, basis);
        add_multiple(along, weights[i] * length * line->weight, basis, TILE_SIDE);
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
    } last, ahead[LINE_HALVINGS + 1]; // the nearest comes last
};

static struct bisection bisection_of(const struct scan *scan, namer *name_at, double y,
                                     int halvings)
{
    int end = 1 << halvings;
    int stride = scan->edge_count + scan->map_count ? end >> FIRST_HALVINGS : end;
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
    struct bisection along = bisection_of(scan, patch_at, y, LINE_HALVINGS);
    uint64_t order = stirred(0, along.last.name);
    while (next_change(&along) < 1)
        order = stirred(order, along.last.name);
    return order;
}

static void scan_line(struct scan *scan, double y, double weight)
{
    struct line line = {y, weight, .start = 0};
    struct bisection along = bisection_of(scan, patch_at, y, LINE_HALVINGS);
    tile_basis(y, line.across);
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
    int count = 2 + (int)(14 * sqrt(high - low));
    for (int i = 0; i < count; i++) {
        struct weighted_point node = legendre_node(i, count);
        double s = (1 - node.place) / 2;
        scan_line(scan, low + (high - low) * s * s * (3 - 2 * s),
                  (high - low) * 3 * s * (1 - s) * node.weight);
    }
}

// A map has so many corners that they are placed less finely.
static void scan_strips(struct scan *scan)
{
    struct bisection across =
        bisection_of(scan, order_at, 0, scan->map_count ? MAP_STRIP_HALVINGS : STRIP_HALVINGS);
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
static void add_guides(struct scan *scan)
{
    const double tight = 0.5; // the cosine of its radius
    for (int i = 0, count = scan->edge_count; i < count; i++)
        for (int side = 0; side < 2 && fabs(scan->edges[i].offset) > tight; side++) {
            struct edge edge = scan->edges[i];
            struct vector along = tile_side(scan->tile, side);
            scan->edges[scan->edge_count++] = (struct edge){
                vector_step(vector_scaled(edge.normal, vector_dot(edge.normal, along)),
                            -edge.offset * edge.offset, along),
                0};
        }
}

static bool find_edges(struct scan *scan)
{
    const struct survey *survey = scan->shells->survey;
    struct cap cap = tile_cap(scan->tile);
    bool is_reached = false;
    for (const struct field *at = survey->fields; at < survey->fields + survey->field_count; at++) {
        if (at->population != scan->shells->population ||
            (at->footprint.count > 0 &&
             !regions_cross(&at->footprint, cap, scan->edges, &scan->edge_count)))
            continue;
        is_reached = true;
        (void)regions_cross(&at->holes, cap, scan->edges, &scan->edge_count);
        if (at->map.path && !sky_map_is_even(&at->map, cap))
            scan->maps[scan->map_count++] = &at->map;
    }
    (void)regions_cross(&survey->holes, cap, scan->edges, &scan->edge_count);
    add_guides(scan);
    return is_reached;
}

double shells_measure(const struct shells *shells, struct tile tile, double *records)
{
    memset(records, 0, mosaic_tile_length(&shells->plan) * sizeof *records);
    for (ptrdiff_t ray = 0; ray < MOSAIC_RAYS; ray++) {
        double x = tile_nodes[ray % TILE_SIDE], y = tile_nodes[ray / TILE_SIDE];
        struct vector u = tile_direction(tile, x, y);
        memcpy(records + ray * RAY_LENGTH(shells->plan.shell_count),
               (double[]){u.x, u.y, u.z, tile_steradians(tile, x, y)}, 4 * sizeof(double));
    }
    struct scan scan; // too large to clear whole
    scan.shells = shells;
    scan.tile = tile;
    scan.records = records;
    scan.steradians = scan.edge_count = scan.map_count = 0;
    for (int i = 0; i < KEPT_PATCHES; i++)
        scan.patches[i].name = 0;
    if (find_edges(&scan))
        scan_strips(&scan);
    for (int i = 0; i < KEPT_PATCHES; i++)
        deposit(&scan, &scan.patches[i]);
    return scan.steradians;
}
