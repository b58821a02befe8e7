#include "integral/axis_tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/gauss_rule.h"

// A stripe is thin in nu, so few points do there. Rays come in multiples of a vector's lanes.
static const struct {
    int fine, coarse;
} orders[AXIS_COUNT] = {[AXIS_RADIAL] = {20, 16}, [AXIS_MU] = {16, 13}, [AXIS_NU] = {8, 6}};

// Longer segments take their rules from their halves', so each point is visited about once.
enum { MAX_DIRECT_POINTS = 2048 };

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
    if (all.count == 0)
        return segment;
    double low = all.points[0].place, high = all.points[all.count - 1].place;
    segment.centre = (low + high) / 2;
    segment.half_width = (high - low) / 2;
    segment.cos = cos(segment.centre);
    segment.sin = sin(segment.centre);
    for (int i = 0; i < all.count; i++)
        segment.weight += all.points[i].weight;
    if (segment_is_exact(&segment))
        segment.fine = segment.coarse = all;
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

bool segment_make_halves(struct segment *segment, struct starsift_error *error)
{
    if (segment->halves)
        return true;
    segment->halves = allocate(2, sizeof *segment->halves, error);
    if (!segment->halves)
        return false;
    struct rule all = segment->all;
    int split = first_of_upper_half(segment);
    struct rule lower = {split, all.points, all.angles};
    struct rule upper = {all.count - split, all.points + split,
                         all.angles ? all.angles + split : NULL};
    segment->halves[0] = segment_of(segment->kind, lower);
    segment->halves[1] = segment_of(segment->kind, upper);
    return true;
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

static bool make_rules_from(struct segment *segment, const struct weighted_point *points, int count,
                            struct starsift_error *error)
{
    int fine = orders[segment->kind].fine, coarse = orders[segment->kind].coarse;
    bool angular = segment->kind != AXIS_RADIAL;
    size_t point_size = sizeof *points + (angular ? sizeof(struct angle_point) : 0);
    double *memory = segment->memory = allocate((size_t)fine + (size_t)coarse, point_size, error);
    if (!memory)
        return false;
    struct jacobi_matrix matrix;
    double scratch[3 * MAX_DIRECT_POINTS];
    jacobi_init(&matrix, points, count, fine, scratch);
    segment->fine = stored_rule(&matrix, fine, angular, &memory);
    segment->coarse = stored_rule(&matrix, coarse, angular, &memory);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
bool segment_make_rules(struct segment *segment, struct starsift_error *error)
{
    if (segment->fine.count > 0)
        return true;
    if (segment->all.count <= MAX_DIRECT_POINTS)
        return make_rules_from(segment, segment->all.points, segment->all.count, error);
    if (!segment_make_halves(segment, error))
        return false;
    struct weighted_point points[2 * MAX_GAUSS_ORDER];
    int count = 0;
    for (struct segment *half = segment->halves; half < segment->halves + 2; half++) {
        if (!segment_make_rules(half, error))
            return false;
        memcpy(points + count, half->fine.points, (size_t)half->fine.count * sizeof *points);
        count += half->fine.count;
    }
    return make_rules_from(segment, points, count, error);
}

bool axis_tree_init_angular(struct axis_tree *tree, enum axis_kind kind, const struct axis *axis,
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

bool axis_tree_init_radial(struct axis_tree *tree, const struct selection *selection,
                           const struct axis *magnitude, double sign, struct starsift_error *error)
{
    int nodes = selection->node_count, steps = 0;
    for (int step = 0; step < magnitude->steps; step++)
        steps += shell_sign(selection, magnitude, step) == sign;
    tree->points = allocate((size_t)steps * (size_t)nodes, sizeof *tree->points, error);
    if (!tree->points)
        return false;

    // A row for each node, as its distances rise with the step.
    for (int step = 0, column = 0; column < steps; step++) {
        if (shell_sign(selection, magnitude, step) != sign)
            continue;
        struct weighted_point shell[MAX_CONVOLVE];
        shell_points(selection, magnitude, step, shell);
        for (int j = 0; j < nodes; j++)
            tree->points[j * steps + column] =
                (struct weighted_point){shell[j].place, fabs(shell[j].weight)};
        column++;
    }
    if (!merge_rows(&tree->points, steps * nodes, steps, error))
        return false;
    tree->root = segment_of(AXIS_RADIAL, (struct rule){steps * nodes, tree->points, NULL});
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void segment_free(struct segment *segment)
{
    for (int half = 0; segment->halves && half < 2; half++)
        segment_free(&segment->halves[half]);
    free(segment->halves);
    free(segment->memory);
}

void axis_tree_free(struct axis_tree *tree)
{
    segment_free(&tree->root);
    free(tree->points);
    free(tree->angles);
    *tree = (struct axis_tree){0};
}
