#include "simulate/survey.h"

#include <math.h>
#include <stdlib.h>

// The scale is smooth: between two steps of the table it exceeds both by far less than this.
static const double scale_margin = 1.02;

static bool tabulate_scales(struct survey *survey, struct starsift_error *error)
{
    double step = (survey->magnitudes.high - survey->magnitudes.low) / SURVEY_SCALE_STEPS;
    for (int i = 0; i <= SURVEY_SCALE_STEPS; i++) {
        double r = distance_of_magnitude(survey->magnitudes.low + i * step);
        survey->scales[i] = selection_sight(&survey->selection, r).scale;
        if (survey->scales[i] < 0)
            return fail(error, STARSIFT_BAD_INPUT,
                        "the modified fit makes the density negative past 87 kpc; end the stripe "
                        "before magnitude 23.9");
    }
    return true;
}

bool survey_init(struct survey *survey, const struct workunit *workunit,
                 struct starsift_error *error)
{
    if (!footprint_init(&survey->footprint, workunit->areas, workunit->area_count, error))
        return false;
    if (survey->footprint.count == 0)
        return fail(error, STARSIFT_BAD_INPUT, "the cuts cover the whole stripe");

    struct selection *selection = &survey->selection;
    struct axis magnitude = workunit->areas[0].magnitude;
    survey->frame = stripe_frame(&workunit->model);
    selection_init(selection, &workunit->model);
    survey->magnitudes = (struct interval){magnitude.min, magnitude.max};
    survey->widest = selection_sight(selection, distance_of_magnitude(magnitude.max));
    survey->node_sums[0] = 0;
    for (int j = 0; j < selection->node_count; j++) {
        const struct sight_node *node = &selection->nodes[j];
        survey->node_sums[j + 1] =
            survey->node_sums[j] + sight_node_weight(&survey->widest, node) / pow(node->ratio, 3);
    }
    return tabulate_scales(survey, error);
}

void survey_free(struct survey *survey)
{
    free(survey->footprint.sectors);
}

struct node_range survey_nodes(const struct survey *survey, struct interval actual,
                               struct interval observed)
{
    const struct sight_node *nodes = survey->selection.nodes;
    struct node_range range = {0, survey->selection.node_count};
    while (range.first < range.end && nodes[range.first].ratio * observed.low >= actual.high)
        range.first++;
    while (range.first < range.end && nodes[range.end - 1].ratio * observed.high <= actual.low)
        range.end--;
    return range;
}

double survey_nodes_weight(const struct survey *survey, struct node_range nodes)
{
    return survey->node_sums[nodes.end] - survey->node_sums[nodes.first];
}

const struct sight_node *survey_pick_node(const struct survey *survey, struct node_range nodes,
                                          struct random *random)
{
    size_t j = pick_by_weight(survey->node_sums, (size_t)nodes.first, (size_t)nodes.end, random);
    return &survey->selection.nodes[j];
}

static double scale_step(const struct survey *survey, double magnitude)
{
    struct interval all = survey->magnitudes;
    return (interval_clamp(all, magnitude) - all.low) / (all.high - all.low) * SURVEY_SCALE_STEPS;
}

double survey_scale_ceiling(const struct survey *survey, struct interval magnitudes)
{
    int last = (int)ceil(scale_step(survey, magnitudes.high));
    double peak = 0;
    for (int i = (int)scale_step(survey, magnitudes.low); i <= last; i++)
        if (survey->scales[i] > peak)
            peak = survey->scales[i];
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
