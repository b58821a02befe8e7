#include "model/selection.h"

#include "base/gauss_rule.h"
#include "model/coordinates.h"

// Spread of turnoff stars' absolute magnitudes; Cole et al. 2008.
static const double plain_width = 0.6; // mag

// The modified fit's width on the far side, mag; Weiss et al. 2018, as for the two functions below.
static const double far_width = 0.36;

static double near_width(double r)
{
    return 0.76 + 0.52 / (1 + exp(12 - r));
}

// The share of turnoff stars left inside the colour cut at r kpc. The fit holds for r < 80.
static double colour_cut_share(double r)
{
    static const double y[] = {561.945007,     -16.7343282, 0.109325822, 1.34993610e-3,
                               -1.42044161e-5, 0,           0,           0};
    static const double z[] = {8.55878159,    -10.4891551,    3.51630757,    -0.229741062,
                               6.72278105e-3, -1.01910181e-4, 7.82787167e-7, -2.41452056e-9};
    double stars = 0;
    for (int n = (int)(sizeof y / sizeof *y) - 1; n >= 0; n--)
        stars = stars * r + (y[n] + z[n]);
    return stars / 532;
}

// The share of stars of magnitude g that SDSS detects; Cole et al. 2008.
static double detection_efficiency(double g)
{
    return 0.9402 / (1 + exp(1.6171 * (g - 23.5877)));
}

double turnoff_far_width(bool modfit)
{
    return modfit ? far_width : plain_width;
}

static struct sight_node sight_node(bool modfit, double place, double weight)
{
    struct sight_node node = {.offset = TURNOFF_REACH * place};
    node.ratio = pow(10, -node.offset / 5);
    node.weight = weight * node.ratio * node.ratio * node.ratio;
    double square = node.offset * node.offset, width = turnoff_far_width(modfit);
    if (modfit && node.offset > 0)
        node.spread = square;
    else
        node.weight *= exp(-square / (2 * width * width));
    return node;
}

void selection_init(struct selection *selection, const struct model *model)
{
    int count = model->convolve;
    selection->variant = model->variant;
    selection->modfit = model->modfit;
    selection->node_count = count;
    for (int j = 0; 2 * j < count; j++) {
        struct weighted_point node = legendre_node(j, count);
        selection->nodes[j] = sight_node(model->modfit, -node.place, node.weight);
        selection->nodes[count - 1 - j] = sight_node(model->modfit, node.place, node.weight);
    }
}

struct sight turnoff_sight(bool modfit, double r)
{
    double g = magnitude_of_distance(r);
    double near = modfit ? near_width(r) : plain_width;
    double mean_width = modfit ? (far_width + near) / 2 : plain_width;
    double scale = detection_efficiency(g) / (mean_width * sqrt(2 * PI));
    if (modfit)
        scale *= colour_cut_share(r);
    return (struct sight){.magnitude = g, .scale = scale, .sharpness = 1 / (2 * near * near)};
}

struct sight selection_sight(const struct selection *selection, double r)
{
    struct sight sight = turnoff_sight(selection->modfit, r);
    if (selection->variant == MODEL_CLASSIC)
        sight.scale *= TURNOFF_REACH; // cancels in likelihoods, but shows in the reported integrals
    return sight;
}

double sight_node_weight(const struct sight *sight, const struct sight_node *node)
{
    return node->spread == 0 ? node->weight : node->weight * exp(-sight->sharpness * node->spread);
}

double selection_aux_magnitude(const struct selection *selection, const struct sight *sight,
                               const struct sight_node *node)
{
    return sight->magnitude + (selection->variant == MODEL_CLASSIC ? -node->offset : node->offset);
}

struct aux_moments selection_aux_moments(const struct selection *selection,
                                         const struct sight *sight)
{
    struct aux_moments moments = {0};
    for (int j = 0; j < selection->node_count; j++) {
        double weight = sight_node_weight(sight, &selection->nodes[j]);
        double g = selection_aux_magnitude(selection, sight, &selection->nodes[j]);
        moments.of_1 += weight;
        moments.of_g += weight * g;
        moments.of_g2 += weight * g * g;
    }
    return moments;
}
