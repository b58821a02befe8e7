// One axis of the grid, halved again and again into segments. Each segment can stand for its
// points by a Gauss rule. Segments and rules are made when first asked for, and serve every set.
#ifndef STARSIFT_INTEGRAL_AXIS_TREE_H
#define STARSIFT_INTEGRAL_AXIS_TREE_H

#include "integral/grid_points.h"

enum axis_kind { AXIS_RADIAL, AXIS_MU, AXIS_NU, AXIS_COUNT };

struct rule {
    int count;
    const struct weighted_point *points;
    const struct angle_point *angles; // the same points, on an angular axis
};

struct segment {
    enum axis_kind kind;
    struct rule all;           // the grid's own points, in order of place; weights are positive
    double centre, half_width; // of their places
    double cos, sin;           // of the centre, on an angular axis
    double weight;

    // The fine rule gives a sum; its difference from the coarse one's is the estimated error.
    struct rule fine, coarse;
    struct segment *halves; // two of them
    void *memory;           // what this segment's own rules live in
};

struct axis_tree {
    struct segment root; // of no points, if the axis has none
    struct weighted_point *points;
    struct angle_point *angles;
};

bool axis_tree_init_angular(struct axis_tree *tree, enum axis_kind kind, const struct axis *axis,
                            struct starsift_error *error);

// Gauss rules need positive weights, so r steps whose weights have the other `sign` are left to a
// tree of their own.
bool axis_tree_init_radial(struct axis_tree *tree, const struct selection *selection,
                           const struct axis *magnitude, double sign, struct starsift_error *error);

void axis_tree_free(struct axis_tree *tree);

// The points in a fine rule.
int axis_order(enum axis_kind kind);

// Whether the segment has so few points that they are its rule.
bool segment_is_exact(const struct segment *segment);

bool segment_make_rules(struct segment *segment, struct starsift_error *error);

// Of a segment of two points or more.
bool segment_make_halves(struct segment *segment, struct starsift_error *error);

#endif
