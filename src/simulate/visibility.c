#include "simulate/visibility.h"

#include <math.h>
#include <stdlib.h>

// The scale is smooth: between two steps of the table it exceeds both by far less than this.
static const double scale_margin = 1.02;

static bool tabulate_scales(struct visibility *visibility, struct starsift_error *error)
{
    double step =
        (visibility->magnitudes.high - visibility->magnitudes.low) / VISIBILITY_SCALE_STEPS;
    for (int i = 0; i <= VISIBILITY_SCALE_STEPS; i++) {
        double r = distance_of_magnitude(visibility->magnitudes.low + i * step);
        visibility->scales[i] = selection_sight(&visibility->selection, r).scale;
        if (visibility->scales[i] < 0)
            return fail(error, STARSIFT_BAD_INPUT,
                        "the modified fit makes the density negative past 87 kpc; end the stripe "
                        "before magnitude 23.9");
    }
    return true;
}

bool visibility_init(struct visibility *visibility, const struct workunit *workunit,
                     struct starsift_error *error)
{
    if (!footprint_init(&visibility->footprint, workunit->areas, workunit->area_count, error))
        return false;
    if (visibility->footprint.count == 0)
        return fail(error, STARSIFT_BAD_INPUT, "the cuts cover the whole stripe");

    struct selection *selection = &visibility->selection;
    struct axis magnitude = workunit->areas[0].magnitude;
    visibility->frame = stripe_frame(&workunit->model);
    selection_init(selection, &workunit->model);
    visibility->magnitudes = (struct interval){magnitude.min, magnitude.max};
    visibility->widest = selection_sight(selection, distance_of_magnitude(magnitude.max));
    visibility->node_sums[0] = 0;
    for (int j = 0; j < selection->node_count; j++) {
        const struct sight_node *node = &selection->nodes[j];
        visibility->node_sums[j + 1] =
            visibility->node_sums[j] +
            sight_node_weight(&visibility->widest, node) / pow(node->ratio, 3);
    }
    return tabulate_scales(visibility, error);
}

void visibility_free(struct visibility *visibility)
{
    free(visibility->footprint.sectors);
}

struct node_range visibility_nodes(const struct visibility *visibility, struct interval actual,
                                   struct interval observed)
{
    const struct sight_node *nodes = visibility->selection.nodes;
    struct node_range range = {0, visibility->selection.node_count};
    while (range.first < range.end && nodes[range.first].ratio * observed.low >= actual.high)
        range.first++;
    while (range.first < range.end && nodes[range.end - 1].ratio * observed.high <= actual.low)
        range.end--;
    return range;
}

double visibility_nodes_weight(const struct visibility *visibility, struct node_range nodes)
{
    return visibility->node_sums[nodes.end] - visibility->node_sums[nodes.first];
}

const struct sight_node *visibility_pick_node(const struct visibility *visibility,
                                              struct node_range nodes, struct random *random)
{
    size_t j =
        pick_by_weight(visibility->node_sums, (size_t)nodes.first, (size_t)nodes.end, random);
    return &visibility->selection.nodes[j];
}

static double scale_step(const struct visibility *visibility, double magnitude)
{
    struct interval all = visibility->magnitudes;
    return (interval_clamp(all, magnitude) - all.low) / (all.high - all.low) *
           VISIBILITY_SCALE_STEPS;
}

double visibility_scale_ceiling(const struct visibility *visibility, struct interval magnitudes)
{
    int last = (int)ceil(scale_step(visibility, magnitudes.high));
    double peak = 0;
    for (int i = (int)scale_step(visibility, magnitudes.low); i <= last; i++)
        if (visibility->scales[i] > peak)
            peak = visibility->scales[i];
    return scale_margin * peak;
}

size_t pick_by_weight(const double *sums, size_t first, size_t end, struct random *random)
{
    double target = random_between(random, sums[first], sums[end]);
    while (end - first > 1) {
        size_t middle = first + (end - first) / 2;
        if (target < sums[middle])
            end = middle;
        else
            first = middle;
    }
    return first;
}
