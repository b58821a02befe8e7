// A box of the grid, one segment on each axis, and what geometry alone can say of a component's
// sum over it. Two Gauss rules that agree prove nothing if both can miss a needle or a jump.
#ifndef STARSIFT_INTEGRAL_BOX_H
#define STARSIFT_INTEGRAL_BOX_H

#include "integral/axis_tree.h"

enum box_next {
    BOX_SPLIT,
    BOX_SUM_RULES,
    BOX_SUM_ALL, // so few points that the grid's own are summed
};

struct box {
    struct segment *segments[AXIS_COUNT];
    double sign;                  // negative in a cut
    double moments[MOMENT_COUNT]; // zero until the box is summed
    double error;                 // until then, a bound on the whole sum; infinite if there is none
    double crease_error;          // what a crease in the density may add, unseen by the rules
    enum box_next next;
    enum axis_kind split_axis; // for BOX_SPLIT, and where crease_error asks for a split
    int depth;
};

// Fills in `error`, `crease_error`, `next` and `split_axis` of a box that has not been summed.
void box_inspect(struct box *box, const struct stripe_frame *frame, const struct galaxy *galaxy,
                 int component, double tolerance);

// Where rules lie in a batch, so that its boxes can share them. Zero it for each batch.
struct rule_places {
    struct {
        const struct weighted_point *points;
        struct node_span span;
    } slots[1 << 9];
};

// Adds the jobs that sum a box, for the component at `component_index` in the batch.
bool box_add_jobs(const struct box *box, int component_index, struct batch *batch,
                  struct rule_places *places, struct starsift_error *error);

// Takes the answers to those jobs, and returns how many jobs there were. The box is next to be
// split, unless its error is zero.
size_t box_take_sums(struct box *box, const double *sums, int depth);

#endif
