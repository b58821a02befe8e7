// Looks for a box of the area that the stars do not fill, in a coarse histogram of stars and model.
#include <math.h>
#include <stdlib.h>

#include "model/density.h"
#include "model/parameters.h"
#include "model/problem.h"
#include "model/selection.h"

enum { AXES = 3, MAX_BINS = 26, SAMPLE_SIZE = 2048, POINTS_PER_BIN = 3 };

static const char *const axis_names[AXES] = {"r", "mu", "nu"};
static const int bin_counts[AXES] = {10, MAX_BINS, 6};

// A box is empty if it holds this share of the stars expected, at most. A margin always holds the
// outliers, a thousandth of the stars.
static const double empty_share = 0.02, empty_margin_share = 0.1;

// It counts if it should hold this share of all stars, and so many: chance empties such a box once
// in e^20 times. Inner boxes are asked for twice as many, as there are thousands of them.
static const double least_share = 0.02, least_stars = 20;

struct counts {
    double observed, expected;
};

// On each axis the first and last bins reach from the area's limits to the outermost stars.
struct histogram {
    struct axis limits[AXES];
    double edges[AXES][MAX_BINS + 1];
    struct counts below[11][MAX_BINS + 1][7]; // in all bins below the edges with these numbers
    double sample[AXES][SAMPLE_SIZE];
};

struct bin_box {
    int first[AXES], end[AXES];
    struct counts counts;
};

static void place_of(const struct histogram *histogram, const struct stripe_frame *frame,
                     struct star star, double *place)
{
    struct stripe_angles angles = stripe_angles(frame, galactic_direction(star.l, star.b));
    place[0] = magnitude_of_distance(star.r);
    place[1] = angles.mu - 360 * floor((angles.mu - histogram->limits[1].min) / 360);
    place[2] = angles.nu;
}

static int compare_numbers(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static void choose_edges(struct histogram *histogram, const struct problem *problem,
                         const struct locator *locator)
{
    size_t count = 0, stride = 1 + problem->star_count / SAMPLE_SIZE;
    for (size_t i = 0; i < problem->star_count; i += stride) {
        double place[AXES];
        place_of(histogram, &locator->frame, problem->stars[i], place);
        for (int a = 0; a < AXES; a++)
            histogram->sample[a][count] = place[a];
        count += locate_star(locator, problem->stars[i]) == IN_AREA;
    }
    for (int a = 0; a < AXES; a++) {
        double *sample = histogram->sample[a], *edges = histogram->edges[a];
        qsort(sample, count, sizeof *sample, compare_numbers);
        size_t outliers = count / 1000;
        double low = sample[outliers], high = sample[count ? count - 1 - outliers : 0];
        int last = bin_counts[a];
        for (int i = 1; i < last; i++)
            edges[i] = low + (high - low) * (i - 1) / (last - 2);
        edges[0] = histogram->limits[a].min;
        edges[last] = histogram->limits[a].max;
    }
}

// A star on the edge of an outer bin belongs to the inner one.
static struct counts *bin_at(struct histogram *histogram, const double *place)
{
    int bin[AXES] = {0};
    for (int a = 0; a < AXES; a++) {
        const double *edges = histogram->edges[a];
        while (bin[a] + 2 < bin_counts[a] && place[a] >= edges[bin[a] + 1])
            bin[a]++;
        bin[a] += place[a] > edges[bin_counts[a] - 1] + 1e-9;
    }
    return &histogram->below[bin[0] + 1][bin[1] + 1][bin[2] + 1];
}

// The middle of one of the equal parts of an axis's bins, and its width.
static double part_at(const struct histogram *histogram, int axis, int part, int parts_per_bin,
                      double *width)
{
    const double *edges = histogram->edges[axis] + part / parts_per_bin;
    *width = (edges[1] - edges[0]) / parts_per_bin;
    return edges[0] + (part % parts_per_bin + 0.5) * *width;
}

// Roughly: each star is taken to be where it seems.
static void add_background(struct histogram *histogram, const struct locator *locator,
                           const struct selection *selection, const struct galaxy *galaxy)
{
    int depth = (int)ceil(histogram->limits[0].max - histogram->limits[0].min);
    double place[AXES], widths[AXES];
    for (int i = 0; i < bin_counts[1] * POINTS_PER_BIN * bin_counts[2]; i++) {
        place[1] = part_at(histogram, 1, i / bin_counts[2], POINTS_PER_BIN, &widths[1]);
        place[2] = part_at(histogram, 2, i % bin_counts[2], 1, &widths[2]);
        struct vector direction = stripe_direction(&locator->frame, place[1], place[2]);
        for (int j = 0; j < bin_counts[0] * depth; j++) {
            place[0] = part_at(histogram, 0, j, depth, &widths[0]);
            double r = distance_of_magnitude(place[0]);
            if (locate(locator, vector_scaled(direction, r), r) == IN_AREA)
                bin_at(histogram, place)->expected +=
                    widths[0] * widths[1] * widths[2] * cos(place[2] * RADIANS_PER_DEGREE) * r * r *
                    r * selection_sight(selection, r).scale *
                    galaxy_density(galaxy, 0, point_from_sun(direction, r));
        }
    }
}

static void add_counts(struct counts *sum, double sign, struct counts counts)
{
    sum->observed += sign * counts.observed;
    sum->expected += sign * counts.expected;
}

static void accumulate(struct histogram *histogram)
{
    for (int a = 0; a < AXES; a++)
        for (int i = 1; i <= bin_counts[0]; i++)
            for (int j = 1; j <= bin_counts[1]; j++)
                for (int k = 1; k <= bin_counts[2]; k++)
                    add_counts(&histogram->below[i][j][k], 1,
                               histogram->below[i - (a == 0)][j - (a == 1)][k - (a == 2)]);
}

// Steps through all boxes, from {first = 0, end = 1}.
static bool next_box(struct bin_box *box)
{
    for (int a = 0; a < AXES; a++) {
        if (++box->first[a] < box->end[a])
            return true;
        box->first[a] = 0;
        if (++box->end[a] <= bin_counts[a])
            return true;
        box->end[a] = 1;
    }
    return false;
}

// The axis if the box is all that lies beyond the stars at one of its ends, or else -1.
static int axis_of_margin(const struct bin_box *box)
{
    int axis = -1, whole = 0;
    for (int a = 0; a < AXES; a++) {
        whole += box->first[a] == 0 && box->end[a] == bin_counts[a];
        if (box->end[a] == 1 || box->first[a] == bin_counts[a] - 1)
            axis = a;
    }
    return whole == AXES - 1 ? axis : -1;
}

static struct counts counts_in(const struct histogram *histogram, const struct bin_box *box)
{
    struct counts counts = {0};
    for (int corner = 0; corner < 1 << AXES; corner++) {
        int at[AXES], sign = 1;
        for (int a = 0; a < AXES; a++) {
            at[a] = corner >> a & 1 ? box->first[a] : box->end[a];
            sign = corner >> a & 1 ? -sign : sign;
        }
        add_counts(&counts, sign, histogram->below[at[0]][at[1]][at[2]]);
    }
    return counts;
}

// Stars for each unit expected, in the median block that has any: streams raise it little.
static double median_fill(const struct histogram *histogram)
{
    double fills[4 * 6] = {0};
    size_t count = 0;
    for (int r = 1; r + 2 < bin_counts[0]; r += 2)
        for (int mu = 1; mu + 4 < bin_counts[1]; mu += 4) {
            struct bin_box block = {{r, mu, 0}, .end = {r + 2, mu + 4, bin_counts[2]}};
            struct counts counts = counts_in(histogram, &block);
            if (counts.observed > 0 && counts.expected > 0)
                fills[count++] = counts.observed / counts.expected;
        }
    qsort(fills, count, sizeof *fills, compare_numbers);
    return fills[count / 2];
}

// A survey's limit is a sudden end, so a margin is held to no more than the fill of its neighbour.
static double fill_beside(const struct histogram *histogram, struct bin_box margin, int axis)
{
    int width = bin_counts[axis] / 4;
    margin.first[axis] = margin.first[axis] == 0 ? 1 : margin.first[axis] - width;
    margin.end[axis] = margin.first[axis] + width;
    struct counts counts = counts_in(histogram, &margin);
    return counts.observed / counts.expected;
}

// Margins come first, since their mend is the plainer. `expected` is in stars, or zero for none.
static struct bin_box emptiest_box(const struct histogram *histogram)
{
    struct counts all = histogram->below[bin_counts[0]][bin_counts[1]][bin_counts[2]];
    double fill = fmin(all.observed / all.expected, median_fill(histogram));
    struct bin_box box = {.end = {1, 1, 1}}, worst = {0};
    double worst_rank = 0;
    do {
        struct counts counts = counts_in(histogram, &box);
        int axis = axis_of_margin(&box);
        bool is_margin = axis >= 0;
        counts.expected *= is_margin ? fmin(fill, fill_beside(histogram, box, axis)) : fill;
        double rank = counts.expected + (is_margin ? all.observed : 0);
        double allowed = counts.expected * (is_margin ? empty_margin_share : empty_share);
        if (counts.observed <= allowed && rank > worst_rank &&
            counts.expected >= fmax(least_share * all.observed, least_stars * (2 - is_margin))) {
            worst = box;
            worst.counts = counts;
            worst_rank = rank;
        }
    } while (next_box(&box));
    return worst;
}

static bool refuse(const struct histogram *histogram, const struct bin_box *box,
                   struct starsift_error *error)
{
    struct interval sides[AXES];
    for (int a = 0; a < AXES; a++)
        sides[a] =
            (struct interval){histogram->edges[a][box->first[a]], histogram->edges[a][box->end[a]]};
    int axis = axis_of_margin(box);
    if (axis < 0)
        return fail(error, STARSIFT_BAD_INPUT,
                    "the area has %.0f stars at r %.4g to %.4g, mu %.4g to %.4g, nu %.3g to %.3g, "
                    "where the model expects about %.0f; cut out what was not surveyed",
                    box->counts.observed, sides[0].low, sides[0].high, sides[1].low, sides[1].high,
                    sides[2].low, sides[2].high, box->counts.expected);
    bool is_low = box->first[axis] == 0;
    return fail(error, STARSIFT_BAD_INPUT,
                "the area's %s_%s is %g, but the stars end at %.4g, and the model expects about "
                "%.0f in between; set the limits to those of the survey%s",
                axis_names[axis], is_low ? "min" : "max",
                is_low ? sides[axis].low : sides[axis].high,
                is_low ? sides[axis].high : sides[axis].low, box->counts.expected,
                axis == 0 ? " (r is a magnitude, not kpc)" : "");
}

bool problem_check_coverage(const struct problem *problem, const union parameters *parameters,
                            struct starsift_error *error)
{
    struct histogram *histogram = allocate(1, sizeof *histogram, error);
    if (!histogram)
        return false;
    histogram->limits[0] = problem->areas[0].magnitude;
    histogram->limits[1] = problem->areas[0].mu;
    histogram->limits[2] = problem->areas[0].nu;
    struct locator locator;
    struct selection selection;
    struct galaxy galaxy;
    locator_init(&locator, &problem->model, problem->areas, problem->area_count);
    selection_init(&selection, &problem->model);
    // A start is only a guess, which must neither hide an empty part nor make one.
    union parameters typical = *parameters;
    for (int index = 0; index < BACKGROUND_PARAMETER_COUNT; index++) {
        struct parameter row = parameter_of(&problem->model, index);
        if (row.is_free)
            typical.values[index] = (row.likely.low + row.likely.high) / 2;
    }
    galaxy_init(&galaxy, &problem->model, &typical);

    choose_edges(histogram, problem, &locator);
    size_t stride = 1 + problem->star_count / (16 * (size_t)SAMPLE_SIZE);
    for (size_t i = 0; i < problem->star_count; i += stride) {
        double place[AXES];
        place_of(histogram, &locator.frame, problem->stars[i], place);
        if (locate_star(&locator, problem->stars[i]) == IN_AREA)
            bin_at(histogram, place)->observed += (double)stride;
    }
    add_background(histogram, &locator, &selection, &galaxy);
    accumulate(histogram);
    struct bin_box box = emptiest_box(histogram);
    bool is_covered = box.counts.expected == 0 || refuse(histogram, &box, error);
    free(histogram);
    return is_covered;
}
