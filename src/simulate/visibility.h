// Where the survey looks, and upper bounds on the share of stars that it sees there.
//
// A star at true distance s is seen through node j at r = s / ratio_j. Since r^2 dr is
// s^2 ds / ratio_j^3, each unit of true volume yields density * scale(r) * node_weight / ratio_j^3.
#ifndef STARSIFT_SIMULATE_VISIBILITY_H
#define STARSIFT_SIMULATE_VISIBILITY_H

#include "base/random.h"
#include "input/workunit.h"
#include "model/selection.h"
#include "simulate/sector.h"

enum { VISIBILITY_SCALE_STEPS = 512 };

struct visibility {
    struct stripe_frame frame;
    struct selection selection;
    struct footprint footprint; // in observed distances

    struct interval magnitudes;
    double scales[VISIBILITY_SCALE_STEPS + 1]; // at equal steps of magnitude

    struct sight widest;                // at the stripe's far end, where each node weighs most
    double node_sums[MAX_CONVOLVE + 1]; // running sums of those weights over ratio^3, from zero
};

struct node_range {
    int first, end;
};

// Call visibility_free after a failure too.
bool visibility_init(struct visibility *visibility, const struct workunit *workunit,
                     struct starsift_error *error);
void visibility_free(struct visibility *visibility);

// The nodes through which a star at a true distance in `actual` can be seen in `observed`.
struct node_range visibility_nodes(const struct visibility *visibility, struct interval actual,
                                   struct interval observed);
double visibility_nodes_weight(const struct visibility *visibility, struct node_range nodes);
const struct sight_node *visibility_pick_node(const struct visibility *visibility,
                                              struct node_range nodes, struct random *random);

// At least the selection's scale over an interval of observed magnitudes.
double visibility_scale_ceiling(const struct visibility *visibility, struct interval magnitudes);

// An index from `first` up to `end`, each with a chance in proportion to sums[i + 1] - sums[i].
size_t pick_by_weight(const double *sums, size_t first, size_t end, struct random *random);

#endif
