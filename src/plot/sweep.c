#include "plot/sweep.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input/parameter_names.h"
#include "model/parameters.h"

// For one axis and for two. Odd, so that the middle of a default range is the parameter's value.
static const int default_counts[MAX_SWEEP_AXES] = {101, 25};
static const double largest_limit = 1e100; // so that no step or label can overflow

static struct interval default_range(const struct sweep *sweep, int index)
{
    double value = sweep->bundle.start.values[index];
    struct parameter parameter = parameter_of(&sweep->problem->model, index);
    double reach = parameter.reach;
    if (reach == 0)
        reach = value != 0 ? fabs(value) / 4 : 1;
    struct interval range = {value - reach, value + reach}, shares = {0, 1};
    if (parameter.role == PARAMETER_SHARE)
        return (struct interval){interval_clamp(shares, range.low),
                                 interval_clamp(shares, range.high)};
    return range;
}

// Reads FROM:TO[:POINTS]. A part left empty keeps its default.
static bool read_range(const char *text, struct interval *range, double *count)
{
    double *parts[] = {&range->low, &range->high, count};
    size_t read = 0;
    for (bool more = true; more; read++) {
        if (read == COUNT_OF(parts))
            return false;
        if (*text && *text != ':')
            text = number_scan(text, '.', parts[read]);
        if (!text || (*text && *text != ':'))
            return false;
        more = *text++ == ':';
    }
    return read > 1;
}

static bool read_axis(struct sweep *sweep, const char *request, struct sweep_axis *axis,
                      struct starsift_error *error)
{
    struct span name = {request, request + strcspn(request, "=:")};
    if (!parameter_named(&sweep->problem->model, name, &axis->index, error))
        return false;
    struct interval range = default_range(sweep, axis->index);
    double count = default_counts[sweep->axis_count - 1];
    if (*name.end && !read_range(name.end + 1, &range, &count))
        return fail(error, STARSIFT_BAD_CALL,
                    "'%s' should read NAME=FROM:TO or NAME=FROM:TO:POINTS", request);
    axis->range = (struct interval){fmin(range.low, range.high), fmax(range.low, range.high)};
    if (range.low == range.high || fmax(-axis->range.low, axis->range.high) > largest_limit)
        return fail(error, STARSIFT_BAD_CALL, "'%s' needs two different limits, within +/-1e100",
                    request);
    if (count != floor(count) || count < 2 || count > MAX_SETS)
        return fail(error, STARSIFT_BAD_CALL, "'%s' needs a whole number of points, from 2 to %d",
                    request, MAX_SETS);
    axis->count = (int)count;
    return true;
}

double sweep_value(const struct sweep *sweep, int axis, size_t point)
{
    const struct sweep_axis *along = &sweep->axes[axis];
    if (axis + 1 < sweep->axis_count)
        point /= (size_t)sweep->axes[axis + 1].count;
    double fraction = (double)(point % (size_t)along->count) / (along->count - 1);
    return (1 - fraction) * along->range.low + fraction * along->range.high;
}

static bool make_sets(struct sweep *sweep, struct starsift_error *error)
{
    struct bundle *bundle = &sweep->bundle;
    size_t width = (size_t)sweep->axis_count;
    bundle->sets = allocate(bundle->set_count * width, sizeof *bundle->sets, error);
    if (!bundle->sets)
        return false;
    bundle->free_count = sweep->axis_count;
    bool swapped = width == 2 && sweep->axes[0].index > sweep->axes[1].index; // a set's ascend
    for (int axis = 0; axis < sweep->axis_count; axis++) {
        size_t column = (size_t)(swapped ? 1 - axis : axis);
        bundle->free_index[column] = sweep->axes[axis].index;
        for (size_t point = 0; point < bundle->set_count; point++)
            bundle->sets[point * width + column] = sweep_value(sweep, axis, point);
    }
    return true;
}

bool sweep_init(struct sweep *sweep, const struct workunit *workunit, const char *const *requests,
                int request_count, struct starsift_error *error)
{
    *sweep = (struct sweep){.axis_count = request_count, .problem = &workunit->problem};
    sweep->bundle.start = bundle_parameters(&workunit->bundle, 0);
    double points = 1;
    for (int i = 0; i < request_count; i++) {
        if (!read_axis(sweep, requests[i], &sweep->axes[i], error))
            return false;
        if (i > 0 && sweep->axes[i].index == sweep->axes[0].index)
            return fail(error, STARSIFT_BAD_CALL, "%s is named twice",
                        parameter_name(&workunit->problem.model, sweep->axes[i].index).text);
        points *= sweep->axes[i].count;
    }
    if (points > MAX_SETS)
        return fail(error, STARSIFT_BAD_CALL, "the sweep has %.0f points; the limit is %d", points,
                    MAX_SETS);
    sweep->bundle.set_count = (size_t)points;
    return make_sets(sweep, error);
}

void sweep_free(struct sweep *sweep)
{
    free(sweep->bundle.sets);
    *sweep = (struct sweep){0};
}

struct interval sweep_fitness_range(const struct results *results)
{
    struct interval range = {INFINITY, -INFINITY};
    for (size_t point = 0; point < results->count; point++) {
        double fitness = sweep_fitness(results, point);
        if (fitness != FAILED_FITNESS)
            range = (struct interval){fmin(range.low, fitness), fmax(range.high, fitness)};
    }
    return range;
}
