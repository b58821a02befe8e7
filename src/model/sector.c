#include "model/sector.h"

// Well above the error that a stripe's frame, not quite orthonormal, leaves in a direction.
static const double frame_slack = 1e-10;

static bool footprint_append(struct footprint *footprint, struct sector sector,
                             struct starsift_error *error)
{
    if (!RESERVE(footprint->sectors, footprint->capacity, footprint->count + 1, error))
        return false;
    footprint->sectors[footprint->count++] = sector;
    return true;
}

double mu_near(const struct axis *limits, double mu)
{
    return mu - 360 * round((mu - (limits->min + limits->max) / 2) / 360);
}

bool sector_intersect(struct sector *sector, const struct sector *other)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct interval *own = &sector->sides[side];
        *own = (struct interval){fmax(own->low, other->sides[side].low),
                                 fmin(own->high, other->sides[side].high)};
        if (own->low >= own->high)
            return false;
    }
    return true;
}

// Appends the parts of `rest` that lie outside the cut: at most two for each side.
static bool append_outside(struct footprint *footprint, struct sector rest,
                           const struct sector *cut, struct starsift_error *error)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct interval *interval = &rest.sides[side];
        struct sector before = rest, after = rest;
        before.sides[side].high = interval_clamp(*interval, cut->sides[side].low);
        after.sides[side].low = interval_clamp(*interval, cut->sides[side].high);
        if (before.sides[side].high > interval->low && !footprint_append(footprint, before, error))
            return false;
        if (after.sides[side].low < interval->high && !footprint_append(footprint, after, error))
            return false;
        *interval = (struct interval){before.sides[side].high, after.sides[side].low};
    }
    return true;
}

static bool footprint_subtract(struct footprint *footprint, const struct sector *cut,
                               struct starsift_error *error)
{
    for (size_t i = footprint->count; i-- > 0;) {
        struct sector sector = footprint->sectors[i], shared = sector;
        if (!sector_intersect(&shared, cut))
            continue;
        footprint->sectors[i] = footprint->sectors[--footprint->count];
        if (!append_outside(footprint, sector, cut, error))
            return false;
    }
    return true;
}

struct sector sector_of_area(const struct area *area)
{
    return (struct sector){{
        {distance_of_magnitude(area->magnitude.min), distance_of_magnitude(area->magnitude.max)},
        {area->mu.min, area->mu.max},
        {area->nu.min, area->nu.max},
    }};
}

bool footprint_init(struct footprint *footprint, const struct area *areas, int area_count,
                    struct starsift_error *error)
{
    *footprint = (struct footprint){0};
    if (!footprint_append(footprint, sector_of_area(&areas[0]), error))
        return false;
    for (int i = 1; i < area_count; i++) {
        // No area spans more than a turn, so a cut meets the stripe on at most two.
        double first_turn = floor((areas[0].mu.min - areas[i].mu.min) / 360);
        for (int turn = 0; turn < 2; turn++) {
            struct sector cut = sector_of_area(&areas[i]);
            cut.sides[SIDE_MU].low += 360 * (first_turn + turn);
            cut.sides[SIDE_MU].high += 360 * (first_turn + turn);
            if (!footprint_subtract(footprint, &cut, error))
                return false;
        }
    }
    return true;
}

bool footprint_place(const struct footprint *footprint, const struct stripe_frame *frame,
                     const struct area *stripe, struct star star, double place[SIDE_COUNT])
{
    struct stripe_angles angles = stripe_angles(frame, galactic_direction(star.l, star.b));
    place[SIDE_DISTANCE] = star.r;
    place[SIDE_MU] = mu_near(&stripe->mu, angles.mu);
    place[SIDE_NU] = angles.nu;
    for (size_t i = 0; i < footprint->count; i++) {
        bool inside = true;
        for (int side = 0; side < SIDE_COUNT; side++)
            inside &= interval_clamp(footprint->sectors[i].sides[side], place[side]) == place[side];
        if (inside)
            return true;
    }
    return false;
}

double sector_depth(const struct sector *sector)
{
    return sector->sides[SIDE_DISTANCE].high - sector->sides[SIDE_DISTANCE].low;
}

double sector_arc(const struct sector *sector)
{
    struct interval mu = sector->sides[SIDE_MU];
    return interval_middle(sector->sides[SIDE_DISTANCE]) * (mu.high - mu.low) * RADIANS_PER_DEGREE;
}

static double sector_width(const struct sector *sector, enum side side)
{
    double width = sector->sides[side].high - sector->sides[side].low;
    return side == SIDE_DISTANCE ? width : width * RADIANS_PER_DEGREE;
}

double sector_volume(const struct sector *sector)
{
    double near = sector->sides[SIDE_DISTANCE].low, far = sector->sides[SIDE_DISTANCE].high;
    double sine_width = 2 * cos(interval_middle(sector->sides[SIDE_NU]) * RADIANS_PER_DEGREE) *
                        sin(sector_width(sector, SIDE_NU) / 2);
    return (far - near) * (far * far + far * near + near * near) / 3 *
           sector_width(sector, SIDE_MU) * sine_width;
}

enum side sector_longest_side(const struct sector *sector)
{
    enum side wider =
        sector_width(sector, SIDE_MU) > sector_width(sector, SIDE_NU) ? SIDE_MU : SIDE_NU;
    double arc = sector_width(sector, wider) * sector->sides[SIDE_DISTANCE].high;
    return arc > sector_width(sector, SIDE_DISTANCE) ? wider : SIDE_DISTANCE;
}

struct vector sector_middle(const struct sector *sector, const struct stripe_frame *frame)
{
    struct vector direction = stripe_direction(frame, interval_middle(sector->sides[SIDE_MU]),
                                               interval_middle(sector->sides[SIDE_NU]));
    return point_from_sun(direction, interval_middle(sector->sides[SIDE_DISTANCE]));
}

// The greatest value of a cos(x) + b sin(x) over an interval of degrees.
static double wave_peak(double a, double b, struct interval angles)
{
    double crest = atan2(b, a) / RADIANS_PER_DEGREE;
    double to_crest = fabs(remainder(crest - interval_middle(angles), 360));
    double missed_by = fmax(0, to_crest - (angles.high - angles.low) / 2);
    return hypot(a, b) * cos(missed_by * RADIANS_PER_DEGREE);
}

double sector_reach(const struct sector *sector, const struct stripe_frame *frame,
                    struct vector axis)
{
    double in_plane = wave_peak(vector_dot(axis, frame->mu_0), vector_dot(axis, frame->mu_90),
                                sector->sides[SIDE_MU]);
    double per_kpc = wave_peak(in_plane, vector_dot(axis, frame->pole), sector->sides[SIDE_NU]) +
                     frame_slack * vector_length(axis);
    struct interval distance = sector->sides[SIDE_DISTANCE];
    return per_kpc * (per_kpc > 0 ? distance.high : distance.low) - SUN_DISTANCE * axis.x;
}
