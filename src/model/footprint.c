#include "model/footprint.h"

#include <math.h>

// Degrees or magnitudes. Limits that differ by less, as 21.6 + 360 and 381.6 may, are the same.
static const double sliver = 1e-9;

enum { AXES = 3 };

static struct axis *axis_of(struct area *area, int index)
{
    return (struct axis *[AXES]){&area->magnitude, &area->mu, &area->nu}[index];
}

// The part from `min` to `max`, in steps no longer than the whole axis has.
static struct axis axis_part(struct axis whole, double min, double max)
{
    double steps = ceil(whole.steps * (max - min) / (whole.max - whole.min) - sliver);
    return (struct axis){min, max, (int)fmax(steps, 1)};
}

// Narrows an area to what it shares with another. False if that is nothing.
static bool intersect(struct area *area, struct area other)
{
    for (int i = 0; i < AXES; i++) {
        struct axis *own = axis_of(area, i), *limit = axis_of(&other, i);
        double min = fmax(own->min, limit->min), max = fmin(own->max, limit->max);
        if (max - min <= sliver)
            return false;
        *own = axis_part(*own, min, max);
    }
    return true;
}

// No area spans more than a full turn, so two can meet on turns 0 and 1 only.
static struct area turned_towards(struct area area, const struct area *other, int turn)
{
    double shift = 360 * (floor((other->mu.min - area.mu.min) / 360) + turn);
    area.mu.min += shift;
    area.mu.max += shift;
    return area;
}

bool areas_overlap(const struct area *a, const struct area *b)
{
    struct area first = turned_towards(*a, b, 0), second = turned_towards(*a, b, 1);
    return intersect(&first, *b) || intersect(&second, *b);
}

double area_size(const struct area *area)
{
    return (area->magnitude.max - area->magnitude.min) * (area->mu.max - area->mu.min) *
           (area->nu.max - area->nu.min);
}

static bool append(struct area_list *list, struct area area, struct starsift_error *error)
{
    if (list->count == MAX_AREAS)
        return fail(error, STARSIFT_BAD_INPUT,
                    "the cuts overlap, and fall into more than %d separate parts; merge them",
                    MAX_AREAS - 1);
    list->areas[list->count++] = area;
    return true;
}

// Replaces each area that meets the hole by its parts around it: at most two on each axis.
static bool subtract(struct area_list *list, struct area hole, struct starsift_error *error)
{
    for (int i = list->count - 1; i >= 0; i--) {
        struct area rest = list->areas[i], shared = rest;
        if (!intersect(&shared, hole))
            continue;
        list->areas[i] = list->areas[--list->count];
        for (int a = 0; a < AXES; a++) {
            struct axis whole = *axis_of(&rest, a), middle = *axis_of(&shared, a);
            const struct interval sides[] = {{whole.min, middle.min}, {middle.max, whole.max}};
            for (size_t s = 0; s < COUNT_OF(sides); s++) {
                *axis_of(&rest, a) = axis_part(whole, sides[s].low, sides[s].high);
                if (sides[s].high - sides[s].low > sliver && !append(list, rest, error))
                    return false;
            }
            *axis_of(&rest, a) = middle;
        }
    }
    return true;
}

bool cut_add(struct area_list *list, const struct area *cut, bool *is_whole,
             struct starsift_error *error)
{
    const struct area *stripe = &list->areas[0];
    struct area_list parts = {0};
    for (int turn = 0; turn < 2; turn++) {
        parts.areas[parts.count] = turned_towards(*cut, stripe, turn);
        parts.count += intersect(&parts.areas[parts.count], *stripe);
    }
    for (int i = 1; i < list->count; i++)
        for (int turn = 0; turn < 2; turn++)
            if (!subtract(&parts, turned_towards(list->areas[i], stripe, turn), error))
                return false;

    double size = 0;
    for (int i = 0; i < parts.count; i++)
        size += area_size(&parts.areas[i]);
    *is_whole = size >= (1 - sliver) * area_size(cut);
    if (*is_whole)
        return append(list, *cut, error);
    for (int i = 0; i < parts.count; i++)
        if (!append(list, parts.areas[i], error))
            return false;
    return true;
}

void locator_init(struct locator *locator, const struct model *model, const struct area *areas,
                  int area_count)
{
    const double degree = RADIANS_PER_DEGREE;
    locator->frame = stripe_frame(model);
    locator->area_count = area_count;
    for (int i = 0; i < area_count; i++) {
        struct axis magnitude = areas[i].magnitude, mu = areas[i].mu, nu = areas[i].nu;
        locator->limits[i] = (struct area_limits){
            .distance = {distance_of_magnitude(magnitude.min),
                         distance_of_magnitude(magnitude.max)},
            .sin_nu = {sin(nu.min * degree), sin(nu.max * degree)},
            .middle_cos = cos((mu.min + mu.max) / 2 * degree),
            .middle_sin = sin((mu.min + mu.max) / 2 * degree),
            .cos_half_length = cos((mu.max - mu.min) / 2 * degree),
        };
    }
}

static enum location locate_in(const struct area_limits *limits, struct vector at, double r)
{
    if (at.z < r * limits->sin_nu.low || at.z > r * limits->sin_nu.high)
        return BEYOND_NU;
    if (at.x * limits->middle_cos + at.y * limits->middle_sin <
        limits->cos_half_length * sqrt(at.x * at.x + at.y * at.y))
        return BEYOND_MU;
    return r < limits->distance.low || r > limits->distance.high ? BEYOND_MAGNITUDE : IN_AREA;
}

enum location locate(const struct locator *locator, struct vector position, double r)
{
    const struct stripe_frame *frame = &locator->frame;
    struct vector at = {vector_dot(position, frame->mu_0), vector_dot(position, frame->mu_90),
                        vector_dot(position, frame->pole)};
    enum location location = locate_in(&locator->limits[0], at, r);
    for (int cut = 1; location == IN_AREA && cut < locator->area_count; cut++)
        if (locate_in(&locator->limits[cut], at, r) == IN_AREA)
            return IN_CUT;
    return location;
}
