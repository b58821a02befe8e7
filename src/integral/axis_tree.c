#include "integral/axis_tree.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/gauss_rule.h"

// A stripe is thin in nu, so few points do there. Rays come in multiples of a vector's lanes.
static const struct {
    int fine, coarse;
} orders[AXIS_COUNT] = {[AXIS_RADIAL] = {20, 16}, [AXIS_MU] = {16, 13}, [AXIS_NU] = {8, 6}};

enum {
    // Longer segments take their rules from their halves', so each point is visited about once.
    MAX_DIRECT_POINTS = 2048,
};

struct axis_tree {
    struct segment root;
    struct weighted_point *points;
    struct angle_point *angles;
};

struct axis_trees {
    const struct grid *grid;
    struct axis_tree areas[][AXIS_COUNT]; // a radial one is empty if an earlier area's serves
};

int axis_order(enum axis_kind kind)
{
    return orders[kind].fine;
}

bool segment_is_exact(const struct segment *segment)
{
    return segment->all.count <= orders[segment->kind].fine;
}

static struct segment segment_of(enum axis_kind kind, struct rule all)
{
    struct segment segment = {.kind = kind, .all = all};
    double low = all.points[0].place, high = all.points[all.count - 1].place;
    segment.centre = (low + high) / 2;
    segment.half_width = (high - low) / 2;
    segment.cos = cos(segment.centre);
    segment.sin = sin(segment.centre);
    for (int i = 0; i < all.count; i++)
        segment.weight += all.points[i].weight;
    return segment;
}

// Distances span two decades, so they are halved at their geometric mean.
static int first_of_upper_half(const struct segment *segment)
{
    const struct weighted_point *points = segment->all.points;
    int low = 1, high = segment->all.count - 1;
    double middle = sqrt(points[0].place * points[high].place);
    if (segment->kind != AXIS_RADIAL || !(middle > points[0].place))
        return segment->all.count / 2;
    while (low < high) {
        int probe = (low + high) / 2;
        if (points[probe].place < middle)
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

// Threads that race to make halves or rules make the same ones, and the loser drops its own.
struct segment *segment_halves(struct segment *segment, struct starsift_error *error)
{
    struct segment *known = atomic_load(&segment->halves);
    if (known)
        return known;
    struct segment *halves = allocate(2, sizeof *halves, error);
    if (!halves)
        return NULL;
    struct rule all = segment->all;
    int split = first_of_upper_half(segment);
    struct rule lower = {split, all.points, all.angles};
    struct rule upper = {all.count - split, all.points + split,
                         all.angles ? all.angles + split : NULL};
    halves[0] = segment_of(segment->kind, lower);
    halves[1] = segment_of(segment->kind, upper);
    if (atomic_compare_exchange_strong(&segment->halves, &known, halves))
        return halves;
    free(halves);
    return known;
}

// Stores the Gauss rule at *memory, and moves that on.
static struct rule stored_rule(const struct jacobi_matrix *matrix, int order, bool angular,
                               double **memory)
{
    struct weighted_point *points = (struct weighted_point *)*memory;
    struct angle_point *angles = angular ? (struct angle_point *)(points + order) : NULL;
    int count = gauss_rule(matrix, order, points);
    for (int i = 0; angular && i < count; i++)
        angles[i] = angle_point(points[i]);
    *memory = angular ? (double *)(angles + order) : (double *)(points + order);
    return (struct rule){count, points, angles};
}

static const struct gauss_rules *rules_from(struct segment *segment,
                                            const struct weighted_point *points, int count,
                                            struct starsift_error *error)
{
    int fine = orders[segment->kind].fine, coarse = orders[segment->kind].coarse;
    bool angular = segment->kind != AXIS_RADIAL;
    size_t point_size = sizeof *points + (angular ? sizeof(struct angle_point) : 0);
    struct gauss_rules *known = NULL, *rules = NULL;
    rules = allocate(1, sizeof *rules + (size_t)(fine + coarse) * point_size, error);
    if (!rules)
        return NULL;
    struct jacobi_matrix matrix;
    double scratch[3 * MAX_DIRECT_POINTS], *memory = rules->memory;
    jacobi_init(&matrix, points, count, fine, scratch);
    rules->fine = stored_rule(&matrix, fine, angular, &memory);
    rules->coarse = stored_rule(&matrix, coarse, angular, &memory);
    if (atomic_compare_exchange_strong(&segment->rules, &known, rules))
        return rules;
    free(rules);
    return known;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
const struct gauss_rules *segment_rules(struct segment *segment, struct starsift_error *error)
{
    const struct gauss_rules *known = atomic_load(&segment->rules);
    if (known)
        return known;
    if (segment->all.count <= MAX_DIRECT_POINTS)
        return rules_from(segment, segment->all.points, segment->all.count, error);
    struct segment *halves = segment_halves(segment, error);
    if (!halves)
        return NULL;
    struct weighted_point points[2 * MAX_GAUSS_ORDER];
    int count = 0;
    for (struct segment *half = halves; half < halves + 2; half++) {
        struct rule rule = half->all;
        if (!segment_is_exact(half)) {
            const struct gauss_rules *rules = segment_rules(half, error);
            if (!rules)
                return NULL;
            rule = rules->fine;
        }
        memcpy(points + count, rule.points, (size_t)rule.count * sizeof *points);
        count += rule.count;
    }
    return rules_from(segment, points, count, error);
}

static bool init_angular(struct axis_tree *tree, enum axis_kind kind, const struct axis *axis,
                         struct starsift_error *error)
{
    tree->points = allocate((size_t)axis->steps, sizeof *tree->points, error);
    tree->angles = allocate((size_t)axis->steps, sizeof *tree->angles, error);
    if (!tree->points || !tree->angles)
        return false;
    for (int step = 0; step < axis->steps; step++) {
        tree->points[step] = kind == AXIS_MU ? mu_point(axis, step) : nu_point(axis, step);
        tree->angles[step] = angle_point(tree->points[step]);
    }
    tree->root = segment_of(kind, (struct rule){axis->steps, tree->points, tree->angles});
    return true;
}

static void merge(const struct weighted_point *from, int first, int middle, int end,
                  struct weighted_point *to)
{
    int left = first, right = middle;
    for (int i = first; i < end; i++) {
        bool take_left = right == end || (left < middle && from[left].place <= from[right].place);
        to[i] = from[take_left ? left++ : right++];
    }
}

// Sorts points that come as sorted rows of equal length; they may move to a new array.
static bool merge_rows(struct weighted_point **points, int count, int row_length,
                       struct starsift_error *error)
{
    struct weighted_point *spare = allocate((size_t)count, sizeof *spare, error);
    if (!spare)
        return false;
    for (int length = row_length; length < count; length *= 2) {
        for (int first = 0; first < count; first += 2 * length) {
            int middle = first + length < count ? first + length : count;
            merge(*points, first, middle, middle + length < count ? middle + length : count, spare);
        }
        struct weighted_point *merged = spare;
        spare = *points;
        *points = merged;
    }
    free(spare);
    return true;
}

static bool init_radial(struct axis_tree *tree, const struct selection *selection,
                        const struct axis *magnitude, struct starsift_error *error)
{
    int nodes = selection->node_count, steps = magnitude->steps;
    tree->points = allocate((size_t)steps * (size_t)nodes, sizeof *tree->points, error);
    if (!tree->points)
        return false;

    // A row for each node, as its distances rise with the step.
    for (int step = 0; step < steps; step++) {
        struct weighted_point shell[MAX_CONVOLVE];
        shell_points(selection, magnitude, step, shell);
        for (int j = 0; j < nodes; j++)
            tree->points[j * steps + step] = shell[j];
    }
    if (!merge_rows(&tree->points, steps * nodes, steps, error))
        return false;
    tree->root = segment_of(AXIS_RADIAL, (struct rule){steps * nodes, tree->points, NULL});
    return true;
}

// Cuts mostly share the stripe's magnitudes, and so its radial tree.
static int first_with_same_magnitudes(const struct grid *grid, int area)
{
    const struct axis *own = &grid->areas[area].magnitude;
    for (int other = 0;; other++) {
        const struct axis *axis = &grid->areas[other].magnitude;
        if (axis->min == own->min && axis->max == own->max && axis->steps == own->steps)
            return other;
    }
}

bool axis_trees_are_possible(const struct grid *grid)
{
    double points = 0;
    for (int area = 0; area < grid->area_count; area++)
        if (first_with_same_magnitudes(grid, area) == area)
            points += (double)grid->areas[area].magnitude.steps * grid->selection->node_count;
    return points <= MAX_RADIAL_POINTS;
}

struct axis_trees *axis_trees_create(const struct grid *grid, struct starsift_error *error)
{
    struct axis_trees *trees =
        allocate(1, sizeof *trees + (size_t)grid->area_count * sizeof *trees->areas, error);
    if (!trees)
        return NULL;
    trees->grid = grid;
    for (int index = 0; index < grid->area_count; index++) {
        const struct area *area = &grid->areas[index];
        struct axis_tree *own = trees->areas[index];
        if ((first_with_same_magnitudes(grid, index) == index &&
             !init_radial(&own[AXIS_RADIAL], grid->selection, &area->magnitude, error)) ||
            !init_angular(&own[AXIS_MU], AXIS_MU, &area->mu, error) ||
            !init_angular(&own[AXIS_NU], AXIS_NU, &area->nu, error)) {
            axis_trees_free(trees);
            return NULL;
        }
    }
    return trees;
}

struct segment *axis_trees_root(struct axis_trees *trees, int area, enum axis_kind kind)
{
    if (kind == AXIS_RADIAL)
        area = first_with_same_magnitudes(trees->grid, area);
    return &trees->areas[area][kind].root;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void segment_free(struct segment *segment)
{
    struct segment *halves = segment->halves;
    for (int half = 0; halves && half < 2; half++)
        segment_free(&halves[half]);
    free(halves);
    free(segment->rules);
}

void axis_trees_free(struct axis_trees *trees)
{
    for (int area = 0; trees && area < trees->grid->area_count; area++)
        for (enum axis_kind kind = 0; kind < AXIS_COUNT; kind++) {
            struct axis_tree *tree = &trees->areas[area][kind];
            segment_free(&tree->root);
            free(tree->points);
            free(tree->angles);
        }
    free(trees);
}
