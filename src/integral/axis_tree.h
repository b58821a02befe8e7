// One axis of the grid, halved again and again into segments. Each segment can stand for its
// points by a Gauss rule. Segments and rules are made when first asked for, and serve every set
// and every thread.
#ifndef STARSIFT_INTEGRAL_AXIS_TREE_H
#define STARSIFT_INTEGRAL_AXIS_TREE_H

#include "integral/grid.h"

enum { MAX_RADIAL_POINTS = 1 << 22 }; // of all areas: 64 MB, fifty times a production workunit's

enum axis_kind { AXIS_RADIAL, AXIS_MU, AXIS_NU, AXIS_COUNT };

struct rule {
    int count;
    const struct weighted_point *points;
    const struct angle_point *angles; // the same points, on an angular axis
};

// The fine rule gives a sum; its difference from the coarse one's is the estimated error.
struct gauss_rules {
    struct rule fine, coarse;
    double memory[];
};

struct segment {
    enum axis_kind kind;
    struct rule all;           // the grid's own points, in order of place; weights are positive
    double centre, half_width; // of their places
    double cos, sin;           // of the centre, on an angular axis
    double weight;

    _Atomic(struct gauss_rules *) rules;
    _Atomic(struct segment *) halves; // two of them
};

// The trees of every area of a survey, which must outlive them.
struct axis_trees;

// Whether their radial points fit in memory.
bool axis_trees_are_possible(const struct grid *grid);

struct axis_trees *axis_trees_create(const struct grid *grid, struct starsift_error *error);
void axis_trees_free(struct axis_trees *trees);

struct segment *axis_trees_root(struct axis_trees *trees, int area, enum axis_kind kind);

// The points in a fine rule.
int axis_order(enum axis_kind kind);

// Whether the segment has so few points that they are its rule.
bool segment_is_exact(const struct segment *segment);

// Of a segment that is not exact. NULL on failure.
const struct gauss_rules *segment_rules(struct segment *segment, struct starsift_error *error);

// Of a segment of two points or more. NULL on failure.
struct segment *segment_halves(struct segment *segment, struct starsift_error *error);

#endif
