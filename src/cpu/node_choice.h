// Chooses, for a vector of stars, the fewest nodes that provably keep a component's sum within the
// tolerance. All sizes are in bits (log2). docs/reduced.md derives the bounds.
#ifndef STARSIFT_CPU_NODE_CHOICE_H
#define STARSIFT_CPU_NODE_CHOICE_H

#include "backend/sight_rules.h"
#include "cpu/integrand.h"

struct node_choice {
    struct node_span sides[SIGHT_SIDE_COUNT];
};

INLINE struct node_choice all_nodes(const struct sight_rules *rules)
{
    return (struct node_choice){{rules->sides[NEAR_SIDE].all, rules->sides[FAR_SIDE].all}};
}

// Lowers each lane's count of points to what this ellipse shows to be enough. A NaN shows nothing.
INLINE vec fewer_points(vec points, const struct ellipse *ellipse, vec bits_to_gain)
{
    return vec_min((bits_to_gain + ellipse->overhead) * ellipse->points_per_bit, points);
}

// Whether a broken power law's jump lies on this side for any lane.
INLINE bool meets_jump(const struct component *halo, struct path path, double low, double high)
{
    vec start = path_along(path, low), end = path_along(path, high);
    vec nearest = vec_max(vec_max(start, -end), vec_of(0)), farthest = vec_max(-start, end);
    double jump2 = halo->halo.r0 * halo->halo.r0, margin = 1e-9 * jump2;
    vec inside = jump2 + margin - vec_fma(nearest, nearest, path.miss2);
    vec outside = vec_fma(farthest, farthest, path.miss2) - jump2 + margin;
    return !(vec_greatest(vec_min(inside, outside)) < 0);
}

// The halo is singular only where the gap to the centre is zero, at two complex distances. They lie
// on the ellipse whose semi-major axis is `clearance`.
INLINE struct node_span halo_side_nodes(const struct component *halo, struct path path,
                                        const struct sight_side *side, double log_tolerance)
{
    double low = side->centre - side->half_width, high = side->centre + side->half_width;
    bool broken = halo->profile == PROFILE_BROKEN;
    if (broken ? meets_jump(halo, path, low, high) : halo->halo.r0 < 0)
        return side->all;
    double inner = fabs(halo->halo.inner), outer = fabs(halo->halo.outer);
    double power = !broken ? inner + outer : inner > outer ? inner : outer;
    double fixed_bits = (broken ? 0 : outer / 2) - side->least_log_weight - log_tolerance;

    vec clearance = (vec_sqrt(path_gap2(path, low)) + vec_sqrt(path_gap2(path, high))) /
                    (path.slope * (2 * side->half_width));
    vec points = vec_of(MAX_GAUSS_ORDER);
    for (int e = 0; e < ELLIPSE_COUNT; e++) {
        const struct ellipse *ellipse = &side->ellipses[e];
        vec growth = (clearance + 1) / vec_max(vec_of(0), clearance - ellipse->major);
        // A tangent to log2, at 8, lies above it everywhere and costs far less.
        vec log_growth = vec_fma(growth, vec_of(LOG2_E / 8), vec_of(3 - LOG2_E));
        points = fewer_points(points, ellipse, power * log_growth + fixed_bits);
    }
    return sight_side_rule(side, vec_greatest(points));
}

INLINE struct node_choice halo_nodes(const struct component *halo, struct path path,
                                     const struct sight_rules *rules, double log_tolerance)
{
    struct node_choice choice;
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++)
        choice.sides[s] = halo_side_nodes(halo, path, &rules->sides[s], log_tolerance);
    return choice;
}

// A Gauss rule or, if fewer, just the nodes close enough to the axis to matter. `allowed` is the
// error allowed in the weighted sum of 2^(-along^2).
INLINE struct node_span stream_side_nodes(struct path path, const struct sight_side *side,
                                          vec allowed)
{
    vec middle = vec_abs(path_along(path, side->centre)), half = path.slope * side->half_width;
    vec points = vec_of(MAX_GAUSS_ORDER);
    for (int e = 0; e < ELLIPSE_COUNT; e++) {
        const struct ellipse *ellipse = &side->ellipses[e];
        vec real = vec_max(vec_of(0), middle - half * ellipse->major);
        vec imaginary = half * ellipse->minor;
        points = fewer_points(points, ellipse,
                              vec_fma(imaginary, imaginary, vec_fma(-real, real, -allowed)));
    }
    struct node_span rule = sight_side_rule(side, vec_greatest(points));
    if (rule.count <= MAX_GAUSS_ORDER / 2)
        return rule;

    vec reach2 = side->most_log_weight - allowed;
    vec reach = vec_sqrt(vec_max(reach2, vec_of(1e-9))), per_along = 1 / path.slope;
    vec nowhere = vec_of(-INFINITY);
    double low = -vec_greatest(vec_select(reach2 < 0, nowhere, (reach + path.offset) * per_along));
    double high = vec_greatest(vec_select(reach2 < 0, nowhere, (reach - path.offset) * per_along));
    struct node_span window = sight_side_window(side, low, high);
    return window.count <= rule.count ? window : rule;
}

// A sum below `floor` counts as nothing in the stream's own likelihood, and one below `unseen` is
// lost beside the background.
INLINE struct node_choice stream_nodes(struct path path, const struct sight_rules *rules, vec floor,
                                       vec unseen, double log_tolerance)
{
    vec at_least = vec_min(floor, unseen - log_tolerance) + path.miss2, at_most = vec_of(-INFINITY);
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++) {
        const struct sight_side *side = &rules->sides[s];
        vec nearest = vec_max(vec_of(0), vec_abs(path_along(path, side->centre)) -
                                             path.slope * side->half_width);
        at_most = vec_max(at_most, side->most_log_weight + 1 - nearest * nearest);
        // By Jensen's inequality, the mean of a density is at least 2^(the mean of its log).
        vec mean = path_along(path, side->mean);
        vec mean_square = vec_fma(mean, mean, path.slope * path.slope * side->variance);
        at_least = vec_max(side->least_log_weight - mean_square, at_least);
    }
    struct node_choice choice = {0};
    if (vec_greatest(at_most - path.miss2 - vec_min(floor, unseen)) < 0)
        return choice;
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++)
        choice.sides[s] = stream_side_nodes(path, &rules->sides[s], at_least + log_tolerance - 1);
    return choice;
}

#endif
