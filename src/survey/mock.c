// The ceiling has a height for each tile and each layer of true depth. It comes from samples of the
// density, so a draw may find it too low. It is then raised there, and all stars are drawn anew.
#include "survey/mock.h"

#include <stdlib.h>

#include "base/random.h"
#include "model/galactic_formulas.h"
#include "survey/integral.h"

enum { STARS_IN_TASK = 4096, MOST_TRIES = 10000000, MOST_RAISES = 100, SAMPLES = 5 };

static const double layer_depth = 0.1, headroom = 1.3;

// At a cusp, each raise draws more tries to it, and they find it higher still.
static const double most_growth = 10; // of the room under the ceiling

struct outcome {
    bool is_barren;
    size_t cell;
    double excess; // of the density over the ceiling in that cell; 0 if it held
};

struct mock {
    const struct shells *shells;
    const struct tracer *tracer;
    const struct galactic_plan *plan;
    double constants[MAX_GALACTIC_CONSTANTS];
    double first_depth, most_seen; // the latter bounds a scatter's scale times the completeness
    struct tiles tiles;
    size_t layers, count;
    double *heights, *totals; // by tile and layer; the second runs on
    uint64_t seed;
    struct star *stars;
    int *components;
    struct outcome *outcomes;
};

// The greatest from `near` to `far`, as far as the ends and the Gaussians' peaks show it.
static double rates_between(const struct mock *mock, struct vector u, double near, double far,
                            double *rates)
{
    struct background_ray ray = background_along(mock->plan, mock->constants, u);
    rates[0] = background_density(mock->plan, mock->constants, ray, near, 0, NULL);
    if (far > near)
        rates[0] =
            fmax(rates[0], background_density(mock->plan, mock->constants, ray, far, 0, NULL));
    double total = rates[0];
    for (int k = 1; k < galactic_component_count(mock->plan); k++) {
        struct gaussian gaussian = gaussian_along(mock->plan, mock->constants, k, u);
        double s = interval_clamp((struct interval){near, far}, gaussian.peak);
        total += rates[k] = gaussian.far > gaussian.near ? gaussian_density(gaussian, s) : 0;
    }
    return total;
}

static void ceiling_task(void *context, size_t index)
{
    const struct mock *mock = context;
    struct tile tile = mock->tiles.list[index];
    double *heights = mock->heights + index * mock->layers, rates[MAX_SURVEY_COMPONENTS];
    for (int i = 0; i < SAMPLES * SAMPLES; i++) {
        div_t place = div(i, SAMPLES);
        double x = place.rem / (SAMPLES - 1.0), y = place.quot / (SAMPLES - 1.0);
        for (size_t layer = 0; layer < mock->layers; layer++) {
            double near = exp(mock->first_depth + (double)layer * layer_depth),
                   far = near * exp(layer_depth);
            heights[layer] =
                fmax(heights[layer],
                     headroom * far * far * far * tile_steradians(tile, x, y) *
                         rates_between(mock, tile_direction(tile, x, y), near, far, rates));
        }
    }
}

static size_t draw_cell(const struct mock *mock, struct random *random)
{
    size_t first = 0, count = mock->tiles.count * mock->layers;
    double wanted = random_between(random, 0, mock->totals[count]);
    for (; count > 1; count -= count / 2)
        first += wanted >= mock->totals[first + count / 2] ? count / 2 : 0;
    return first;
}

static bool try_star(const struct mock *mock, struct random *random, size_t index,
                     struct outcome *outcome)
{
    const struct shells *shells = mock->shells;
    size_t cell = draw_cell(mock, random);
    double depth = mock->first_depth +
                   ((double)(cell % mock->layers) + random_between(random, 0, 1)) * layer_depth;
    double deeper = tracer_reach(mock->tracer) * random_between(random, -1, 1),
           observed = depth - deeper;
    if (observed < shells->edges[0] || observed > shells->edges[shells->count])
        return false;
    struct scatter scatter = tracer_scatter(mock->tracer, observed);
    double seen =
        scatter.scale *
        exp(-deeper * deeper * (deeper < 0 ? scatter.near_sharpness : scatter.far_sharpness));
    double needed = random_between(random, 0, mock->most_seen), completeness = 0;
    if (needed > 2 * seen) // no completeness makes up for that
        return false;
    struct tile tile = mock->tiles.list[cell / mock->layers];
    double x = random_between(random, 0, 1), y = random_between(random, 0, 1), s = exp(depth);
    struct vector u = tile_direction(tile, x, y);
    (void)survey_field_at(shells->survey, shells->population, (struct survey_star){u, observed},
                          &completeness);
    if (needed >= completeness * seen)
        return false;
    double rates[MAX_SURVEY_COMPONENTS],
        ceiling = mock->heights[cell] / (s * s * s * tile_steradians(tile, x, y));
    double total = rates_between(mock, u, s, s, rates), height = random_between(random, 0, ceiling);
    if (total > ceiling)
        *outcome = (struct outcome){false, cell, total / ceiling};
    if (height >= total)
        return false;
    int k = 0;
    while (k + 1 < galactic_component_count(mock->plan) && (height -= rates[k]) >= 0)
        k++;
    mock->stars[index] = star_at(u, exp(observed));
    if (mock->components)
        mock->components[index] = k;
    return true;
}

static void drawing_task(void *context, size_t index)
{
    const struct mock *mock = context;
    struct random random =
        random_branch(mock->seed, index * MAX_TRACERS + (size_t)mock->shells->population);
    struct outcome *outcome = &mock->outcomes[index];
    *outcome = (struct outcome){0};
    for (size_t i = index * STARS_IN_TASK; i < mock->count && i / STARS_IN_TASK == index; i++)
        for (int tries = 0; !outcome->is_barren && !try_star(mock, &random, i, outcome); tries++)
            outcome->is_barren = tries == MOST_TRIES;
}

// Drops tiles that hold nothing, and quarters those that are mostly unobserved.
static bool trim_tiles(struct mock *mock, struct surveyor *surveyor, struct starsift_error *error)
{
    enum { FINEST_LEVEL = 16 };
    struct tiles *tiles = &mock->tiles;
    size_t kept = 0;
    for (size_t first = 0, end = tiles->count; first < end; first = end, end = tiles->count) {
        if (!RESERVE(tiles->list, tiles->capacity, end + TILE_CHILDREN * (end - first), error))
            return false;
        double *steradians = tiles_measure(tiles, first, surveyor, mock->shells, error);
        if (!steradians)
            return false;
        for (size_t i = first; i < end; i++) {
            struct tile tile = tiles->list[i];
            double share = steradians[i - first] / tile_steradians(tile, 0.5, 0.5);
            bool is_sparse = share > 0 && share < 0.1 && tile.level < FINEST_LEVEL;
            for (int child = 0; is_sparse && child < TILE_CHILDREN; child++)
                tiles->list[tiles->count++] = tile_child(tile, child);
            if (share != 0 && !is_sparse)
                tiles->list[kept++] = tile;
        }
        free(steradians);
    }
    tiles->count = kept;
    return kept > 0 || fail(error, STARSIFT_BAD_INPUT, "the footprint is empty");
}

static double most_seen(const struct shells *shells, const struct tracer *tracer)
{
    const struct survey *survey = shells->survey;
    double scale = 0, completeness = 1, range = shells->edges[shells->count] - shells->edges[0];
    for (int i = 0; i <= 1000; i++)
        scale = fmax(scale, tracer_scatter(tracer, shells->edges[0] + range * i / 1000).scale);
    for (int i = 0; i < tracer->curve_count; i++)
        scale = fmax(scale, tracer_scatter(tracer, tracer->curve_depths[i]).scale);
    for (const struct field *at = survey->fields; at < survey->fields + survey->field_count; at++)
        for (size_t i = 0; i < at->map.row_count; i++)
            completeness = fmax(completeness, at->map.rows[i].completeness);
    return 1.01 * scale * completeness;
}

static bool draw(struct mock *mock, struct surveyor *surveyor, struct starsift_error *error)
{
    size_t cells = mock->tiles.count * mock->layers, tasks = (mock->count - 1) / STARS_IN_TASK + 1;
    mock->heights = allocate(2 * cells + 1, sizeof(double), error);
    mock->outcomes = allocate(tasks, sizeof *mock->outcomes, error);
    if (!mock->heights || !mock->outcomes ||
        !surveyor_run(surveyor, ceiling_task, mock, mock->tiles.count, error))
        return false;
    mock->totals = mock->heights + cells;
    double first_room = 0;
    for (int raises = 0; raises < MOST_RAISES; raises++) {
        for (size_t i = 0; i < cells; i++)
            mock->totals[i + 1] = mock->totals[i] + mock->heights[i];
        first_room = raises ? first_room : mock->totals[cells];
        if (!isfinite(mock->totals[cells]) || mock->totals[cells] > most_growth * first_room)
            break;
        if (!surveyor_run(surveyor, drawing_task, mock, tasks, error))
            return false;
        bool has_held = true;
        for (const struct outcome *at = mock->outcomes; at < mock->outcomes + tasks; at++) {
            if (at->is_barren)
                return fail(error, STARSIFT_BAD_INPUT,
                            "the model puts next to no stars where they would be seen");
            double laid = mock->totals[at->cell + 1] - mock->totals[at->cell];
            mock->heights[at->cell] = fmax(mock->heights[at->cell], 2 * at->excess * laid);
            has_held &= at->excess == 0;
        }
        if (has_held)
            return true;
    }
    return fail(error, STARSIFT_BAD_INPUT,
                "the density has no bound; if the Galactic centre is in the footprint, "
                "cut a hole there");
}

bool survey_mock(struct surveyor *surveyor, const struct milky_way *galaxy, int population,
                 uint64_t seed, size_t count, struct star *stars, int *components,
                 struct starsift_error *error)
{
    const struct survey *survey = surveyor->survey;
    if (!milky_way_is_valid(galaxy))
        return fail(error, STARSIFT_BAD_INPUT, "a length or a density is not positive");
    struct shells shells;
    struct details details = {0};
    struct mock mock = {&shells, &survey->populations[population].tracer, &galaxy->plan,
                        .count = count, .seed = seed};
    mock.stars = stars;
    mock.components = components;
    milky_way_constants(galaxy, mock.constants);
    bool drawn = shells_init(&shells, survey, population, error) &&
                 details_add(&details, survey, galaxy, error) &&
                 tiles_cover(&mock.tiles, survey, population, &details, 0, error) &&
                 trim_tiles(&mock, surveyor, error);
    double reach = tracer_reach(mock.tracer);
    mock.first_depth = shells.edges[0] - reach;
    mock.layers =
        (size_t)ceil((shells.edges[shells.count] + reach - mock.first_depth) / layer_depth);
    mock.most_seen = most_seen(&shells, mock.tracer);
    drawn = drawn && (count == 0 || draw(&mock, surveyor, error));
    shells_free(&shells);
    free(details.list);
    free(mock.tiles.list);
    free(mock.heights);
    free(mock.outcomes);
    return drawn;
}
