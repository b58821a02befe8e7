// Chooses, for a vector of stars, the fewest nodes that provably keep a component's sum within the
// tolerance. All sizes are in bits (log2). docs/reduced.md derives the bounds.
//
// Include it after the formulas, with real_min, real_max, real_abs and real_greatest defined.
#ifndef STARSIFT_BACKEND_NODE_CHOICE_H
#define STARSIFT_BACKEND_NODE_CHOICE_H

#include "backend/layout.h"

struct node_choice {
    struct node_span sides[SIGHT_SIDE_COUNT];
};

FORMULA struct node_choice all_nodes(GLOBAL const struct sight_rules *rules)
{
    return (struct node_choice){{rules->sides[NEAR_SIDE].all, rules->sides[FAR_SIDE].all}};
}

// Lowers each lane's count of points to what this ellipse shows to be enough. A NaN shows nothing.
FORMULA real fewer_points(real points, GLOBAL const struct ellipse *ellipse, real bits_to_gain)
{
    return real_min((bits_to_gain + ellipse->overhead) * ellipse->points_per_bit, points);
}

// Whether the break at x lies on this side for any lane.
FORMULA bool meets_break(double x, struct path path, double low, double high)
{
    real start = path_along(path, real_of(low)), end = path_along(path, real_of(high));
    real nearest = real_max(real_max(start, -end), real_of(0)), farthest = real_max(-start, end);
    double break2 = x * x, margin = 1e-9 * break2;
    real inside = break2 + margin - real_fma(nearest, nearest, path.miss2);
    real outside = real_fma(farthest, farthest, path.miss2) - break2 + margin;
    return !(real_greatest(real_min(inside, outside)) < 0);
}

// Between its breaks a halo is singular only where x is zero, at two complex distances. They lie
// on the ellipse whose semi-major axis is `clearance`.
FORMULA struct node_span halo_side_nodes(GLOBAL const struct halo *halo, struct path path,
                                         GLOBAL const struct sight_side *side, double log_tolerance)
{
    double low = side->centre - side->half_width, high = side->centre + side->half_width;
    if (halo->has_pole)
        return side->all;
    for (int i = 0; i < halo->break_count; i++)
        if (meets_break(halo->breaks[i], path, low, high))
            return side->all;
    double fixed_bits = halo->slack_bits - side->least_log_weight - log_tolerance;

    real clearance =
        (real_sqrt(path_x2(path, real_of(low))) + real_sqrt(path_x2(path, real_of(high)))) /
        (path.slope * (2 * side->half_width));
    real points = real_of(MAX_GAUSS_ORDER);
    for (int e = 0; e < ELLIPSE_COUNT; e++) {
        GLOBAL const struct ellipse *ellipse = &side->ellipses[e];
        real growth = (clearance + 1) / real_max(real_of(0), clearance - ellipse->major);
        // A tangent to log2, at 8, lies above it everywhere and costs far less.
        real log_growth = real_fma(growth, real_of(LOG2_E / 8), real_of(3 - LOG2_E));
        points = fewer_points(points, ellipse, halo->steepness * log_growth + fixed_bits);
    }
    return sight_side_rule(side, real_greatest(points));
}

FORMULA struct node_choice halo_nodes(GLOBAL const struct halo *halo, struct path path,
                                      GLOBAL const struct sight_rules *rules, double log_tolerance)
{
    struct node_choice choice;
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++)
        choice.sides[s] = halo_side_nodes(halo, path, &rules->sides[s], log_tolerance);
    return choice;
}

// A Gauss rule or, if fewer, just the nodes close enough to the axis to matter. `allowed` is the
// error allowed in the weighted sum of 2^(-along^2).
FORMULA struct node_span stream_side_nodes(struct path path, GLOBAL const struct sight_side *side,
                                           real allowed)
{
    real middle = real_abs(path_along(path, real_of(side->centre))),
         half_length = path.slope * side->half_width;
    real points = real_of(MAX_GAUSS_ORDER);
    for (int e = 0; e < ELLIPSE_COUNT; e++) {
        GLOBAL const struct ellipse *ellipse = &side->ellipses[e];
        real nearest = real_max(real_of(0), middle - half_length * ellipse->major);
        real imaginary = half_length * ellipse->minor;
        points = fewer_points(
            points, ellipse, real_fma(imaginary, imaginary, real_fma(-nearest, nearest, -allowed)));
    }
    struct node_span rule = sight_side_rule(side, real_greatest(points));
    if (rule.count <= MAX_GAUSS_ORDER / 2)
        return rule;

    real reach2 = side->most_log_weight - allowed;
    real reach = real_sqrt(real_max(reach2, real_of(1e-9))), per_along = 1 / path.slope;
    real nowhere = real_of(-(double)INFINITY);
    double low = -real_greatest(
        real_if_below(reach2, real_of(0), nowhere, (reach + path.offset) * per_along));
    double high = real_greatest(
        real_if_below(reach2, real_of(0), nowhere, (reach - path.offset) * per_along));
    struct node_span window = sight_side_window(side, low, high);
    return window.count <= rule.count ? window : rule;
}

// log2 of the terms, over each star's scale, below which a stream's do not matter. One below
// `floor` counts as nothing in the stream's own likelihood, and one below `unseen` is lost beside
// the background.
struct thresholds {
    real floor, unseen;
};

FORMULA struct thresholds thresholds_of(const struct star_unit *unit, real scale, real background)
{
    GLOBAL const struct mixture *mixture = unit->mixture;
    const real tiny = real_of(1e-300), huge = real_of(1e300);
    double unseen = unit->rules->tolerance * mixture->weights[0] / mixture->integrals[0];
    real per_scale = 1 / real_abs(scale), floor = mixture->floor * per_scale;
    real lost = real_abs(background * (unseen / MAX_STREAMS)) * per_scale;
    struct thresholds thresholds = {real_log2(real_min(real_max(floor, tiny), huge)),
                                    real_log2(real_min(real_max(lost, tiny), huge))};
    return thresholds;
}

// `floor` and `unseen` are the thresholds for this stream's sum.
FORMULA struct node_choice stream_nodes(struct path path, GLOBAL const struct sight_rules *rules,
                                        real floor, real unseen, double log_tolerance)
{
    real at_least = real_min(floor, unseen - log_tolerance) + path.miss2,
         at_most = real_of(-(double)INFINITY);
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++) {
        GLOBAL const struct sight_side *side = &rules->sides[s];
        real nearest = real_max(real_of(0), real_abs(path_along(path, real_of(side->centre))) -
                                                path.slope * side->half_width);
        at_most = real_max(at_most, side->most_log_weight + 1 - nearest * nearest);
        // By Jensen's inequality, the mean of a density is at least 2^(the mean of its log).
        real mean = path_along(path, real_of(side->mean));
        real mean_square = real_fma(mean, mean, path.slope * path.slope * side->variance);
        at_least = real_max(side->least_log_weight - mean_square, at_least);
    }
    struct node_choice choice = {{{0, 0}, {0, 0}}};
    if (real_greatest(at_most - path.miss2 - real_min(floor, unseen)) < 0)
        return choice;
    for (int s = 0; s < SIGHT_SIDE_COUNT; s++)
        choice.sides[s] = stream_side_nodes(path, &rules->sides[s], at_least + log_tolerance - 1);
    return choice;
}

#endif
