#include "fit/thinning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "model/coordinates.h"

// The model resolves about a degree on the sky, and about a quarter of a magnitude in depth.
static const double degrees_per_magnitude = 4;

enum { DIMENSIONS = 3, SAMPLE_STARS = 8192 };

struct place_in_stripe {
    float at[DIMENSIONS]; // mu, nu and depth, in degrees
    uint32_t star;
};

struct cell {
    struct place_in_stripe *places;
    size_t size;
};

static int longest_side(struct cell cell)
{
    int longest = 0;
    float length = 0;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < cell.size; i++) {
            float at = cell.places[i].at[axis];
            low = at < low ? at : low;
            high = at > high ? at : high;
        }
        if (high - low > length) {
            length = high - low;
            longest = axis;
        }
    }
    return longest;
}

// Hoare's selection: afterwards no place before `rank` lies beyond one after it.
static void partition(struct cell cell, int axis, ptrdiff_t rank, struct random *random)
{
    struct place_in_stripe *places = cell.places;
    for (ptrdiff_t first = 0, last = (ptrdiff_t)cell.size - 1; first < last;) {
        uint64_t choice = random_bits(random) % (uint64_t)(last - first + 1);
        float pivot = places[first + (ptrdiff_t)choice].at[axis];
        ptrdiff_t left = first, right = last;
        while (left <= right) {
            while (places[left].at[axis] < pivot)
                left++;
            while (places[right].at[axis] > pivot)
                right--;
            if (left <= right) {
                struct place_in_stripe swapped = places[left];
                places[left++] = places[right];
                places[right--] = swapped;
            }
        }
        if (rank > right)
            first = left;
        if (rank < left)
            last = right;
    }
}

static void place_stars(const struct problem *problem, struct place_in_stripe *places)
{
    struct stripe_frame frame = stripe_frame(&problem->model);
    const struct axis *mu = &problem->areas[0].mu;
    for (size_t i = 0; i < problem->star_count; i++) {
        const struct star *star = &problem->stars[i];
        struct stripe_angles angles = stripe_angles(&frame, galactic_direction(star->l, star->b));
        places[i] = (struct place_in_stripe){
            .at = {(float)remainder(angles.mu - (mu->min + mu->max) / 2, 360), (float)angles.nu,
                   (float)(degrees_per_magnitude * magnitude_of_distance(star->r))},
            .star = (uint32_t)i};
    }
}

// The stars that fall to cells `first` up to `end`, of `count`.
static struct cell cells_between(struct cell all, uint64_t first, uint64_t end, uint64_t count)
{
    uint64_t from = all.size * first / count, to = all.size * end / count;
    return (struct cell){all.places + from, to - from};
}

// Halves the stripe, then each half, and so on.
static void cut_into_cells(struct cell all, size_t count, struct random *random)
{
    size_t span = 1;
    while (span < count)
        span *= 2;
    for (; span > 1; span /= 2)
        for (size_t first = 0; first + span / 2 < count; first += span) {
            size_t end = first + span < count ? first + span : count;
            struct cell whole = cells_between(all, first, end, count);
            struct cell half = cells_between(all, first, first + span / 2, count);
            partition(whole, longest_side(whole), (ptrdiff_t)half.size, random);
        }
}

static size_t nearest_to(struct cell cell, const double *target)
{
    size_t nearest = 0;
    double least = INFINITY;
    for (size_t i = 0; i < cell.size; i++) {
        double squared = 0;
        for (int axis = 0; axis < DIMENSIONS; axis++)
            squared += pow(cell.places[i].at[axis] - target[axis], 2);
        if (squared < least) {
            least = squared;
            nearest = i;
        }
    }
    return nearest;
}

// One star at random, which keeps the cell's spread, and one that balances it about the cell's
// mean. What is left unbalanced is owed by the next cell, a neighbour, as in the dithering of a
// picture.
static void choose_pair(struct cell cell, double *owed, struct random *random, uint32_t *pair)
{
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there are more stars than cells
    const struct place_in_stripe *first = &cell.places[random_bits(random) % cell.size];
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        double sum = 0;
        for (size_t i = 0; i < cell.size; i++)
            sum += cell.places[i].at[axis];
        owed[axis] += 2 * sum / (double)cell.size - first->at[axis];
    }
    const struct place_in_stripe *second = &cell.places[nearest_to(cell, owed)];
    for (int axis = 0; axis < DIMENSIONS; axis++)
        owed[axis] -= second->at[axis];
    pair[0] = first->star;
    pair[1] = second->star;
}

// `count` is even, and less than the number of stars.
static struct star *stars_thinned(const struct problem *problem, size_t count,
                                  struct starsift_error *error)
{
    struct cell all = {allocate(problem->star_count, sizeof *all.places, error),
                       problem->star_count};
    struct star *stars = all.places ? allocate(count, sizeof *stars, error) : NULL;
    if (stars) {
        struct random random = {0};
        double owed[DIMENSIONS] = {0};
        place_stars(problem, all.places);
        cut_into_cells(all, count / 2, &random);
        for (size_t i = 0; i < count / 2; i++) {
            uint32_t pair[2];
            choose_pair(cells_between(all, i, i + 1, count / 2), owed, &random, pair);
            stars[2 * i] = problem->stars[pair[0]];
            stars[2 * i + 1] = problem->stars[pair[1]];
        }
    }
    free(all.places);
    return stars;
}

// A thin stream can slip between the cells of a coarse grid. Its integral then comes out far too
// small, and its likelihood grows without limit, which would lure every scout.
static void refine_axis(struct axis *axis, double widest_step)
{
    const double most_steps = 1000;
    axis->steps = (int)fmax(axis->steps, fmin((axis->max - axis->min) / widest_step, most_steps));
}

bool problem_thinned(struct problem *sample, const struct problem *problem,
                     struct starsift_error *error)
{
    *sample = *problem;
    for (int i = 0; i < sample->area_count; i++) {
        refine_axis(&sample->areas[i].magnitude, 0.02);
        refine_axis(&sample->areas[i].mu, 0.15); // degrees
        refine_axis(&sample->areas[i].nu, 0.01);
    }
    if (problem->star_count / 2 >= SAMPLE_STARS) {
        sample->star_count = SAMPLE_STARS;
        sample->stars = stars_thinned(problem, SAMPLE_STARS, error);
        return sample->stars != NULL;
    }
    sample->stars = allocate(problem->star_count, sizeof *sample->stars, error);
    if (sample->stars)
        memcpy(sample->stars, problem->stars, problem->star_count * sizeof *sample->stars);
    return sample->stars != NULL;
}
