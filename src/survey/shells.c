#include "survey/shells.h"

#include <stdlib.h>

#include "base/matrix.h"

enum { MARGIN_STEPS = 5 }; // of the coarsest level, that interpolation needs past each end

static bool changes_with_depth(const struct field *field)
{
    for (const struct map_row *row = field->map.rows; row < field->map.rows + field->map.row_count;
         row++)
        if (row->depths.low > field->depths.low || row->depths.high < field->depths.high)
            return true;
    return false;
}

// Shells half as wide as the tracer's spread lose about 2% of what the stars' distances tell, and
// an integral over them is right at any width. But a map's completeness is averaged over each.
// Where that changes with depth, shells of 0.025 keep the bias below the errors of 20 million
// stars.
static double shell_width(const struct survey *survey, int population, enum shell_use use)
{
    double width = use == SHELLS_FOR_CLIMBS
                       ? fmin(survey->populations[population].tracer.spread / 2, 0.1)
                       : 0.25;
    for (const struct field *at = survey->fields; at < survey->fields + survey->field_count; at++)
        if (at->population == population && changes_with_depth(at))
            return use == SHELLS_FOR_CLIMBS ? fmin(width, 0.025) : 0;
    return width;
}

// As far as MAX_SHELLS allows.
static void place_edges(struct shells *shells, const struct population *population, double width)
{
    const double *limits = population->limits;
    int last = population->limit_count - 1;
    width = fmax(width, (limits[last] - limits[0]) / (MAX_SHELLS - last));
    for (int i = 0; i < last; i++) {
        int count = (int)ceil((limits[i + 1] - limits[i]) / width);
        for (int j = 0; j < count; j++)
            shells->edges[shells->count++] = limits[i] + (limits[i + 1] - limits[i]) * j / count;
    }
    shells->edges[shells->count] = limits[last];
}

int shell_at(const struct shells *shells, double depth)
{
    int first = 0;
    for (int count = shells->count; count > 1; count -= count / 2)
        first += depth >= shells->edges[first + count / 2] ? count / 2 : 0;
    return first;
}

static int depth_count(const struct shells *shells, int level)
{
    return shells->plan.firsts[level + 1] - shells->plan.firsts[level] - SHELL_BLOCK;
}

static double *shares_of(const struct shells *shells, int level, int depth)
{
    return shells->shares +
           (ptrdiff_t)(shells->plan.firsts[level] + depth) * shells->plan.shell_count;
}

// By the trapezoid rule in true depth, whose last step at each end of the reach counts in part.
static void add_observed_depth(const struct shells *shells, const struct tracer *tracer, int shell,
                               double observed, double weight)
{
    const int level = DEPTH_LEVELS - 1;
    const double step = ldexp(COARSEST_DEPTH_STEP, -level), reach = tracer_reach(tracer);
    struct scatter scatter = tracer_scatter(tracer, observed);
    for (int i = (int)((observed - reach - shells->plan.first_depth) / step);; i++) {
        double d = shells->plan.first_depth + i * step - observed;
        if (d > reach + step)
            return;
        double part = interval_clamp((struct interval){0, 1}, (reach - fabs(d)) / step + 0.5);
        shares_of(shells, level, i)[shell] +=
            weight * step * part * scatter.scale *
            exp(-d * d * (d < 0 ? scatter.near_sharpness : scatter.far_sharpness));
    }
}

static void fill_finest(const struct shells *shells, const struct tracer *tracer)
{
    const double longest_piece = 0.004, node = 0.21132486540518713; // of two, on [0, 1]
    for (int g = 0; g < shells->count; g++) {
        double width = shells->edges[g + 1] - shells->edges[g];
        int pieces = (int)ceil(width / longest_piece);
        for (int i = 0; i < pieces; i++)
            for (int side = 0; side < 2; side++)
                add_observed_depth(shells, tracer, g,
                                   shells->edges[g] +
                                       (i + (side ? 1 - node : node)) * width / pieces,
                                   width / pieces / 2);
    }
}

// The transpose of interpolating halfway between depths from the eight nearest.
static void fill_coarser(const struct shells *shells, int level)
{
    static const double halfway[] = {1225.0 / 2048, -245.0 / 2048, 49.0 / 2048, -5.0 / 2048};
    for (int i = 0; i < depth_count(shells, level); i++)
        for (int offset = -7; offset <= 7; offset++) {
            int fine = 2 * i + offset;
            if (fine >= 0 && fine < depth_count(shells, level + 1) && (offset == 0 || offset % 2))
                add_multiple(shares_of(shells, level, i), offset ? halfway[abs(offset) / 2] : 1,
                             shares_of(shells, level + 1, fine), shells->count);
        }
}

// Shares outside the bands are zero, so that a kernel may take in more than one depth's band.
static void finish_level(const struct shells *shells, int level)
{
    const double step = ldexp(COARSEST_DEPTH_STEP, -level), negligible = 1e-10 * step;
    int count = depth_count(shells, level) + SHELL_BLOCK, end = 0;
    int(*bands)[2] = (int(*)[2])shells->bands + shells->plan.firsts[level];
    for (int depth = 0; depth < count; depth++) {
        double s = exp(shells->plan.first_depth + depth * step),
               *shares = shares_of(shells, level, depth);
        shells->distances[shells->plan.firsts[level] + depth] = s;
        bands[depth][0] = shells->plan.shell_count;
        for (int g = shells->count - 1; g >= 0; g--) {
            shares[g] *= fabs(shares[g]) > negligible ? s * s * s : 0;
            bands[depth][0] = shares[g] != 0 ? g - g % SHELL_BLOCK : bands[depth][0];
            end = shares[g] != 0 && g >= end ? g - g % SHELL_BLOCK + SHELL_BLOCK : end;
        }
        bands[depth][1] = end;
    }
    for (int depth = count - 2; depth >= 0; depth--)
        if (bands[depth][0] > bands[depth + 1][0])
            bands[depth][0] = bands[depth + 1][0];
}

bool shells_init(struct shells *shells, const struct survey *survey, int population,
                 enum shell_use use, struct starsift_error *error)
{
    const struct tracer *tracer = &survey->populations[population].tracer;
    *shells = (struct shells){survey, population,
                              .plan = {.spread = tracer->spread, use == SHELLS_FOR_CLIMBS ? 1 : 2}};
    place_edges(shells, &survey->populations[population], shell_width(survey, population, use));
    struct blur_plan *plan = &shells->plan;
    double margin = tracer_reach(tracer) + MARGIN_STEPS * COARSEST_DEPTH_STEP;
    plan->first_depth = shells->edges[0] - margin;
    plan->shell_count = (shells->count + SHELL_BLOCK - 1) / SHELL_BLOCK * SHELL_BLOCK;
    int steps = (int)ceil((shells->edges[shells->count] + margin - plan->first_depth) /
                          COARSEST_DEPTH_STEP);
    for (int level = 0; level < DEPTH_LEVELS; level++)
        plan->firsts[level + 1] = plan->firsts[level] + (steps << level) + 1 + SHELL_BLOCK;
    size_t depths = (size_t)plan->firsts[DEPTH_LEVELS];
    shells->distances = allocate(depths, sizeof(double), error);
    shells->bands = allocate(depths, 2 * sizeof(int), error);
    shells->shares = allocate(depths, (size_t)plan->shell_count * sizeof(double), error);
    if (!shells->distances || !shells->bands || !shells->shares)
        return false;
    fill_finest(shells, tracer);
    for (int level = DEPTH_LEVELS - 2; level >= 0; level--)
        fill_coarser(shells, level);
    for (int level = 0; level < DEPTH_LEVELS; level++)
        finish_level(shells, level);
    return true;
}

void shells_free(struct shells *shells)
{
    free(shells->distances);
    free(shells->bands);
    free(shells->shares);
}
