// What the survey sees. A star observed at distance r truly lies at one of several distances, so
// a component's probability there is
//
//     scale(r) * sum over nodes of node_weight(node, r) * density(at r * node.ratio)
#ifndef STARSIFT_MODEL_SELECTION_H
#define STARSIFT_MODEL_SELECTION_H

#include "model/model.h"

struct sight_node {
    double offset; // magnitudes by which the star is truly nearer than it seems
    double ratio;  // true distance over observed distance
    double weight; // all of the node's weight that is the same at every distance
    double spread; // the rest is exp(-sharpness * spread); zero where nothing is left
};

struct selection {
    enum model_variant variant;
    bool modfit;
    int node_count;
    struct sight_node nodes[MAX_CONVOLVE]; // from the farthest to the nearest
};

// The part of the selection that depends on the observed distance.
struct sight {
    double magnitude;
    double scale;     // negative where the modified fit is used past its range, from 87 kpc on
    double sharpness; // 1 / (2 b^2) for the width b of the near side, 1/mag^2
};

#define TURNOFF_REACH 1.8 // mag, of the nodes to each side; Cole et al. 2008

// These two are for surveys too. The width is in magnitudes.
double turnoff_far_width(bool modfit);
struct sight turnoff_sight(bool modfit, double r);

void selection_init(struct selection *selection, const struct model *model);
struct sight selection_sight(const struct selection *selection, double r);
double sight_node_weight(const struct sight *sight, const struct sight_node *node);

// The magnitude that the aux term sees at a node. The two models disagree on the offset's sign.
double selection_aux_magnitude(const struct selection *selection, const struct sight *sight,
                               const struct sight_node *node);

// The aux term is a quadratic in that magnitude G, so its weighted sum over any points follows from
// the weighted sums of 1, G and G^2, whatever the parameters.
struct aux_moments {
    double of_1, of_g, of_g2;
};

struct aux_moments selection_aux_moments(const struct selection *selection,
                                         const struct sight *sight);

DEVICE double aux_sum(struct aux_moments moments, double a, double b, double c)
{
    return a * moments.of_g2 + b * moments.of_g + c * moments.of_1;
}

#endif
