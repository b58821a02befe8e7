// The stripe is halved again and again. Given the stars in a cell, those in one half are binomial,
// so each halving gives a deviate that owes nothing to the others. What a change of parameters
// could explain of them is then rotated away, from the largest scale down, which leaves each scale
// an independent chi-square (the recursive residuals of Brown, Durbin and Evans 1975).
#include "fit/goodness.h"

#include <math.h>
#include <stdlib.h>

#include "base/matrix.h"
#include "base/statistics.h"
#include "engine/expectation.h"

static const double least_stars = 5; // expected in each half, for a deviate to be about normal
static const double least_cell_stars = 12, most_cells = 4096; // on average, at the smallest scale

struct cell {
    struct sector sector;
    int scale;      // at which it is halved
    size_t halves;  // where the first lies; 0 if it has none
    enum side side; // that is halved
    double stars, share;
};

struct tree {
    struct cell *cells; // a cell comes before its halves, and larger scales before smaller
    size_t count, capacity;
    struct footprint footprint;
    int free_count;
    double *slopes; // of each cell's share, by the free parameters
};

static bool halve(struct tree *tree, size_t index, int scale, double size,
                  struct starsift_error *error)
{
    struct sector sector = tree->cells[index].sector;
    double depth = sector_depth(&sector), arc = sector_arc(&sector);
    if (tree->cells[index].halves || fmax(depth, arc) <= M_SQRT2 * size)
        return true;
    if (!RESERVE(tree->cells, tree->capacity, tree->count + 2, error))
        return false;
    enum side side = depth > arc ? SIDE_DISTANCE : SIDE_MU;
    tree->cells[index] = (struct cell){sector, scale, tree->count, .side = side};
    struct cell *halves = &tree->cells[tree->count];
    tree->count += 2;
    halves[0] = halves[1] = (struct cell){.sector = sector};
    halves[0].sector.sides[side].high = halves[1].sector.sides[side].low =
        interval_middle(sector.sides[side]);
    return true;
}

// Leaves the sizes of its scales in `goodness`.
static bool grow(struct tree *tree, const struct problem *problem, struct goodness *goodness,
                 struct starsift_error *error)
{
    struct sector stripe = sector_of_area(&problem->areas[0]);
    if (!RESERVE(tree->cells, tree->capacity, 1, error))
        return false;
    tree->cells[tree->count++] = (struct cell){.sector = stripe};
    double depth = sector_depth(&stripe), arc = sector_arc(&stripe);
    double room = fmin((double)problem->star_count / least_cell_stars, most_cells);
    for (int scale = 0; scale < MAX_SCALES; scale++) {
        double size = ldexp(fmax(depth, arc), -1 - scale);
        if (fmax(depth / size, 1) * fmax(arc / size, 1) > room)
            break;
        for (size_t index = 0; index < tree->count; index++)
            if (!halve(tree, index, scale, size, error))
                return false;
        goodness->scales[goodness->scale_count++].cell_size = size;
    }
    return true;
}

static void count_stars(struct tree *tree, const struct problem *problem)
{
    struct stripe_frame frame = stripe_frame(&problem->model);
    for (size_t i = 0; i < problem->star_count; i++) {
        double place[SIDE_COUNT];
        if (!footprint_place(&tree->footprint, &frame, problem->areas, problem->stars[i], place))
            continue;
        struct cell *cell = tree->cells;
        cell->stars++;
        while (cell->halves) {
            double middle = interval_middle(cell->sector.sides[cell->side]);
            cell = &tree->cells[cell->halves + (place[cell->side] >= middle)];
            cell->stars++;
        }
    }
}

static double *slopes_of(const struct tree *tree, size_t index)
{
    return tree->slopes + index * (size_t)tree->free_count;
}

static bool expect_stars(struct tree *tree, struct engine *engine,
                         const union parameters *parameters, const struct bundle *bundle,
                         struct starsift_error *error)
{
    size_t count = 0;
    struct sector *leaves = allocate(tree->count, sizeof *leaves, error);
    tree->free_count = bundle->free_count;
    tree->slopes = allocate(tree->count * (size_t)tree->free_count, sizeof(double), error);
    for (size_t index = 0; leaves && index < tree->count; index++)
        if (!tree->cells[index].halves)
            leaves[count++] = tree->cells[index].sector;
    struct expectation expectation = {0};
    bool found = leaves && tree->slopes &&
                 expectation_init(&expectation, engine, parameters, bundle, &tree->footprint,
                                  leaves, count, error);
    for (size_t index = tree->count; found && index-- > 0;) {
        struct cell *cell = &tree->cells[index];
        for (size_t half = cell->halves; cell->halves && half < cell->halves + 2; half++) {
            cell->share += tree->cells[half].share;
            add_multiple(slopes_of(tree, index), 1, slopes_of(tree, half), tree->free_count);
        }
        if (!cell->halves) {
            union parameters slopes;
            cell->share = expectation_slopes(&expectation, --count, &slopes);
            extract_set(bundle, &slopes, slopes_of(tree, index));
        }
    }
    expectation_free(&expectation);
    free(leaves);
    return found;
}

// Fills in a halving's derivatives and then its deviate. False if it has too few stars.
static bool find_deviate(const struct tree *tree, const struct cell *cell, double *row)
{
    const struct cell *first = &tree->cells[cell->halves], *second = first + 1;
    double p = first->share / cell->share, q = second->share / cell->share;
    if (!(cell->stars * fmin(p, q) >= least_stars))
        return false;
    double spread = sqrt(cell->stars * p * q);
    for (int i = 0; i < tree->free_count; i++)
        row[i] = spread * (slopes_of(tree, cell->halves)[i] / first->share -
                           slopes_of(tree, cell->halves + 1)[i] / second->share);
    row[tree->free_count] = (first->stars - cell->stars * p) / spread;
    return true;
}

// Rotates a row of n derivatives and a deviate into a triangle, by Givens's method. False if it
// fills an empty line there, and so goes wholly to fixing a parameter.
static bool rotate_into(double *triangle, ptrdiff_t n, double *row)
{
    for (ptrdiff_t i = 0; i < n; i++) {
        double *line = triangle + i * (n + 1), length = hypot(line[i], row[i]);
        if (row[i] == 0)
            continue;
        bool was_empty = line[i] == 0;
        double cosine = line[i] / length, sine = row[i] / length;
        for (ptrdiff_t j = i; j <= n; j++) {
            double kept = cosine * line[j] + sine * row[j];
            row[j] = cosine * row[j] - sine * line[j];
            line[j] = kept;
        }
        if (was_empty)
            return false;
    }
    return true;
}

static bool add_deviates(struct goodness *goodness, const struct tree *tree,
                         struct starsift_error *error)
{
    size_t n = (size_t)tree->free_count;
    double *triangle = allocate(n * (n + 1), sizeof *triangle, error), row[MAX_PARAMETERS + 1];
    for (int scale = 0; triangle && scale < goodness->scale_count; scale++)
        for (const struct cell *cell = tree->cells; cell < tree->cells + tree->count; cell++)
            if (cell->halves && cell->scale == scale && find_deviate(tree, cell, row) &&
                rotate_into(triangle, tree->free_count, row)) {
                goodness->scales[scale].chi_square += row[n] * row[n];
                goodness->scales[scale].degrees++;
            }
    free(triangle);
    return triangle != NULL;
}

// Far out, p-values underflow, so the worst scale goes by Wilson and Hilferty's normal deviate.
static double excess_of(const struct scale_test *test)
{
    double variance = 2.0 / (9 * test->degrees);
    return (cbrt(test->chi_square / test->degrees) - 1 + variance) / sqrt(variance);
}

struct goodness goodness_conclude(const struct goodness *sums)
{
    struct goodness goodness = {.p_value = NAN};
    double least = 1;
    for (const struct scale_test *at = sums->scales; at < sums->scales + sums->scale_count; at++) {
        if (at->degrees == 0 || !isfinite(at->chi_square))
            continue;
        struct scale_test *test = &goodness.scales[goodness.scale_count++];
        *test = *at;
        test->p_value = chi_square_tail(test->chi_square, test->degrees);
        least = fmin(least, test->p_value);
        if (excess_of(test) > excess_of(&goodness.scales[goodness.worst]))
            goodness.worst = goodness.scale_count - 1;
        goodness.p_value = -expm1(goodness.scale_count * log1p(-least));
    }
    return goodness;
}

bool goodness_measure(struct goodness *goodness, struct engine *engine,
                      const union parameters *parameters, const struct bundle *bundle,
                      struct starsift_error *error)
{
    const struct problem *problem = engine_problem(engine);
    struct tree tree = {0};
    struct goodness sums = {0};
    bool measured = footprint_init(&tree.footprint, problem->areas, problem->area_count, error) &&
                    grow(&tree, problem, &sums, error) &&
                    expect_stars(&tree, engine, parameters, bundle, error);
    if (measured)
        count_stars(&tree, problem);
    measured = measured && add_deviates(&sums, &tree, error);
    *goodness = goodness_conclude(&sums);
    free(tree.cells);
    free(tree.slopes);
    free(tree.footprint.sectors);
    return measured || error->status == STARSIFT_BAD_INPUT;
}
