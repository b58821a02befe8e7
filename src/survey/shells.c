#include "survey/shells.h"

#include <stdlib.h>

#include "base/matrix.h"

enum { MARGIN_STEPS = 5 }; // of the coarsest level, that interpolation needs past each end

static bool changes_with_depth(const struct survey *survey, int population)
{
    for (const struct field *at = survey->fields; at < survey->fields + survey->field_count; at++)
        for (size_t i = 0; at->population == population && i < at->map.row_count; i++)
            if (at->map.rows[i].depths.low > at->depths.low ||
                at->map.rows[i].depths.high < at->depths.high)
                return true;
    return false;
}

// How a range of depths is to be cut into shells.
struct layout {
    struct interval depths;
    double width; // at most, as far as MAX_SHELLS allows
    int span;     // of a stencil
};

static struct interval all_depths(const struct population *population)
{
    return (struct interval){population->limits[0],
                             population->limits[population->limit_count - 1]};
}

// Shells half as wide as the tracer's spread lose about 2% of what the stars' distances tell. But a
// map's completeness is averaged over each. Where that changes with depth, shells of 0.025 keep the
// bias below the errors of 20 million stars.
static struct layout climbs_layout(const struct survey *survey, int population)
{
    const struct population *own = &survey->populations[population];
    double widest = changes_with_depth(survey, population) ? 0.025 : 0.1;
    return (struct layout){all_depths(own), fmin(own->tracer.spread / 2, widest), 1};
}

// An integral over whole shells is right at any width. But a map's rows may end within one, and it
// is then interpolated. Nothing in observed depth is narrower than the tracer's spread, and these
// stencils place the stars of a Gaussian that narrow to 3e-7, but for a few times that at an end.
static struct layout integrals_layout(const struct survey *survey, int population)
{
    const struct population *own = &survey->populations[population];
    if (!changes_with_depth(survey, population))
        return (struct layout){all_depths(own), 0.25, 1};
    return (struct layout){all_depths(own), fmin(own->tracer.spread / 4, 0.0125), 7};
}

// The first of some rising depths that is past one and short of another; or the latter.
static double first_between(const double *depths, int count, double low, double high)
{
    const double apart = 1e-10;
    for (int i = 0; i < count; i++)
        if (depths[i] > low + apart && depths[i] < high - apart)
            return depths[i];
    return high;
}

// Runs of equal shells end at the fields' limits, and where a stencil would pass a corner of the
// tracer's completeness.
struct runs {
    int count, least_shells; // in each
    double ends[2 * MAX_FIELDS + MAX_CURVE_POINTS];
};

static struct runs runs_of(const struct population *population, struct layout layout)
{
    const struct tracer *tracer = &population->tracer;
    struct runs runs = {0, 1, {layout.depths.low}};
    for (double *end = runs.ends; *end < layout.depths.high; end++, runs.count++) {
        end[1] =
            first_between(population->limits, population->limit_count, *end, layout.depths.high);
        if (layout.span > 1)
            end[1] = first_between(tracer->curve_depths, tracer->curve_count, *end, end[1]);
    }
    while (runs.least_shells < layout.span &&
           (runs.least_shells + 1) * runs.count <= MAX_SHELLS / 2)
        runs.least_shells++;
    return runs;
}

static int spare_shells(const struct runs *runs)
{
    return MAX_SHELLS - runs->least_shells * runs->count;
}

static int at_most(int value, int most)
{
    return value < most ? value : most;
}

static void place_edges(struct shells *shells, struct layout layout)
{
    struct runs runs = runs_of(&shells->survey->populations[shells->population], layout);
    double width =
        fmax(layout.width, (layout.depths.high - layout.depths.low) / spare_shells(&runs));
    for (const double *end = runs.ends; end < runs.ends + runs.count; end++) {
        int count = (int)fmax(runs.least_shells, ceil((end[1] - end[0]) / width));
        int first = shells->count, span = at_most(layout.span, count);
        for (int j = 0; j < count; j++) {
            shells->stencils[shells->count] =
                (struct stencil){first + at_most(j - at_most(j, span / 2), count - span), span};
            shells->edges[shells->count++] = end[0] + (end[1] - end[0]) * j / count;
        }
    }
    shells->edges[shells->count] = layout.depths.high;
}

int shell_at(const struct shells *shells, double depth)
{
    int first = 0;
    for (int count = shells->count; count > 1; count -= count / 2)
        first += depth >= shells->edges[first + count / 2] ? count / 2 : 0;
    return first;
}

// The stars nearer than a depth are interpolated from those nearer than each edge of its stencil.
// This adds their shares of the stencil's shells, and returns the first of those.
static int add_nearer(const struct shells *shells, double depth, double factor, double *shares)
{
    struct stencil stencil = shells->stencils[shell_at(shells, depth)];
    const double *edges = shells->edges + stencil.first;
    double share = 0;
    for (int k = stencil.count; k > 0; k--) {
        double above = 1, below = 1;
        for (int j = 0; j <= stencil.count; j++) {
            above *= j == k ? 1 : depth - edges[j];
            below *= j == k ? 1 : edges[k] - edges[j];
        }
        share += above / below;
        shares[stencil.first + k - 1] += factor * share;
    }
    return stencil.first;
}

void shells_add_range(const struct shells *shells, struct interval depths, double factor,
                      double *shares)
{
    double low = fmax(depths.low, shells->edges[0]);
    double high = fmin(depths.high, shells->edges[shells->count]);
    if (low >= high)
        return;
    int end = add_nearer(shells, high, factor, shares);
    for (int g = add_nearer(shells, low, -factor, shares); g < end; g++)
        shares[g] += factor;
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

static bool fill(struct shells *shells, struct layout layout, struct starsift_error *error)
{
    const struct tracer *tracer = &shells->survey->populations[shells->population].tracer;
    place_edges(shells, layout);
    shells->plan.spread = tracer->spread;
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

bool shells_init(struct shells *shells, const struct survey *survey, int population,
                 struct starsift_error *error)
{
    *shells = (struct shells){survey, population, .plan = {.fineness = 1}};
    return fill(shells, climbs_layout(survey, population), error);
}

int shells_slab_count(const struct survey *survey, int population)
{
    struct layout layout = integrals_layout(survey, population);
    struct runs runs = runs_of(&survey->populations[population], layout);
    return (int)ceil((layout.depths.high - layout.depths.low) / layout.width / spare_shells(&runs));
}

bool shells_init_slab(struct shells *shells, const struct survey *survey, int population, int slab,
                      struct starsift_error *error)
{
    struct layout layout = integrals_layout(survey, population);
    int count = shells_slab_count(survey, population);
    double thickness = (layout.depths.high - layout.depths.low) / count;
    layout.depths.low += slab * thickness;
    layout.depths.high -= (count - 1 - slab) * thickness;
    *shells = (struct shells){survey, population, .plan = {.fineness = 2}};
    return fill(shells, layout, error);
}

void shells_free(struct shells *shells)
{
    free(shells->distances);
    free(shells->bands);
    free(shells->shares);
}
