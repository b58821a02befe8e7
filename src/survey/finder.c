// A matched filter over the residuals. For each of many poles, the cells near its great circle are
// summed in bins of longitude, and every run of bins is tried at every distance and width.
#include <stdlib.h>

#include "sky/track.h"
#include "survey/atlas.h"

enum { POLES = 8000, DEPTHS = 24, WIDTHS = 2, BINS = 72, SHORTEST_RUN = 3, LONGEST_RUN = 12 };

// Of the stars, weighted by a stream's contrast with the model.
struct excess {
    double stars, variance;
};

struct candidate {
    double significance;
    int depth, width, first, length;
};

struct hunt {
    const struct atlas *atlas;
    double widths[WIDTHS]; // radians
    struct vector *centres;
    struct excess (*excesses)[DEPTHS];
    struct candidate *candidates;
};

static double depth_of(const struct shells *shells, int index)
{
    return shells->edges[0] +
           (shells->edges[shells->count] - shells->edges[0]) * (index + 0.5) / DEPTHS;
}

static void filter_task(void *context, size_t cell)
{
    const struct hunt *hunt = context;
    const struct shells *shells = hunt->atlas->shells;
    const double *found = atlas_counts(hunt->atlas, cell, LAYER_FOUND);
    const double *expected = atlas_counts(hunt->atlas, cell, LAYER_EXPECTED);
    double spread = hypot(shells->plan.spread, depth_of(shells, 1) - depth_of(shells, 0));
    hunt->centres[cell] = tile_direction(hunt->atlas->cells.list[cell], 0.5, 0.5);
    for (int i = 0; i < DEPTHS; i++)
        for (int g = 0; g < shells->count; g++) {
            double away =
                ((shells->edges[g] + shells->edges[g + 1]) / 2 - depth_of(shells, i)) / spread;
            double contrast = exp(-away * away / 2);
            hunt->excesses[cell][i].stars += contrast * (found[g] - expected[g]);
            hunt->excesses[cell][i].variance += contrast * contrast * expected[g];
        }
}

// Poles lie on a spiral that covers half of the sky evenly.
static void circle_axes(size_t index, struct vector axes[3])
{
    const double golden_angle = 2.399963229728653;
    double phi = golden_angle * (double)index;
    axes[2] = polar_direction(acos(((double)index + 0.5) / POLES), phi);
    axes[0] = polar_direction(PI / 2, phi + PI / 2);
    axes[1] = vector_cross(axes[2], axes[0]);
}

static void try_runs(struct excess bins[BINS][DEPTHS], int width, struct candidate *best)
{
    const double least_variance = 10; // so that a few stars where none are expected cannot win
    for (int depth = 0; depth < DEPTHS; depth++)
        for (int first = 0; first < BINS; first++) {
            struct excess run = {0, least_variance};
            for (int length = 1; bins[first][depth].stars > 0 && length <= LONGEST_RUN; length++) {
                run.stars += bins[(first + length - 1) % BINS][depth].stars;
                run.variance += bins[(first + length - 1) % BINS][depth].variance;
                if (length >= SHORTEST_RUN && run.stars > best->significance * sqrt(run.variance))
                    *best = (struct candidate){run.stars / sqrt(run.variance), depth, width, first,
                                               length};
            }
        }
}

static void pole_task(void *context, size_t index)
{
    const struct hunt *hunt = context;
    struct vector axes[3];
    circle_axes(index, axes);
    for (int width = 0; width < WIDTHS; width++) {
        struct excess bins[BINS][DEPTHS] = {{{0}}};
        for (size_t cell = 0; cell < hunt->atlas->cells.count; cell++) {
            struct vector u = hunt->centres[cell];
            double away = vector_dot(u, axes[2]) / hunt->widths[width];
            if (fabs(away) > 2.5)
                continue;
            double turns = atan2(vector_dot(u, axes[1]), vector_dot(u, axes[0])) / (2 * PI) + 1;
            struct excess *bin = bins[(int)(turns * BINS) % BINS];
            double contrast = exp(-away * away / 2);
            for (int i = 0; i < DEPTHS; i++) {
                bin[i].stars += contrast * hunt->excesses[cell][i].stars;
                bin[i].variance += contrast * contrast * hunt->excesses[cell][i].variance;
            }
        }
        try_runs(bins, width, &hunt->candidates[index]);
    }
}

static void make_stream(const struct hunt *hunt, size_t pole, const struct milky_way *galaxy,
                        struct part *stream)
{
    struct candidate best = hunt->candidates[pole];
    struct vector axes[3], ends[2];
    circle_axes(pole, axes);
    double distance = exp(depth_of(hunt->atlas->shells, best.depth));
    for (int i = 0; i < 2; i++) {
        double longitude = 2 * PI * (best.first + i * best.length) / BINS;
        ends[i] = vector_step(vector_scaled(axes[0], distance * cos(longitude)),
                              distance * sin(longitude), axes[1]);
    }
    *stream = (struct part){PART_STREAM,
                            "",
                            {[KEY_OFFSET] = FOUND_KNOTS, [KEY_WIDTH] = 1},
                            .values[KEY_WIDTH] = {distance * hunt->widths[best.width]}};
    (void)stream_follow(stream, ends, 2, NULL);
    stream_guess(stream, KEY_DENSITY, galaxy);
    stream_resample(stream, KEY_DENSITY, FOUND_KNOTS);
}

bool atlas_find_stream(const struct atlas *atlas, struct surveyor *surveyor,
                       const struct milky_way *galaxy, struct part *stream,
                       struct starsift_error *error)
{
    size_t count = atlas->cells.count, best = 0;
    double width = fmax(0.8, cell_degrees(atlas->cells.list->level) / 2) * RADIANS_PER_DEGREE;
    struct hunt hunt = {atlas,
                        {width, 3 * width},
                        allocate(count, sizeof *hunt.centres, error),
                        allocate(count, sizeof *hunt.excesses, error),
                        allocate(POLES, sizeof *hunt.candidates, error)};
    bool hunted = hunt.centres && hunt.excesses && hunt.candidates &&
                  surveyor_run(surveyor, filter_task, &hunt, count, error) &&
                  surveyor_run(surveyor, pole_task, &hunt, POLES, error);
    for (size_t i = 0; hunted && i < POLES; i++)
        best = hunt.candidates[i].significance > hunt.candidates[best].significance ? i : best;
    hunted = hunted && (hunt.candidates[best].length > 0 ||
                        fail(error, STARSIFT_BAD_INPUT, "the stars exceed the model nowhere"));
    if (hunted)
        make_stream(&hunt, best, galaxy, stream);
    free(hunt.centres);
    free(hunt.excesses);
    free(hunt.candidates);
    return hunted;
}
