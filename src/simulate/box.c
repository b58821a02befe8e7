#include "simulate/box.h"

#include <math.h>

// Well above the error that a stripe's frame, not quite orthonormal, leaves in a direction.
static const double frame_slack = 1e-10;

static bool footprint_append(struct footprint *footprint, struct box box,
                             struct starsift_error *error)
{
    struct box *boxes =
        reserve(footprint->boxes, &footprint->capacity, footprint->count + 1, sizeof box, error);
    if (!boxes)
        return false;
    footprint->boxes = boxes;
    boxes[footprint->count++] = box;
    return true;
}

static bool boxes_overlap(const struct box *a, const struct box *b)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        if (fmax(a->sides[side].low, b->sides[side].low) >=
            fmin(a->sides[side].high, b->sides[side].high))
            return false;
    return true;
}

// Appends the parts of `rest` that lie outside the cut: at most two for each side.
static bool append_outside(struct footprint *footprint, struct box rest, const struct box *cut,
                           struct starsift_error *error)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct span *span = &rest.sides[side];
        struct box before = rest, after = rest;
        before.sides[side].high = span_clamp(*span, cut->sides[side].low);
        after.sides[side].low = span_clamp(*span, cut->sides[side].high);
        if (before.sides[side].high > span->low && !footprint_append(footprint, before, error))
            return false;
        if (after.sides[side].low < span->high && !footprint_append(footprint, after, error))
            return false;
        *span = (struct span){before.sides[side].high, after.sides[side].low};
    }
    return true;
}

static bool footprint_subtract(struct footprint *footprint, const struct box *cut,
                               struct starsift_error *error)
{
    for (size_t i = footprint->count; i-- > 0;) {
        struct box box = footprint->boxes[i];
        if (!boxes_overlap(&box, cut))
            continue;
        footprint->boxes[i] = footprint->boxes[--footprint->count];
        if (!append_outside(footprint, box, cut, error))
            return false;
    }
    return true;
}

static struct box box_of_area(const struct area *area)
{
    return (struct box){{
        {distance_of_magnitude(area->magnitude.min), distance_of_magnitude(area->magnitude.max)},
        {area->mu.min, area->mu.max},
        {area->nu.min, area->nu.max},
    }};
}

bool footprint_init(struct footprint *footprint, const struct area *areas, int area_count,
                    struct starsift_error *error)
{
    *footprint = (struct footprint){0};
    if (!footprint_append(footprint, box_of_area(&areas[0]), error))
        return false;
    for (int i = 1; i < area_count; i++) {
        // No area spans more than a turn, so a cut meets the stripe on at most two.
        double first_turn = floor((areas[0].mu.min - areas[i].mu.min) / 360);
        for (int turn = 0; turn < 2; turn++) {
            struct box cut = box_of_area(&areas[i]);
            cut.sides[SIDE_MU].low += 360 * (first_turn + turn);
            cut.sides[SIDE_MU].high += 360 * (first_turn + turn);
            if (!footprint_subtract(footprint, &cut, error))
                return false;
        }
    }
    return true;
}

double span_middle(struct span span)
{
    return (span.low + span.high) / 2;
}

double span_clamp(struct span span, double value)
{
    return fmin(fmax(value, span.low), span.high);
}

static double box_width(const struct box *box, enum side side)
{
    double width = box->sides[side].high - box->sides[side].low;
    return side == SIDE_DISTANCE ? width : width * RADIANS_PER_DEGREE;
}

double box_volume(const struct box *box)
{
    double near = box->sides[SIDE_DISTANCE].low, far = box->sides[SIDE_DISTANCE].high;
    double sine_width = 2 * cos(span_middle(box->sides[SIDE_NU]) * RADIANS_PER_DEGREE) *
                        sin(box_width(box, SIDE_NU) / 2);
    return (far - near) * (far * far + far * near + near * near) / 3 * box_width(box, SIDE_MU) *
           sine_width;
}

enum side box_longest_side(const struct box *box)
{
    enum side wider = box_width(box, SIDE_MU) > box_width(box, SIDE_NU) ? SIDE_MU : SIDE_NU;
    double arc = box_width(box, wider) * box->sides[SIDE_DISTANCE].high;
    return arc > box_width(box, SIDE_DISTANCE) ? wider : SIDE_DISTANCE;
}

struct vector box_middle(const struct box *box, const struct stripe_frame *frame)
{
    struct vector direction =
        stripe_direction(frame, span_middle(box->sides[SIDE_MU]), span_middle(box->sides[SIDE_NU]));
    return point_from_sun(direction, span_middle(box->sides[SIDE_DISTANCE]));
}

// The greatest value of a cos(x) + b sin(x) over a span of degrees.
static double wave_peak(double a, double b, struct span angles)
{
    double crest = atan2(b, a) / RADIANS_PER_DEGREE;
    double to_crest = fabs(remainder(crest - span_middle(angles), 360));
    double missed_by = fmax(0, to_crest - (angles.high - angles.low) / 2);
    return hypot(a, b) * cos(missed_by * RADIANS_PER_DEGREE);
}

double box_reach(const struct box *box, const struct stripe_frame *frame, struct vector axis)
{
    double in_plane = wave_peak(vector_dot(axis, frame->mu_0), vector_dot(axis, frame->mu_90),
                                box->sides[SIDE_MU]);
    double per_kpc = wave_peak(in_plane, vector_dot(axis, frame->pole), box->sides[SIDE_NU]) +
                     frame_slack * vector_length(axis);
    struct span distance = box->sides[SIDE_DISTANCE];
    return per_kpc * (per_kpc > 0 ? distance.high : distance.low) - SUN_DISTANCE * axis.x;
}
