#include "integral/box.h"

#include <math.h>
#include <string.h>

#include "model/formulas.h"

// Up to about the cost of its rules, a box is summed point by point.
enum { MAX_WHOLE_POINTS = 8192, MAX_WHOLE_RAYS = 256 };

// No stream can slip between nodes that lie at most this many sigmas apart on average.
static const double trusted_node_gap = 0.57;

// How much of its distance from the Galactic centre a box may span and be called smooth.
static const double trusted_reach = 0.9;

// Gauss rules of 8 points or more are off by less than this part of a crease's depth.
static const double crease_share = 1.0 / 32;

// A halo's crease shows as a difference between rules, unless it lies beyond their last nodes. If
// the density bends by d across a box, that hides about 1e-5 d of its sum; and such boxes hold
// about d of the integral. So d must stay below this times the root of the tolerance.
static const double crease_reach = 100;

struct shape {
    struct vector direction, centre;
    double half_widths[AXIS_COUNT]; // kpc, at the far end
    double radius;                  // kpc; no point of the box is further from the centre
    double angular_radius;          // the same for directions, in radians
    double half_height;             // and for z alone
    double weight;
};

static struct shape shape_of(const struct box *box, const struct stripe_frame *frame)
{
    const struct segment *radial = box->segments[AXIS_RADIAL];
    const struct segment *mu = box->segments[AXIS_MU], *nu = box->segments[AXIS_NU];
    struct vector direction =
        stripe_vector(frame, (struct vector){mu->cos * nu->cos, mu->sin * nu->cos, nu->sin});
    double far = radial->centre + radial->half_width;
    const double slack = 1e-9; // radians, for the frame's own error
    double angle = sqrt(mu->half_width * mu->half_width + nu->half_width * nu->half_width) + slack;
    double radius = sqrt(radial->half_width * radial->half_width + far * far * angle * angle);
    double half_height = radial->half_width * fabs(direction.z) + far * angle;
    return (struct shape){
        .direction = direction,
        .centre = point_from_sun(direction, radial->centre),
        .half_widths = {radial->half_width, far * mu->half_width, far * nu->half_width},
        .radius = radius,
        .angular_radius = angle,
        .half_height = half_height < radius ? half_height : radius,
        .weight = radial->weight * mu->weight * nu->weight,
    };
}

static bool is_small(const struct box *box)
{
    double rays = (double)box->segments[AXIS_MU]->all.count * box->segments[AXIS_NU]->all.count;
    int radii = box->segments[AXIS_RADIAL]->all.count;
    return rays <= MAX_WHOLE_RAYS && radii <= MAX_JOB_RADII && rays * radii <= MAX_WHOLE_POINTS;
}

// The mean gap between the nodes of an axis's rule, in kpc; zero if they are the grid's own.
static double node_gap(const struct box *box, const struct shape *shape, enum axis_kind axis)
{
    return segment_is_exact(box->segments[axis]) ? 0
                                                 : 2 * shape->half_widths[axis] / axis_order(axis);
}

static enum axis_kind sparsest_axis(const struct box *box, const struct shape *shape,
                                    enum axis_kind first)
{
    enum axis_kind sparsest = first;
    for (enum axis_kind axis = first + 1; axis < AXIS_COUNT; axis++)
        if (segment_is_exact(box->segments[sparsest]) ||
            node_gap(box, shape, axis) > node_gap(box, shape, sparsest))
            sparsest = axis;
    return sparsest;
}

// Splitting this one shrinks the box most. A box that is not small has an axis that can be split.
static enum axis_kind widest_axis(const struct box *box, const struct shape *shape)
{
    enum axis_kind widest = AXIS_RADIAL;
    for (enum axis_kind axis = AXIS_MU; axis < AXIS_COUNT; axis++)
        if (box->segments[widest]->all.count == 1 ||
            shape->half_widths[axis] > shape->half_widths[widest])
            widest = axis;
    return widest;
}

static double at_least_zero(double x)
{
    return x > 0 ? x : 0;
}

static void inspect_stream(struct box *box, const struct shape *shape, const struct galaxy *galaxy,
                           int k)
{
    double nearest = at_least_zero(core_distance(galaxy, k, shape->centre) - shape->radius);
    box->error = shape->weight * profile_at(galaxy, k, nearest);
    box->split_axis = sparsest_axis(box, shape, AXIS_RADIAL);
    if (node_gap(box, shape, box->split_axis) > trusted_node_gap * galaxy->streams[k - 1].sigma)
        box->next = BOX_SPLIT;
}

// The disk has a crease in the Galactic plane, which only the angles can cross, and one on its
// axis.
static void inspect_disk(struct box *box, const struct shape *shape, double share)
{
    double from_axis = hypot(shape->centre.x, shape->centre.y), depth = 0;
    enum axis_kind angle = sparsest_axis(box, shape, AXIS_MU);
    if (fabs(shape->direction.z) <= shape->angular_radius &&
        !segment_is_exact(box->segments[angle])) {
        depth = DISK_VERTICAL_DECAY * shape->half_height;
        box->split_axis = angle;
    }
    if (from_axis <= shape->radius && DISK_RADIAL_DECAY * shape->radius > depth) {
        depth = DISK_RADIAL_DECAY * shape->radius;
        box->split_axis = widest_axis(box, shape);
    }
    double peak = disk_profile(at_least_zero(from_axis - shape->radius),
                               at_least_zero(fabs(shape->centre.z) - shape->half_height));
    box->crease_error = crease_share * fabs(share) * shape->weight * peak * (depth < 1 ? depth : 1);
}

// A halo has a spike at the Galactic centre, and its breaks.
static void inspect_background(struct box *box, const struct shape *shape,
                               const struct galaxy *galaxy, double tolerance)
{
    const struct halo *halo = &galaxy->components[0].halo;
    double stretch2 = at_least_zero(1 / (galaxy->background.q * galaxy->background.q) - 1);
    double reach =
        sqrt(shape->radius * shape->radius + stretch2 * shape->half_height * shape->half_height);
    double radius = core_distance(galaxy, 0, shape->centre);
    bool smooth = reach < trusted_reach * radius;
    bool shows_creases =
        halo->bend > 0 && halo->bend * reach < crease_reach * sqrt(tolerance) * radius;
    for (int i = 0; i < halo->break_count && !shows_creases; i++)
        smooth &= !(fabs(radius - halo->breaks[i] / halo->scale) <= reach);
    box->error = INFINITY;
    box->split_axis = widest_axis(box, shape);
    if (!smooth)
        box->next = BOX_SPLIT;
    else if (halo->disk_share != 0)
        inspect_disk(box, shape, halo->disk_share);
}

void box_inspect(struct box *box, const struct stripe_frame *frame, const struct galaxy *galaxy,
                 int component, double tolerance)
{
    struct shape shape = shape_of(box, frame);
    memset(box->moments, 0, sizeof box->moments);
    box->crease_error = 0;
    box->next = BOX_SUM_RULES;
    if (component == 0)
        inspect_background(box, &shape, galaxy, tolerance);
    else
        inspect_stream(box, &shape, galaxy, component);
    if (is_small(box))
        box->next = BOX_SUM_ALL;
}

// Returns where it lies in the batch. A rule that has lost its slot to another is copied again.
static struct node_span place_rule(struct batch *batch, struct rule_places *places,
                                   struct rule rule)
{
    uint64_t hash = ((uintptr_t)rule.points + (uint64_t)rule.count) * 0x9e3779b97f4a7c15;
    __typeof__(*places->slots) *slot = &places->slots[(hash >> 32) % COUNT_OF(places->slots)];
    if (slot->points != rule.points || slot->span.count != rule.count) {
        slot->points = rule.points;
        slot->span.first = rule.angles ? batch_add_angles(batch, rule.angles, rule.count)
                                       : batch_add_radii(batch, rule.points, rule.count);
        slot->span.count = rule.count;
    }
    return slot->span;
}

static void add_job(struct batch *batch, const struct node_span *axes, int component_index)
{
    batch_add_job(batch, (struct job){.first_mu = axes[AXIS_MU].first,
                                      .first_nu = axes[AXIS_NU].first,
                                      .nu_count = axes[AXIS_NU].count,
                                      .ray_count = axes[AXIS_MU].count * axes[AXIS_NU].count,
                                      .first_radius = axes[AXIS_RADIAL].first,
                                      .radius_count = axes[AXIS_RADIAL].count,
                                      .first_component = component_index});
}

// The jobs are the fine sum, then one for each axis that is not exact, with its coarse rule.
bool box_add_jobs(const struct box *box, int component_index, struct batch *batch,
                  struct rule_places *places, struct starsift_error *error)
{
    bool whole = box->next == BOX_SUM_ALL;
    if (!batch_reserve(batch, MAX_WHOLE_RAYS + 1, MAX_JOB_RADII, 1 + AXIS_COUNT, error))
        return false;
    struct node_span axes[AXIS_COUNT];
    const struct gauss_rules *rules[AXIS_COUNT] = {0};
    for (enum axis_kind axis = 0; axis < AXIS_COUNT; axis++) {
        struct segment *segment = box->segments[axis];
        if (!whole && !segment_is_exact(segment)) {
            rules[axis] = segment_rules(segment, error);
            if (!rules[axis])
                return false;
        }
        axes[axis] = place_rule(batch, places, rules[axis] ? rules[axis]->fine : segment->all);
    }
    add_job(batch, axes, component_index);
    for (enum axis_kind axis = 0; axis < AXIS_COUNT; axis++) {
        if (!rules[axis])
            continue;
        struct node_span fine = axes[axis];
        axes[axis] = place_rule(batch, places, rules[axis]->coarse);
        add_job(batch, axes, component_index);
        axes[axis] = fine;
    }
    return true;
}

size_t box_take_sums(struct box *box, const double *sums, int depth)
{
    size_t taken = 1;
    double worst = box->crease_error;
    for (int m = 0; m < depth; m++)
        box->moments[m] = box->sign * sums[m];
    box->error = box->next == BOX_SUM_ALL ? 0 : box->crease_error;
    for (enum axis_kind axis = 0; axis < AXIS_COUNT; axis++) {
        if (box->next == BOX_SUM_ALL || segment_is_exact(box->segments[axis]))
            continue;
        double change = fabs(sums[taken++ * (size_t)depth] - sums[MOMENT_VALUE]);
        box->error += change;
        if (change > worst) {
            worst = change;
            box->split_axis = axis;
        }
    }
    // A rule's nodes are not the grid's, so only the grid's own can show that a sum is not finite.
    if (!isfinite(box->error)) {
        box->moments[MOMENT_VALUE] = 0;
        box->error = INFINITY;
    }
    box->next = BOX_SPLIT;
    return taken;
}
