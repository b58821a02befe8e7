#include "backend/sight_rules.h"

#include <math.h>

#include "model/component.h"

// Small ellipses suit steep densities, large ones flat densities.
static const double ellipse_sizes[ELLIPSE_COUNT] = {2, 3, 4, 6};

// The rules are built for the middle sharpness; no star's is further from it than `slack`.
struct shading {
    double sharpness, slack;
};

static double spread_at(double ratio)
{
    double offset = 5 * log10(ratio);
    return offset * offset;
}

static void add_model_nodes(struct sight_side *side, const struct selection *selection, bool near)
{
    for (int j = selection->node_count - 1; j >= 0; j--) {
        const struct sight_node *node = &selection->nodes[j];
        if ((node->offset > 0) != near)
            continue;
        side->nodes[side->all.count] = (struct weighted_point){node->ratio, node->weight};
        side->spreads[side->all.count++] = node->spread * LOG2_E;
        side->shaded |= node->spread != 0;
    }
}

static void add_gauss_rules(struct sight_side *side, const struct jacobi_matrix *matrix,
                            struct shading shading)
{
    int end = side->all.count;
    for (int i = 0; i < ORDER_COUNT; i++) {
        int order = (i + 1) * ORDER_STEP;
        if (order >= side->all.count) {
            side->gauss[i] = side->all;
            continue;
        }
        struct weighted_point rule[MAX_GAUSS_ORDER];
        side->gauss[i] = (struct node_span){end, gauss_rule(matrix, order, rule)};
        for (int j = 0; j < side->gauss[i].count; j++, end++) {
            double spread = side->shaded ? spread_at(rule[j].place) : 0;
            double unshaded = rule[j].weight * exp(shading.sharpness * spread);
            side->nodes[end] = (struct weighted_point){rule[j].place, unshaded};
            side->spreads[end] = spread * LOG2_E;
        }
    }
}

static void index_ratios(struct sight_side *side)
{
    int first = 0;
    for (int bin = 0; bin <= RATIO_BINS; bin++) {
        double edge = side->centre + side->half_width * (2.0 * bin / RATIO_BINS - 1);
        while (first + 1 < side->all.count && side->nodes[first].place < edge)
            first++;
        side->first_in_bin[bin] = first;
    }
}

// log2 of the most that a star's shading can differ from the rules', from `ratio` outwards. Off
// the real line too: there, the logarithm is largest at an ellipse's near end.
static double shading_bits(const struct sight_side *side, struct shading shading, double ratio)
{
    if (!side->shaded)
        return 0;
    return ratio > 0 ? shading.slack * spread_at(ratio) * LOG2_E : INFINITY;
}

static void add_bounds(struct sight_side *side, const struct jacobi_matrix *matrix,
                       struct shading shading)
{
    double deviation = matrix->half_width * matrix->beside[0];
    side->mean = matrix->centre + matrix->half_width * matrix->diagonal[0];
    side->variance = deviation * deviation;

    double log_weight = log2(matrix->total_weight);
    double doubt = shading_bits(side, shading, side->centre - side->half_width);
    side->least_log_weight = log_weight - doubt;
    side->most_log_weight = log_weight + doubt;
    for (int e = 0; e < ELLIPSE_COUNT; e++) {
        double size = ellipse_sizes[e], major = (size + 1 / size) / 2;
        side->ellipses[e] = (struct ellipse){
            .major = major,
            .minor = size - major,
            .overhead = log_weight + log2(4 * size / (size - 1)) +
                        shading_bits(side, shading, side->centre - major * side->half_width),
            .points_per_bit = 1 / (2 * log2(size)),
        };
    }
}

static void side_init(struct sight_side *side, struct shading shading)
{
    struct weighted_point points[MAX_CONVOLVE];
    for (int j = 0; j < side->all.count; j++)
        points[j] = (struct weighted_point){side->nodes[j].place,
                                            side->nodes[j].weight *
                                                exp2(-shading.sharpness * side->spreads[j])};
    struct jacobi_matrix matrix;
    double scratch[3 * MAX_CONVOLVE];
    jacobi_init(&matrix, points, side->all.count, MAX_GAUSS_ORDER, scratch);
    side->centre = matrix.centre;
    side->half_width = matrix.half_width;
    add_gauss_rules(side, &matrix, shading);
    index_ratios(side);
    add_bounds(side, &matrix, shading);
}

void sight_rules_init(struct sight_rules *rules, const struct selection *selection,
                      double least_sharpness, double most_sharpness, double tolerance)
{
    enum { FEW_NODES = 16 }; // choosing among so few costs more than summing them all
    *rules = (struct sight_rules){.tolerance = selection->node_count > FEW_NODES ? tolerance : 0};
    struct shading shading = {(most_sharpness + least_sharpness) / 2,
                              (most_sharpness - least_sharpness) / 2};
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++) {
        add_model_nodes(&rules->sides[s], selection, s == NEAR_SIDE);
        if (rules->tolerance > 0)
            side_init(&rules->sides[s], shading);
    }
}
