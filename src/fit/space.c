#include "fit/space.h"

#include <math.h>

#include "fit/admission.h"
#include "model/matching.h"

static const double angle_slack = 0.004; // radians; files write pi as 3.14, and 2 pi as 6.28

static struct interval widened(struct interval bounds, enum parameter_role role, double value)
{
    if (role == PARAMETER_POLAR || role == PARAMETER_AZIMUTH)
        return bounds;
    if (role == PARAMETER_LONGITUDE)
        value = nearest_turn(value, full_turn, bounds);
    if (role == PARAMETER_WIDTH)
        value = fabs(value);
    return (struct interval){fmin(bounds.low, value), fmax(bounds.high, value)};
}

static bool spans(struct interval bounds, double angle)
{
    return bounds.high - bounds.low >= angle - angle_slack;
}

// Needs the bounds of the parameters before it.
static struct interval bounds_of(const struct space *space, int index,
                                 const union parameters *start)
{
    const struct problem *problem = space->problem;
    const struct bundle *bundle = space->bundle;
    struct parameter parameter = parameter_of(&problem->model, index);
    enum parameter_role role = parameter.role;
    struct interval usual = parameter.bounds;
    if (role == PARAMETER_LONGITUDE)
        usual = (struct interval){problem->areas[0].mu.min, problem->areas[0].mu.max};
    // Half a turn of phi holds every direction only if theta may make up for the other half.
    if (role == PARAMETER_AZIMUTH &&
        !spans(space->bounds[STREAM_INDEX(component_of_index(index) - 1, theta)], PI))
        usual.high = 2 * PI;
    if (start)
        usual = widened(usual, role, start->values[index]);
    struct interval bounds = {bundle->min.values[index], bundle->max.values[index]};
    double width = usual.high - usual.low;
    if (isnan(bounds.low))
        bounds.low = bounds.high <= usual.low ? bounds.high - width : usual.low;
    if (isnan(bounds.high))
        bounds.high = bounds.low >= usual.high ? bounds.low + width : usual.high;

    if (role == PARAMETER_LONGITUDE && bounds.high < bounds.low)
        bounds.high += full_turn;
    return bounds;
}

static bool is_share(const struct problem *problem, int index)
{
    return parameter_of(&problem->model, index).role == PARAMETER_SHARE;
}

// An axis has no sense of direction, so half of the sphere holds every orientation.
static bool covers_every_orientation(struct interval theta, struct interval phi)
{
    const double quarter = PI / 2;
    double next_pole_or_equator = quarter * ceil((theta.low - angle_slack) / quarter);
    if (spans(phi, 2 * PI))
        return theta.high >= next_pole_or_equator + quarter - angle_slack;
    return spans(phi, PI) && spans(theta, PI);
}

static void find_wraps(struct space *space, int stream)
{
    int mu = STREAM_INDEX(stream, mu);
    int theta = STREAM_INDEX(stream, theta), phi = STREAM_INDEX(stream, phi);
    const struct interval *bounds = space->bounds;
    bool axis_wraps = covers_every_orientation(bounds[theta], bounds[phi]);
    space->wraps[mu] = bounds[mu].high - bounds[mu].low >= full_turn;
    space->wraps[theta] = axis_wraps || spans(bounds[theta], PI);
    space->wraps[phi] = axis_wraps || spans(bounds[phi], 2 * PI);
}

static double fixed_value(const struct space *space, int index)
{
    return space->is_free[index] ? space->bounds[index].low : space->bundle->start.values[index];
}

static bool are_of_one_kind(const struct space *space, int stream, int other)
{
    for (int place = 0; place < STREAM_PARAMETER_COUNT; place++) {
        int a = stream_index(stream) + place, b = stream_index(other) + place;
        if (space_can_move(space, a) != space_can_move(space, b) ||
            (!space_can_move(space, a) && fixed_value(space, a) != fixed_value(space, b)))
            return false;
    }
    return true;
}

bool space_init(struct space *space, const struct problem *problem, const struct bundle *bundle,
                const union parameters *start, struct starsift_error *error)
{
    *space = (struct space){problem->model, stripe_frame(&problem->model), .problem = problem,
                            .bundle = bundle};
    for (int index = 0; index < MAX_PARAMETERS; index++) {
        struct parameter row = parameter_of(&problem->model, index);
        space->traits[index] =
            (struct trait){row.role, row.key && !row.is_ignored, row.likely, row.scale};
    }
    for (int i = 0; i < bundle->free_count; i++) {
        int index = bundle->free_index[i];
        struct interval bounds = bounds_of(space, index, start);
        struct interval given = bounds;
        if (is_share(problem, index))
            bounds = (struct interval){fmax(bounds.low, 0), fmin(bounds.high, 1)};
        if (!(bounds.low <= bounds.high))
            return fail(error, STARSIFT_BAD_INPUT,
                        "%s has no room%s: its min is %.15g, its max %.15g",
                        parameter_name(&problem->model, index).text,
                        is_share(problem, index) ? " between 0 and 1" : "", given.low, given.high);
        space->bounds[index] = bounds;
        space->is_free[index] = true;
    }
    for (int stream = 0; stream < problem->model.stream_count; stream++) {
        find_wraps(space, stream);
        while (space->kinds[stream] < stream &&
               !are_of_one_kind(space, stream, space->kinds[stream]))
            space->kinds[stream]++;
    }
    for (int index = 0; index < model_parameter_count(&problem->model); index++) {
        bool is_width = parameter_of(&problem->model, index).role == PARAMETER_WIDTH;
        if (space_can_move(space, index))
            space->coordinates[space->dimension++] =
                (struct coordinate){index, space_jumps_along(space, index),
                                    is_width ? STREAM_INDEX(component_of_index(index) - 1, r) : 0};
    }
    return true;
}

bool space_jumps_along(const struct space *space, int index)
{
    return space->is_free[index] && parameter_of(&space->problem->model, index).moves_jump;
}

double space_gap(const struct space *space, const union parameters *a, const union parameters *b)
{
    return streams_match(&space->model, space->kinds, a, b).gap;
}

bool space_transfer(const struct space *space, struct archive *archive,
                    union parameters *parameters)
{
    double set[MAX_PARAMETERS];
    extract_set(space->bundle, parameters, set);
    bool is_finite = archive_transfer_finite(archive, set, space->bundle->free_count);
    *parameters = parameters_of_set(space->bundle, set);
    return is_finite;
}
